#include "calc/integral/landmarks.h"

#include <math.h>

#include "calc/algebra/algebra.h"
#include "calc/algebra/derivative.h"
#include "calc/expression/evaluate.h"
#include "calc/expression/functions.h"

#define MAX_LANDMARKS 20000
#define FIRST_GRID 64
#define LAST_GRID 32768
#define REFINED_BITS 256
#define TWIN_BITS 40		 /* that two roots share if the grid may take them for one */
#define ROUND_DENOMINATOR 252000 /* 7 * 36 * 1000 */

typedef struct {
	Calc *calc;
	Expr f;
	Anchor from, to;
	GArray *anchors;
	GArray *grid; /* of doubles, sorted; roots join it, so that close pairs are told apart */
	GPtrArray *watched; /* expressions whose changes of sign are landmarks, inner ones first */
} Survey;

void landmarks_collect_waves(Calc *calc, Expr f, GPtrArray *waves)
{
	if (!expr_varies(f))
		return;
	if (f->kind == EXPR_CALL && f->function->takes_angle) {
		if (isinf(sample_bound(calc, f->args[0], 1e30, INFINITY)))
			exprs_add(waves, f->args[0]);
	} else if (f->kind == EXPR_CALL && f->function->steps && f->function->breaks) {
		Expr v = f->count > 1 ? f->args[1] : expr_integer(calc, 0);

		landmarks_collect_waves(
			calc, algebra_formula(calc, f->function->breaks, f->args[0], v), waves);
	}
	for (guint i = 0; i < f->count; i++)
		landmarks_collect_waves(calc, f->args[i], waves);
}

static void watch(Survey *survey, Expr expr)
{
	g_autoptr(GPtrArray) waves = g_ptr_array_new();

	if (!expr_varies(expr) || expr->kind == EXPR_VARIABLE)
		return;
	for (guint i = 0; i < survey->watched->len; i++) {
		if (expr_equal(survey->watched->pdata[i], expr))
			return;
	}
	if (!survey->from.at || !survey->to.at)
		landmarks_collect_waves(survey->calc, expr, waves);
	if (waves->len == 0)
		exprs_add(survey->watched, expr);
}

/* Between two zeros lies a turn, and a zero without a change of sign is one. */
static void watch_with_turns(Survey *survey, Expr expr, int orders)
{
	if (orders > 0 && expr_varies(expr) && !derivative_obstacle(expr))
		watch_with_turns(survey, derivative_of(survey->calc, expr), orders - 1);
	watch(survey, expr);
}

/* By the logarithmic derivative, which stays tame where x^1000*exp(-x) does not. */
static void watch_peaks(Survey *survey, Expr product)
{
	Calc *calc = survey->calc;
	Expr rate = expr_integer(calc, 0);

	for (guint i = 0; i < product->count; i++) {
		Expr factor = product->args[i];

		if (!derivative_obstacle(factor))
			rate = algebra_add(
				calc, rate,
				algebra_divide(calc, derivative_of(calc, factor), factor));
	}
	watch(survey, rate);
}

