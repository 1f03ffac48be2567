#include "calc/integral/faint.h"

#include <math.h>

#include "calc/expression/functions.h"

/* Distances are given as natural logarithms. */
#define DEPTH 600  /* quadrature probes deeper than this, where the anchor allows it */
#define STRETCH 40 /* between the two samples that tell a growth */

#define FASTER 0.2 /* a difference in growth that no slow factor or wave accounts for */
#define SAME 0.01
#define POLE 0.95

/* Longer numbers can differ by less than a roughly known place resolves. */
#define MAX_NUMBER_BITS 150

typedef struct {
	Calc *calc;
	const Anchor *anchor;
	int direction;
	double first, last; /* distances; `last` is nearer to the end */
	bool is_rough;	    /* the anchor is known too roughly for DEPTH */
} Approach;

/* Both are NAN, and so compare as false, for a part that is zero or cannot be computed. */
typedef struct {
	double size;   /* its logarithm, at the first sample */
	double growth; /* 1 for 1/x towards 0, and for x towards infinity */
} Trend;

static double measure(const Approach *approach, const Sampler *sampler, double distance)
{
	Sum sum;

	if (sample_weighted(sampler, approach->anchor, approach->direction, distance, 0, &sum) ||
	    !(fabsl(sum.value) > 2 * sum.error))
		return NAN;
	return (double)logl(fabsl(sum.value)) - distance;
}

static Trend find_trend(const Approach *approach, Expr part)
{
	g_autoptr(Quick) quick = quick_new(approach->calc, part);
	const Sampler sampler = { approach->calc, part, part, quick };
	double size = measure(approach, &sampler, approach->first);

	return (Trend){ size, (measure(approach, &sampler, approach->last) - size) / STRETCH };
}

/* Whether a term, exponent or argument counts for little as yet, but is gaining. */
static bool has_rising_part(const Approach *approach, Expr expr)
{
	Trend whole;

	if (!expr_varies(expr) || !calc_proceed(approach->calc))
		return false;
	for (guint i = 0; i < expr->count; i++) {
		if (has_rising_part(approach, expr->args[i]))
			return true;
	}
	if (expr->kind != EXPR_SUM && expr->kind != EXPR_CALL &&
	    !(expr->kind == EXPR_POWER && expr_varies(expr->args[1])))
		return false;
	whole = find_trend(approach, expr);
	/* A function shows what it does with large arguments only once they have passed 1. */
	if (expr->kind != EXPR_SUM)
		whole = (Trend){ fmax(whole.size, 0), fmax(whole.growth, 0) };
	for (guint i = expr->kind == EXPR_POWER; i < expr->count; i++) {
		Trend part = find_trend(approach, expr->args[i]);

		if (part.size < whole.size + 1 && part.growth > whole.growth + FASTER)
			return true;
		/* Poles that seem to cancel may leave a faint one. */
		if (approach->is_rough && expr->kind == EXPR_SUM && part.growth > POLE &&
		    !(whole.growth > part.growth - SAME))
			return true;
	}
	return false;
}

/* Steps are no reason to look closer, and there may be thousands of them. */
static bool may_be_unbounded(Calc *calc, Expr expr, double low, double high)
{
	if (!expr_varies(expr))
		return false;
	for (guint i = 0; i < expr->count; i++) {
		if (may_be_unbounded(calc, expr->args[i], low, high))
			return true;
	}
	return (expr->kind == EXPR_POWER || (expr->kind == EXPR_CALL && !expr->function->steps)) &&
	       !isfinite(sample_bound(calc, expr, low, high));
}

static bool has_long_number(Expr expr)
{
	if (expr->kind == EXPR_NUMBER)
		return MIN(mpz_sizeinbase(mpq_numref(expr->number), 2),
			   mpz_sizeinbase(mpq_denref(expr->number), 2)) > MAX_NUMBER_BITS;
	for (guint i = 0; i < expr->count; i++) {
		if (has_long_number(expr->args[i]))
			return true;
	}
	return false;
}

bool faint_pole_may_lie(const Sampler *sampler, const Anchor *anchor, int direction, bool outward)
{
	Calc *calc = sampler->calc;
	double step = fabs(anchor->near) * 1e-14 + DBL_MIN;
	double last = MAX(anchor->reach + 2, log(fabs(anchor->near) ?: 1) - DEPTH);
	bool is_rough = last == anchor->reach + 2;
	Approach approach = { calc, anchor, direction, last + STRETCH, last, is_rough };

	if (outward)
		return has_rising_part(
			&(Approach){ calc, anchor, direction, DEPTH - STRETCH, DEPTH },
			sampler->shape);
	if (!may_be_unbounded(calc, sampler->shape, anchor->near - step, anchor->near + step))
		return false;
	return has_rising_part(&approach, sampler->shape) ||
	       (is_rough && (has_long_number(sampler->shape) ||
			     find_trend(&approach, sampler->shape).growth > POLE));
}
