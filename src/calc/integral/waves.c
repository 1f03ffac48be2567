#include "calc/integral/waves.h"

#include <math.h>

#include "calc/algebra/algebra.h"
#include "calc/algebra/derivative.h"
#include "calc/expression/evaluate.h"
#include "calc/integral/landmarks.h"

#define HALF_PERIODS 128
#define SMOOTHING 20 /* rounds of averaging neighbouring partial sums */
#define NODES 7
#define NEAR_HORIZON 1024
#define FAR_BITS 1000L
#define FAR_POINTS                                                                                 \
	62 /* to a period; few waves have a harmonic that they would mistake for a mean */

/* The part beyond `start`, towards `direction` times infinity. */
typedef struct {
	const Sampler *sampler;
	double start;
	int direction;
} Tail;

static bool add_between(const Tail *tail, double a, double b, Integral *total)
{
	Calc *calc = tail->sampler->calc;

	return a == b || quadrature_add(tail->sampler, anchor_of_double(calc, MIN(a, b)),
					anchor_of_double(calc, MAX(a, b)), total);
}

/* How far from the start all the rest is provably below `allowed`; infinite if nowhere. */
static double find_horizon(const Tail *tail, long double allowed)
{
	double horizon = INFINITY, far = 0x1p1000;
	long double rest = 0;

	while (far > 1) {
		double near = far > 0x1p40 ? sqrt(far) : far / 2;

		rest += far * sample_bound(tail->sampler->calc, tail->sampler->shape,
					   tail->start + tail->direction * near,
					   tail->start + tail->direction * far);
		if (!(rest <= allowed))
			break;
		horizon = far = near;
	}
	return horizon;
}

/* Half the period that all waves share, with the rate that goes with it; 0 if they share none. */
static double find_half_period(Calc *calc, const GPtrArray *waves, Expr *base)
{
	g_autofree double *rates = g_new(double, waves->len);
	double slowest = INFINITY;

	for (guint i = 0; i < waves->len; i++) {
		Expr angle = waves->pdata[i];
		Expr rate = derivative_obstacle(angle) ? angle : derivative_of(calc, angle);

		if (expr_varies(rate))
			return 0;
		rates[i] = (double)sample_bound(calc, rate, 0, 0);
		*base = rates[i] < slowest ? rate : *base;
		slowest = MIN(slowest, rates[i]);
	}
	for (guint i = 0; i < waves->len; i++) {
		if (!(fabs(remainder(rates[i] / slowest, 1)) < 1e-13))
			return 0;
	}
	return isnormal(slowest) ? G_PI / slowest : 0;
}

/*
 * The limit of partial sums over half periods. Averaging cancels what alternates; what still
 * drifts, as with sin(x)^2/x^2, is taken as a series in 1/x and carried on to 0 by Neville's
 * scheme.
 */
static Sum extrapolate(long double *sums, double first, double half_period)
{
	static const int nodes[NODES] = { 107, 84, 64, 48, 35, 25, 17 };
	long double table[NODES], inverse[NODES], before = 0;

	for (int round = 1; round <= SMOOTHING; round++) {
		for (int i = 0; i < HALF_PERIODS - round; i++)
			sums[i] = (sums[i] + sums[i + 1]) / 2;
	}
	for (int i = 0; i < NODES; i++) {
		table[i] = sums[nodes[i]];
		inverse[i] = 1 / (fabs(first) / half_period + nodes[i] + 1 + SMOOTHING / 2.0L);
	}
	if (fabsl(table[0] - table[3]) <= 1e-14L * fabsl(table[0]))
		return (Sum){ table[0], 10 * fabsl(table[0] - table[3]) };
	for (int order = 1; order < NODES; order++) {
		before = table[0];
		for (int i = 0; i < NODES - order; i++)
			table[i] += (table[i] - table[i + 1]) * inverse[i] /
				    (inverse[i + order] - inverse[i]);
	}
	return (Sum){ table[0], 100 * fabsl(table[0] - before) };
}

/*
 * The size of x^2 times the integrand's mean, 2^`bits` periods out. The weights form a triangle
 * over two periods, which cancels a wave together with the slope of its amplitude.
 */
