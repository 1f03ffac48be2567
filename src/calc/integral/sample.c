#include "calc/integral/sample.h"

#include <math.h>

#include "calc/expression/evaluate.h"
#include "calc/expression/functions.h"

#define GOOD_ENOUGH 1e-12
#define LAST_PRECISION 8192
#define EXACT_ANCHOR_BITS 1500

struct Quick {
	Expr expr;
	Estimate constant;
	guint count; /* 0 for a constant and for the variable */
	Quick *args[];
};

static Estimate estimate_constant(Calc *calc, Expr expr)
{
	g_auto(Real) value = real_new(FIRST_PRECISION);
	double low, high;

	if (evaluate_once(&(Evaluation){ .calc = calc }, expr, &value))
		return (Estimate){ NAN, NAN };
	low = mpfr_get_d(value.low, MPFR_RNDD);
	high = mpfr_get_d(value.high, MPFR_RNDU);
	return (Estimate){ mpfr_get_d(value.low, MPFR_RNDN), high - low };
}

Quick *quick_new(Calc *calc, Expr expr)
{
	guint count = expr_varies(expr) ? expr->count : 0;
	Quick *quick = g_malloc0(sizeof *quick + count * sizeof(Quick *));

	quick->expr = expr;
	quick->count = count;
	if (!expr_varies(expr))
		quick->constant = estimate_constant(calc, expr);
	for (guint i = 0; i < count; i++)
		quick->args[i] = quick_new(calc, expr->args[i]);
	return quick;
}

void quick_free(Quick *quick)
{
	for (guint i = 0; i < quick->count; i++)
		quick_free(quick->args[i]);
	g_free(quick);
}

/* DBL_MIN stands for what underflow may have lost. */
static Estimate rounded(double value, double error)
{
	return (Estimate){ value, error + fabs(value) * (DBL_EPSILON / 2) + DBL_MIN };
}

static Estimate run_function(double (*function)(double), Estimate x)
{
	double value = function(x.value), step = MAX(x.error, fabs(x.value) * DBL_EPSILON);
	double above = fabs(function(x.value + step) - value);
	double below = fabs(function(x.value - step) - value);

	/* Over a wide or steep step, the ends say nothing about what lies between. */
	if (!(x.error < 1e-3 && above + below < 1e-3 * MAX(fabs(value), 1)))
		return (Estimate){ value, INFINITY };
	return rounded(value, fabs(value) * DBL_EPSILON + MAX(above, below));
}

static Estimate run_power(const Quick *quick, Estimate x)
{
	Estimate exponent = quick_run(quick->args[1], x), base;
	Expr power = quick->expr->args[1];
	double value, spread;

	if (quick->expr->args[0]->kind == EXPR_E) {
		value = exp(exponent.value);
		if (exponent.value + exponent.error < -750)
			return rounded(0, 0);
		return rounded(value, exponent.error < 1e-3 ? value * exponent.error : INFINITY);
	}
	base = quick_run(quick->args[0], x);
	if (base.value < 0 && power->kind == EXPR_NUMBER && mpz_odd_p(mpq_denref(power->number)))
		value = pow(-base.value, exponent.value) *
			(mpz_odd_p(mpq_numref(power->number)) ? -1 : 1);
	else
		value = pow(base.value, exponent.value);
	spread = fabs(exponent.value * base.error / base.value);
	if (exponent.error > 0)
		spread += fabs(log(fabs(base.value))) * exponent.error;
	if (spread < 1e-3)
		return rounded(value, fabs(value) * spread);
	/* Near zero, a whole power is still small. */
	if (expr_is_whole(power) && exponent.value > 0)
		return rounded(value, 2 * pow(fabs(base.value) + base.error, exponent.value));
	return (Estimate){ value, INFINITY };
}

