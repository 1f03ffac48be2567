#include "calc/integral/definite.h"

#include <math.h>

#include "calc/algebra/algebra.h"
#include "calc/expression/evaluate.h"
#include "calc/expression/functions.h"
#include "calc/expression/parse.h"
#include "calc/integral/antiderivative.h"
#include "calc/integral/waves.h"
#include "calc/number/digits.h"

#define MAX_SPLITS 12
#define BOUND_BITS 1600
#define MAX_RELATIVE_ERROR 1e-6L

/* Whether its form shows that it is continuous everywhere, whatever its parameters are. */
static bool is_entire(Expr expr)
{
	if (!expr_varies(expr))
		return true;
	if (expr->kind == EXPR_POWER && expr_varies(expr->args[0]) &&
	    (!expr_is_whole(expr->args[1]) || expr_has_minus(expr->args[1])))
		return false;
	if (expr->kind == EXPR_CALL && (expr->function->breaks || !expr->function->derivative))
		return false;
	for (guint i = 0; i < expr->count; i++) {
		if (!is_entire(expr->args[i]))
			return false;
	}
	return true;
}

/* Intervals overestimate, less so on shorter ranges. */
static bool is_continuous(Calc *calc, Expr expr, double low, double high, int splits)
{
	double middle = low + (high - low) / 2;

	if (isfinite(sample_bound(calc, expr, low, high)))
		return true;
	return splits > 0 && is_continuous(calc, expr, low, middle, splits - 1) &&
	       is_continuous(calc, expr, middle, high, splits - 1);
}

/* Widens the range to hold `bound`. */
static bool enclose(Calc *calc, Expr bound, double *low, double *high)
{
	g_auto(Real) value = real_new(FIRST_PRECISION);

	if (!evaluate(calc, bound, &value))
		return false;
	*low = MIN(*low, mpfr_get_d(value.low, MPFR_RNDD));
	*high = MAX(*high, mpfr_get_d(value.high, MPFR_RNDU));
	return isfinite(*high - *low);
}

static Expr continuous_antiderivative(Calc *calc, Expr f, Expr x, Expr from, Expr to)
{
	double low = INFINITY, high = -INFINITY, points[5];
	Expr result;

	if (expr_holds(f, EXPR_PARAMETER) || expr_has_letters(from) || expr_has_letters(to)) {
		result = is_entire(f) ? antiderivative_of(calc, f, x) : NULL;
		return result && is_entire(result) ? result : NULL;
	}
	if (!enclose(calc, from, &low, &high) || !enclose(calc, to, &low, &high) ||
	    !is_continuous(calc, f, low, high, MAX_SPLITS))
		return NULL;
	for (guint i = 0; i < G_N_ELEMENTS(points); i++)
		points[i] = low + (high - low) * (i + 0.4142) / 5;
	result = antiderivative_of(calc, f, x);
	if (!result || !is_continuous(calc, result, low, high, MAX_SPLITS))
		return NULL;
	return antiderivative_check(calc, f, result, points, G_N_ELEMENTS(points)) ? result : NULL;
}

Expr definite_closed_form(Calc *calc, Expr f, Expr x, Bound from, Bound to)
{
	Expr result =
		from.at && to.at ? continuous_antiderivative(calc, f, x, from.at, to.at) : NULL;

	if (!result)
		return NULL;
	return parse_formula(calc, "u-v", expr_replace(calc, result, x, to.at),
			     expr_replace(calc, result, x, from.at));
}

static Anchor anchor_of_bound(Calc *calc, Bound bound)
{
	g_auto(Real) value = real_new(2 * BOUND_BITS);
	double size;

	if (!bound.at)
		return (Anchor){ .near = bound.infinite * (double)INFINITY };
	if (evaluate_once(&(Evaluation){ .calc = calc }, bound.at, &value))
		mpfr_set_nan(value.low);
	else if (real_may_be_zero(&value))
		real_set_long(&value, 0);
	size = fabs(mpfr_get_d(value.low, MPFR_RNDA));
	if (size != 0 && !(size > 1e-300 && size < 1e300)) {
		calc_fail(calc, ERR_LIMIT, "a bound is beyond 1e300 or 1e-300; use inf or 0");
		return anchor_of_double(calc, 0);
	}
	if (!value.exact)
		mpfr_get_q(value.ratio, value.low);
	return anchor_new(calc, value.ratio, value.exact ? 0 : BOUND_BITS);
}

static void append_estimate(GString *out, Integral integral)
{
	MPFR_DECL_INIT(number, 64);
	long double error = MAX(integral.error, LDBL_MIN);
	int count = (int)floorl(log10l(MAX(fabsl(integral.value), error) / error));
	g_autofree char *digits = NULL;
	g_autofree char *doubt = NULL;

	count = MIN(count, DIGITS_SHOWN);
	mpfr_set_ld(number, count > 0 ? integral.value : 0, MPFR_RNDN);
	digits = digits_rounded(number, count);
	/* What is shown is rounded too, and that belongs in its error. */
	error += count > 0 ? powl(10, floorl(log10l(fabsl(integral.value))) + 1 - count) / 2
			   : fabsl(integral.value);
	mpfr_set_ld(number, error * 1.5L, MPFR_RNDU);
	doubt = digits_rounded(number, 1);
	g_string_append_printf(out, "%s\nnumerical; error estimate: %s", digits, doubt);
}

void definite_estimate(Calc *calc, Expr f, Bound from, Bound to, GString *out)
{
	g_autoptr(Quick) quick = quick_new(calc, f);
	Sampler sampler = { calc, f, algebra_simplify(calc, f), quick };
	Integral integral = { 0 };
	Anchor a, b;
	int order;

	if (expr_holds(f, EXPR_PARAMETER) || (from.at && expr_has_letters(from.at)) ||
	    (to.at && expr_has_letters(to.at))) {
		calc_fail(
			calc, ERR_INVALID,
			"this integral cannot be done with letters in it; put in numbers, or leave "
			"out the bounds for an antiderivative");
		return;
	}
	a = anchor_of_bound(calc, from);
	b = anchor_of_bound(calc, to);
	order = a.at && b.at ? expr_compare(a.at, b.at) : from.infinite - to.infinite;
	if (order == 0) {
		g_string_append(out, "0\nthe bounds are equal");
		return;
	}
	if (!waves_add(&sampler, order < 0 ? a : b, order < 0 ? b : a, &integral))
		return;
	integral.value *= order < 0 ? 1 : -1;
	if (isfinite(integral.mass) &&
	    integral.error <= MAX_RELATIVE_ERROR * integral.mass + 1e6L * SAMPLE_AS_GOOD_AS_ZERO)
		append_estimate(out, integral);
	else
		calc_fail(calc, ERR_FAILED,
			  "the numerical integral does not settle: it may diverge, or swing too "
			  "fast; "
			  "try shorter ranges");
}