static long double weigh_mean(const Tail *tail, Expr rate, long bits)
{
	Calc *calc = tail->sampler->calc;
	g_auto(Real) x = real_new(4 * bits);
	g_auto(Real) y = real_new(4 * bits);
	g_auto(Real) weight = real_new(4 * bits);
	g_auto(Real) sum = real_new(4 * bits);
	Expr far = algebra_formula(calc, "2^u*v", expr_integer(calc, bits),
				   expr_integer(calc, tail->direction));

	real_set_long(&sum, 0);
	for (long i = 1 - 2 * FAR_POINTS; i < 2 * FAR_POINTS; i += 2) {
		Expr periods = algebra_add(calc, far, expr_fraction(calc, i, 2UL * FAR_POINTS));

		if (evaluate_once(&(Evaluation){ .calc = calc },
				  algebra_formula(calc, "2*pi*u/abs(v)", periods, rate), &x) ||
		    evaluate_once(&(Evaluation){ .calc = calc, .variable = &x },
				  tail->sampler->expr, &y))
			return NAN;
		real_set_long(&weight, 2L * FAR_POINTS - labs(i));
		real_multiply(&y, &weight);
		real_add(&sum, &y);
	}
	real_multiply(&sum, &x);
	real_multiply(&sum, &x);
	real_abs(&sum);
	return mpfr_get_ld(sum.high, MPFR_RNDU);
}

/*
 * Extrapolation takes it for granted that the mean dies away as 1/x^2 does, or faster. A faint one
 * that does not, as in sin(x)/x + 1e-12/x, shows only very far out.
 */
static bool has_fading_mean(const Tail *tail, Expr rate)
{
	long double near = weigh_mean(tail, rate, FAR_BITS);
	long double far = weigh_mean(tail, rate, 2 * FAR_BITS);

	return isfinite(far) && far <= 1.01L * near + SAMPLE_AS_GOOD_AS_ZERO;
}

static bool add_periodic(const Tail *tail, double half_period, Integral *total)
{
	long double sums[HALF_PERIODS];
	double step = tail->direction * half_period;
	Integral part = { 0 };
	Sum limit;

	for (int i = 0; i < HALF_PERIODS; i++) {
		if (!add_between(tail, tail->start + i * step, tail->start + (i + 1) * step, &part))
			return false;
		sums[i] = part.value;
	}
	limit = extrapolate(sums, tail->start, half_period);
	total->value += limit.value;
	total->error += limit.error + 10 * part.error;
	total->mass += part.mass;
	return limit.error <= 1e-7L * total->mass;
}

static bool add_tail(const Tail *tail, const GPtrArray *waves, Integral *total)
{
	Calc *calc = tail->sampler->calc;
	long double allowed = total->mass * 1e-17L;
	Expr rate = NULL;
	double horizon = find_horizon(tail, allowed);
	double half_period = find_half_period(calc, waves, &rate);
	double far = tail->direction * 1e200;

	if (horizon <= (half_period > 0 ? NEAR_HORIZON : DBL_MAX)) {
		total->error += allowed;
		return add_between(tail, tail->start, tail->start + tail->direction * horizon,
				   total);
	}
	/* Averaging would give a value even to sin(x), so the swings must be seen to die away. */
	if (half_period > 0 &&
	    sample_bound(calc, tail->sampler->shape, far, 2 * far) <= 1e-30L * total->mass &&
	    has_fading_mean(tail, rate) && add_periodic(tail, half_period, total))
		return true;
	return calc_fail(
		calc, ERR_INVALID,
		"the integrand swings for ever, and the integral diverges or does not settle "
		"well enough to compute; give finite bounds");
}

bool waves_add(const Sampler *sampler, Anchor from, Anchor to, Integral *total)
{
	Calc *calc = sampler->calc;
	g_autoptr(GPtrArray) waves = g_ptr_array_new();
	g_autoptr(GArray) anchors = NULL;
	Tail left = { sampler, .direction = -1 }, right = { sampler, .direction = 1 };

	if (!from.at || !to.at)
		landmarks_collect_waves(calc, sampler->shape, waves);
	if (waves->len == 0)
		return quadrature_add(sampler, from, to, total);
	/* A tail starts beyond all that happens apart from the waves. */
	anchors = landmarks_find(calc, sampler->shape, from, to);
	left.start = g_array_index(anchors, Anchor, 1).near;
	left.start -= 1 + fabs(left.start) / 2;
	right.start = g_array_index(anchors, Anchor, anchors->len - 2).near;
	right.start += 1 + fabs(right.start) / 2;
	return quadrature_add(sampler, from.at ? from : anchor_of_double(calc, left.start),
			      to.at ? to : anchor_of_double(calc, right.start), total) &&
	       (from.at || add_tail(&left, waves, total)) &&
	       (to.at || add_tail(&right, waves, total));
}