static void watch_parts(Survey *survey, Expr expr, bool inside)
{
	Calc *calc = survey->calc;
	bool linear = expr->kind == EXPR_SUM || expr->kind == EXPR_PRODUCT;

	if (!expr_varies(expr) || !calc_proceed(calc))
		return;
	for (guint i = 0; i < expr->count; i++)
		watch_parts(survey, expr->args[i], inside || !linear);
	if (expr->kind == EXPR_CALL && expr->function->breaks)
		watch_with_turns(
			survey,
			algebra_formula(calc, expr->function->breaks, expr->args[0],
					expr->count > 1 ? expr->args[1] : expr_integer(calc, 0)),
			!expr->function->steps);
	if (expr->kind == EXPR_PRODUCT)
		watch_peaks(survey, expr);
	else if (inside && expr->kind != EXPR_POWER)
		watch_with_turns(survey, expr, expr->kind == EXPR_SUM ? 2 : 1);
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void add_point(Survey *survey, double x)
{
	if (x >= survey->from.near && x <= survey->to.near && isfinite(x))
		g_array_append_val(survey->grid, x);
}

/* Evenly spread but jittered, so that no wave hides between the points; and on every scale. */
static void lay_grid(Survey *survey, guint count)
{
	double from = survey->from.near, to = survey->to.near;

	g_array_set_size(survey->grid, 0);
	for (guint i = 0; i < count; i++)
		add_point(survey, from + (to - from) * (i + fmod(i * 0.6180339887, 1)) / count);
	for (int i = -60; i < 300 && (i < 0 || exp2(i / 3.0) < MAX(-from, to)); i++) {
		double x = exp2(i < 100 ? i / 3.0 + 0.01 : (i - 93) * 4.8);

		add_point(survey, x);
		add_point(survey, -x);
	}
	add_point(survey, from);
	add_point(survey, to);
	g_array_sort(survey->grid, compare_doubles);
}

/* 0 where rounding leaves it open. */
static int sign_at(const Quick *quick, double x)
{
	Estimate y = quick_run(quick, (Estimate){ x, 0 });

	return fabs(y.value) > y.error ? (y.value > 0 ? 1 : -1) : 0;
}

/* Most roots are plain fractions, and then known exactly. */
static bool snap(Calc *calc, Expr watched, double root, Anchor *anchor)
{
	g_auto(Real) x = real_new(FIRST_PRECISION);
	g_auto(Real) y = real_new(FIRST_PRECISION);
	double scaled = root * ROUND_DENOMINATOR;

	if (!(fabs(scaled - round(scaled)) <= 1e-9 * fabs(scaled)))
		return false;
	mpq_set_d(x.ratio, round(scaled));
	mpz_set_ui(mpq_denref(x.ratio), ROUND_DENOMINATOR);
	mpq_canonicalize(x.ratio);
	real_set_ratio(&x, x.ratio);
	if (evaluate_once(&(Evaluation){ .calc = calc, .variable = &x }, watched, &y) || !y.exact ||
	    !real_may_be_zero(&y))
		return false;
	*anchor = anchor_new(calc, x.ratio, 0);
	return true;
}

/* A pole must be hit far better than a double can; halves the bracket on with intervals. */
static Anchor refine(Calc *calc, Expr watched, double low, double high, int low_sign)
{
	g_auto(Real) x = real_new(4 * REFINED_BITS);
	g_auto(Real) y = real_new(4 * REFINED_BITS);
	g_auto(Real) step = real_new(4 * REFINED_BITS);
	Evaluation evaluation = { .calc = calc, .variable = &x };
	int halvings = REFINED_BITS + ilogb(high - low) - ilogb(MAX(fabs(low), fabs(high)));

	real_set_double(&x, high);
	real_set_double(&step, -low);
	real_add(&step, &x);
	for (int sign = -low_sign; halvings-- >= 0;) {
		mpq_div_2exp(step.ratio, step.ratio, 1);
		(sign == low_sign ? mpq_add : mpq_sub)(x.ratio, x.ratio, step.ratio);
		real_set_ratio(&x, x.ratio);
		if (evaluate_once(&evaluation, watched, &y) || real_may_be_zero(&y))
			break;
		sign = mpfr_sgn(y.low) > 0 ? 1 : -1;
	}
	return anchor_new(calc, x.ratio, REFINED_BITS - 16);
}

/* Whether the integrand does nothing near `x` that the place of a double could spoil. */
static bool is_tame(const Survey *survey, double x)
{
	double step = fabs(x) * 1e-11;
	long double around = sample_bound(survey->calc, survey->f, x - step, x + step);

	return isfinite(around) &&
	       around <= 4 * MAX(sample_bound(survey->calc, survey->f, x - step, x - step),
				 sample_bound(survey->calc, survey->f, x + step, x + step));
}

static bool is_known(const Survey *survey, double x)
{
	for (guint i = 0; i < survey->anchors->len; i++) {
		if (fabs(g_array_index(survey->anchors, Anchor, i).near - x) <= fabs(x) * 1e-14)
			return true;
	}
	return false;
}

static void add_root(Survey *survey, Expr watched, const Quick *quick, double low, double high)
{
	int low_sign = sign_at(quick, low), sign = low_sign;
	double middle = low;
	Anchor anchor;

	while (sign) {
		*(sign == low_sign ? &low : &high) = middle;
		middle = low < 0 && high > 0 ? 0 : low + (high - low) / 2;
		sign = middle > low && middle < high ? sign_at(quick, middle) : 0;
	}
	if (is_known(survey, middle))
		return;
	if (!snap(survey->calc, watched, middle, &anchor))
		anchor = is_tame(survey, middle)
				 ? anchor_of_double(survey->calc, middle)
				 : refine(survey->calc, watched, low, high, low_sign);
	if (is_known(survey, anchor.near))
		return;
	g_array_append_val(survey->anchors, anchor);
	add_point(survey, anchor.near);
}

/* Counts the changes of sign on the grid and, if `record`, makes landmarks of them. */
static guint scan(Survey *survey, Expr watched, bool record)
{
	g_autoptr(Quick) quick = quick_new(survey->calc, watched);
	guint points = survey->grid->len, roots = 0;
	double last = 0;
	int last_sign = 0;

	for (guint i = 0; i < points && calc_proceed(survey->calc); i++) {
		double x = g_array_index(survey->grid, double, i);
		int sign = sign_at(quick, x);

		if (!sign)
			continue;
		roots += sign == -last_sign;
		if (sign == -last_sign && record)
			add_root(survey, watched, quick, last, x);
		last = x;
		last_sign = sign;
	}
	if (survey->grid->len > points)
		g_array_sort(survey->grid, compare_doubles);
	return roots;
}

/* Lays a grid with several points between any two roots of a wave. */
static bool choose_grid(Survey *survey)
{
	for (guint count = FIRST_GRID; count <= LAST_GRID; count *= 8) {
		guint most = 0;

		lay_grid(survey, count);
		for (guint i = 0; i < survey->watched->len; i++) {
			Expr watched = survey->watched->pdata[i];
			guint roots =
				expr_holds(watched, EXPR_CALL) ? scan(survey, watched, false) : 0;

			most = MAX(most, roots);
		}
		if (most < count / 6)
			return true;
	}
	return false;
}

static int compare_anchors(const void *first, const void *second)
{
	const Anchor *a = first, *b = second;

	return a->at && b->at ? expr_compare(a->at, b->at) : compare_doubles(&a->near, &b->near);
}

/* ---- Roots that doubles cannot tell from an anchor ---- */

/* 0 where the precision leaves it open. */
static int exact_sign(Calc *calc, Expr watched, mpq_srcptr at, long bits)
{
	g_auto(Real) x = real_new(bits);
	g_auto(Real) y = real_new(bits);

	real_set_ratio(&x, at);
	if (evaluate_once(&(Evaluation){ .calc = calc, .variable = &x }, watched, &y) ||
	    real_may_be_zero(&y))
		return 0;
	return mpfr_sgn(y.low) > 0 ? 1 : -1;
}

/* How many bits of its place count. */
static long count_bits(const Anchor *anchor)
{
	return lround((log(fabs(anchor->near)) - anchor->reach) / G_LN2);
}

/* Sets `point` to the anchor's place, moved in `direction` by its size over 2^`bits`. */
static void step_aside(mpq_ptr point, const Anchor *anchor, int direction, long bits)
{
	mpq_set_d(point, direction * fabs(anchor->near));
	mpq_div_2exp(point, point, bits);
	mpq_add(point, point, anchor->at->number);
}

static Anchor bisect(Calc *calc, Expr watched, mpq_srcptr from, mpq_srcptr to, long bits)
{
	g_auto(Ratio) x = ratio_new();
	g_auto(Ratio) step = ratio_new();
	int first = exact_sign(calc, watched, from, 2 * bits), sign = first;

	mpq_set(&x, from);
	mpq_sub(&step, to, from);
	for (long i = 0; i < bits && sign; i++) {
		mpq_div_2exp(&step, &step, 1);
		(sign == first ? mpq_add : mpq_sub)(&x, &x, &step);
		sign = exact_sign(calc, watched, &x, 2 * bits);
	}
	return anchor_new(calc, &x, bits);
}

/* Adds the roots that lie beside `anchor` in `direction`, as far as `limit`. */
static void seek_beside(Survey *survey, Anchor anchor, int direction, mpq_srcptr limit)
{
	Calc *calc = survey->calc;
	long bits = count_bits(&anchor);
	g_auto(Ratio) inner = ratio_new();

	step_aside(&inner, &anchor, direction, bits);
	if (mpq_cmp(limit, &inner) * (long)direction <= 0)
		return;
	for (guint i = 0; i < survey->watched->len && calc_proceed(calc); i++) {
		Expr watched = survey->watched->pdata[i];
		int sign = exact_sign(calc, watched, limit, bits + REFINED_BITS);
		Anchor root;

		if (sign * exact_sign(calc, watched, &inner, bits + REFINED_BITS) >= 0)
			continue;
		root = bisect(calc, watched, &inner, limit, bits + 16);
		g_array_append_val(survey->anchors, root);
		step_aside(&inner, &root, -direction, bits);
		seek_beside(survey, anchor, direction, &inner);
		seek_beside(survey, root, direction, limit);
		return;
	}
}

/* The grid has taken such roots for the anchor itself, which is harmless only where f is tame. */
static void seek_twins(Survey *survey)
{
	g_autoptr(GArray) sorted = g_array_copy(survey->anchors);
	g_auto(Ratio) limit = ratio_new();
	g_auto(Ratio) middle = ratio_new();

	for (guint i = 0; i < sorted->len; i++) {
		const Anchor *anchor = &g_array_index(sorted, Anchor, i);

		if (!isnormal(anchor->near) || is_tame(survey, anchor->near))
			continue;
		for (int direction = i ? -1 : 1; direction <= 1 - (i + 1 == sorted->len);
		     direction += 2) {
			step_aside(&limit, anchor, direction, TWIN_BITS);
			if (anchor[direction].at) {
				mpq_add(&middle, anchor->at->number, anchor[direction].at->number);
				mpq_div_2exp(&middle, &middle, 1);
				if (mpq_cmp(&limit, &middle) * (long)direction > 0)
					mpq_set(&limit, &middle);
			}
			seek_beside(survey, *anchor, direction, &limit);
		}
	}
}

GArray *landmarks_find(Calc *calc, Expr f, Anchor from, Anchor to)
{
	g_autoptr(GArray) grid = g_array_new(FALSE, FALSE, sizeof(double));
	g_autoptr(GPtrArray) watched = g_ptr_array_new();
	Survey survey = { calc, f,	from, to, g_array_new(FALSE, FALSE, sizeof(Anchor)),
			  grid, watched };
	bool feasible;

	g_array_append_val(survey.anchors, from);
	g_array_append_val(survey.anchors, to);
	if (from.near < 0 && to.near > 0)
		g_array_append_vals(survey.anchors, (Anchor[]){ anchor_of_double(calc, 0) }, 1);
	watch_parts(&survey, f, false);
	feasible = choose_grid(&survey);
	for (guint i = 0; feasible && i < watched->len; i++) {
		scan(&survey, watched->pdata[i], true);
		feasible = survey.anchors->len <= MAX_LANDMARKS;
	}
	if (!feasible)
		calc_fail(
			calc, ERR_LIMIT,
			"the integrand swings or jumps too often for a reliable result; integrate "
			"over a shorter range");
	g_array_sort(survey.anchors, compare_anchors);
	seek_twins(&survey);
	g_array_sort(survey.anchors, compare_anchors);
	return survey.anchors;
}