Estimate quick_run(const Quick *quick, Estimate x)
{
	Expr expr = quick->expr;
	Estimate result;

	if (quick->count == 0)
		return expr->kind == EXPR_VARIABLE ? x : quick->constant;
	if (expr->kind == EXPR_POWER)
		return run_power(quick, x);
	result = quick_run(quick->args[0], x);
	if (expr->kind == EXPR_CALL)
		return expr->function->quick && quick->count == 1
			       ? run_function(expr->function->quick, result)
			       : (Estimate){ NAN, NAN };
	for (guint i = 1; i < quick->count; i++) {
		Estimate next = quick_run(quick->args[i], x);

		if (expr->kind == EXPR_SUM)
			result = rounded(result.value + next.value, result.error + next.error);
		else
			result = rounded(result.value * next.value,
					 fabs(result.value) * next.error +
						 (fabs(next.value) + next.error) * result.error);
	}
	return result;
}

Anchor anchor_new(Calc *calc, mpq_srcptr at, long bits)
{
	double near = mpq_get_d(at);
	double reach = log(fabs(near)) - (double)(bits ? bits - 16 : EXACT_ANCHOR_BITS) * G_LN2;

	return (Anchor){ expr_number(calc, at), near, reach };
}

Anchor anchor_of_double(Calc *calc, double at)
{
	g_auto(Ratio) exact = ratio_new();

	mpq_set_d(&exact, at);
	return anchor_new(calc, &exact, 0);
}

static bool is_good(Sum sum, long double scale)
{
	return isfinite(sum.value) && sum.error <= GOOD_ENOUGH * MAX(fabsl(sum.value), scale);
}

static RealFault sample_slowly(const Sampler *sampler, const Anchor *anchor, int direction,
			       double log_distance, long bits, Sum *result)
{
	g_auto(Real) distance = real_new(bits);
	g_auto(Real) x = real_new(bits);
	g_auto(Real) y = real_new(bits);
	MPFR_DECL_INIT(rough, 64);
	RealFault fault;

	mpfr_set_d(rough, log_distance, MPFR_RNDN);
	mpfr_exp(rough, rough, MPFR_RNDN);
	mpfr_mul_si(distance.low, rough, direction, MPFR_RNDN);
	mpfr_set(distance.high, distance.low, MPFR_RNDN);
	distance.exact = false;
	real_set_ratio(&x, anchor->at->number);
	real_add(&x, &distance);
	fault = evaluate_once(&(Evaluation){ .calc = sampler->calc, .variable = &x }, sampler->expr,
			      &y);
	if (fault)
		return fault;
	real_abs(&distance);
	real_multiply(&y, &distance);
	result->value = mpfr_get_ld(y.low, MPFR_RNDN);
	result->error = fabsl(mpfr_get_ld(y.high, MPFR_RNDN) - result->value);
	return real_is_sharp(&y, 40) && !isfinite(result->value) ? FAULT_TOO_LARGE : FAULT_NONE;
}

RealFault sample_weighted(const Sampler *sampler, const Anchor *anchor, int direction,
			  double log_distance, long double scale, Sum *result)
{
	double distance = exp(log_distance);
	Estimate x = rounded(anchor->near + direction * distance, fabs(anchor->near) * DBL_EPSILON);
	Estimate y = quick_run(sampler->quick, x);

	*result = (Sum){ (long double)y.value * distance, (long double)y.error * distance };
	if (isnormal(distance) && is_good(*result, scale))
		return FAULT_NONE;
	for (long bits = FIRST_PRECISION; bits <= LAST_PRECISION; bits *= 4) {
		RealFault fault =
			sample_slowly(sampler, anchor, direction, log_distance, bits, result);

		if (fault != FAULT_UNSURE && (fault || is_good(*result, scale)))
			return fault;
		if (!fault && fabsl(result->value) + result->error < SAMPLE_AS_GOOD_AS_ZERO)
			return FAULT_NONE;
	}
	return FAULT_UNSURE;
}

long double sample_bound(Calc *calc, Expr expr, double low, double high)
{
	g_auto(Real) x = real_new(64);
	g_auto(Real) y = real_new(64);

	mpfr_set_d(x.low, MIN(low, high), MPFR_RNDD);
	mpfr_set_d(x.high, MAX(low, high), MPFR_RNDU);
	x.exact = false;
	if (evaluate_once(&(Evaluation){ .calc = calc, .variable = &x }, expr, &y))
		return INFINITY;
	real_abs(&y);
	return mpfr_get_ld(y.high, MPFR_RNDU);
}
