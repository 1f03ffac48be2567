#include "calc/number/real.h"

Integer integer_new(void)
{
	Integer integer;

	mpz_init(&integer);
	return integer;
}

Ratio ratio_new(void)
{
	Ratio ratio;

	mpq_init(&ratio);
	return ratio;
}

static Float float_new(mpfr_prec_t precision)
{
	Float number;

	mpfr_init2(&number, precision);
	mpfr_set_zero(&number, 1);
	return number;
}

Real real_new(mpfr_prec_t precision)
{
	return (Real){ .low = { float_new(precision) },
		       .high = { float_new(precision) },
		       .exact = true,
		       .ratio = { ratio_new() } };
}

void real_clear(Real *x)
{
	mpfr_clear(x->low);
	mpfr_clear(x->high);
	mpq_clear(x->ratio);
}

bool ratio_is_whole(mpq_srcptr ratio)
{
	return mpz_cmp_ui(mpq_denref(ratio), 1) == 0;
}

gsize ratio_bits(mpq_srcptr ratio)
{
	return mpz_sizeinbase(mpq_numref(ratio), 2) + mpz_sizeinbase(mpq_denref(ratio), 2) - 1;
}

mpfr_prec_t real_precision(const Real *x)
{
	return mpfr_get_prec(x->low);
}

/* Ends an operation on the fraction. */
static void bound_ratio(Real *x)
{
	bool rounded = mpfr_set_q(x->low, x->ratio, MPFR_RNDD) != 0;

	mpfr_set(x->high, x->low, MPFR_RNDU);
	if (rounded)
		mpfr_nextabove(x->high);
	x->exact = ratio_bits(x->ratio) <= REAL_EXACT_BITS;
}

/* Ends an operation on the bounds. Where they meet, as for cos(0), the value is exact again. */
static void settle(Real *x)
{
	x->exact = mpfr_equal_p(x->low, x->high) && !mpfr_inf_p(x->low) &&
		   (mpfr_zero_p(x->low) || ABS(mpfr_get_exp(x->low)) < REAL_EXACT_BITS / 2);
	if (x->exact)
		mpfr_get_q(x->ratio, x->low);
}

void real_set(Real *x, const Real *from)
{
	mpfr_set(x->low, from->low, MPFR_RNDD);
	mpfr_set(x->high, from->high, MPFR_RNDU);
	x->exact = from->exact;
	if (x->exact)
		mpq_set(x->ratio, from->ratio);
}

void real_set_ratio(Real *x, mpq_srcptr ratio)
{
	mpq_set(x->ratio, ratio);
	bound_ratio(x);
}

void real_set_integer(Real *x, mpz_srcptr integer)
{
	mpq_set_z(x->ratio, integer);
	bound_ratio(x);
}

void real_set_long(Real *x, long number)
{
	mpq_set_si(x->ratio, number, 1);
	bound_ratio(x);
}

void real_set_double(Real *x, double number)
{
	mpq_set_d(x->ratio, number);
	bound_ratio(x);
}

void real_set_pi(Real *x)
{
	mpfr_const_pi(x->low, MPFR_RNDD);
	mpfr_const_pi(x->high, MPFR_RNDU);
	x->exact = false;
}

bool real_is_whole(const Real *x)
{
	return x->exact && ratio_is_whole(x->ratio);
}

static bool real_is_bounded(const Real *x)
{
	return mpfr_number_p(x->low) && mpfr_number_p(x->high);
}

bool real_may_be_zero(const Real *x)
{
	return mpfr_sgn(x->low) <= 0 && mpfr_sgn(x->high) >= 0;
}

bool real_is_sharp(const Real *x, long bits)
{
	MPFR_DECL_INIT(width, 32);

	if (x->exact)
		return true;
	if (!real_is_bounded(x) || real_may_be_zero(x))
		return false;
	mpfr_sub(width, x->high, x->low, MPFR_RNDU);
	return mpfr_zero_p(width) || mpfr_get_exp(width) < mpfr_get_exp(x->low) - bits;
}

void real_add(Real *x, const Real *y)
{
	if (x->exact && y->exact) {
		mpq_add(x->ratio, x->ratio, y->ratio);
		bound_ratio(x);
		return;
	}
	mpfr_add(x->low, x->low, y->low, MPFR_RNDD);
	mpfr_add(x->high, x->high, y->high, MPFR_RNDU);
	settle(x);
}

/* For an operation that takes its extremes in the corners of the two intervals. */
static void span_corners(Real *x, const Real *y,
			 int (*operation)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t))
{
	g_auto(Float) low = float_new(real_precision(x));
	g_auto(Float) high = float_new(real_precision(x));
	g_auto(Float) corner = float_new(real_precision(x));

	mpfr_set_inf(&low, 1);
	mpfr_set_inf(&high, -1);
	for (int i = 0; i < 4; i++) {
		bool rounded = operation(&corner, i & 1 ? x->high : x->low,
					 i & 2 ? y->high : y->low, MPFR_RNDD) != 0;

		/* Zero times an infinite bound, which no value reaches. */
		if (mpfr_nan_p(&corner))
			mpfr_set_zero(&corner, 1);
		mpfr_min(&low, &low, &corner, MPFR_RNDD);
		if (rounded)
			mpfr_nextabove(&corner);
		mpfr_max(&high, &high, &corner, MPFR_RNDU);
	}
	mpfr_swap(x->low, &low);
	mpfr_swap(x->high, &high);
	settle(x);
}

void real_multiply(Real *x, const Real *y)
{
	if (x->exact && y->exact) {
		mpq_mul(x->ratio, x->ratio, y->ratio);
		bound_ratio(x);
	} else {
		span_corners(x, y, mpfr_mul);
	}
}

void real_negate(Real *x)
{
	mpfr_swap(x->low, x->high);
	mpfr_neg(x->low, x->low, MPFR_RNDD);
	mpfr_neg(x->high, x->high, MPFR_RNDU);
	mpq_neg(x->ratio, x->ratio);
}

void real_abs(Real *x)
{
	if (mpfr_cmpabs(x->low, x->high) > 0 || mpfr_sgn(x->high) < 0)
		real_negate(x);
	if (mpfr_sgn(x->low) <= 0)
		mpfr_set_zero(x->low, 1);
}

RealFault real_invert(Real *x)
{
	if (real_may_be_zero(x))
		return x->exact ? FAULT_ZERO_DIVISION : FAULT_UNSURE;
	if (x->exact) {
		mpq_inv(x->ratio, x->ratio);
		bound_ratio(x);
		return FAULT_NONE;
	}
	mpfr_swap(x->low, x->high);
	mpfr_ui_div(x->low, 1, x->low, MPFR_RNDD);
	mpfr_ui_div(x->high, 1, x->high, MPFR_RNDU);
	return FAULT_NONE;
}

/* For x >= 0 and y > 0. False when the result is no fraction, or too large a one. */
static bool power_exactly(Real *x, mpq_srcptr y)
{
	g_auto(Ratio) root = ratio_new();
	gulong degree = mpz_get_ui(mpq_denref(y)), times = mpz_get_ui(mpq_numref(y));

	if (ratio_bits(y) > 32 || !mpz_root(mpq_numref(&root), mpq_numref(x->ratio), degree) ||
	    !mpz_root(mpq_denref(&root), mpq_denref(x->ratio), degree))
		return false;
	if ((double)(ratio_bits(&root) - 1) * times > REAL_EXACT_BITS)
		return false;
	mpz_pow_ui(mpq_numref(x->ratio), mpq_numref(&root), times);
	mpz_pow_ui(mpq_denref(x->ratio), mpq_denref(&root), times);
	bound_ratio(x);
	return true;
}

/* For x >= 0. */
static RealFault power_of_positive(Real *x, const Real *y)
{
	g_auto(Ratio) size = ratio_new();

	if (real_may_be_zero(x) && mpfr_sgn(y->low) <= 0)
		return x->exact && mpfr_sgn(y->high) < 0 ? FAULT_ZERO_DIVISION : FAULT_UNSURE;
	mpq_abs(&size, y->ratio);
	if (x->exact && y->exact && power_exactly(x, &size))
		return mpq_sgn(y->ratio) < 0 ? real_invert(x) : FAULT_NONE;
	if (y->exact && mpq_cmp_ui(y->ratio, 1, 2) == 0)
		real_map(x, mpfr_sqrt);
	else
		span_corners(x, y, mpfr_pow);
	return FAULT_NONE;
}

/* For an odd power or root of an interval around zero. */
static RealFault power_of_both_signs(Real *x, const Real *y)
{
	g_auto(Real) below = real_new(real_precision(x));

	if (mpq_sgn(y->ratio) < 0)
		return FAULT_UNSURE;
	mpfr_neg(below.high, x->low, MPFR_RNDU);
	mpfr_set_zero(x->low, 1);
	span_corners(&below, y, mpfr_pow);
	span_corners(x, y, mpfr_pow);
	mpfr_neg(x->low, below.high, MPFR_RNDD);
	return FAULT_NONE;
}

static bool may_be_whole(const Real *x)
{
	g_auto(Float) next = float_new(real_precision(x));

	mpfr_ceil(&next, x->low);
	return x->exact ? ratio_is_whole(x->ratio) : mpfr_lessequal_p(&next, x->high);
}

RealFault real_power(Real *x, const Real *y)
{
	bool negative = mpfr_sgn(x->low) < 0, odd;
	RealFault fault;

	if (y->exact && mpq_sgn(y->ratio) == 0) {
		real_set_long(x, 1);
		return FAULT_NONE;
	}
	if (y->exact && mpq_cmp_si(y->ratio, -1, 1) == 0)
		return real_invert(x);
	if (negative && (!y->exact || mpz_even_p(mpq_denref(y->ratio))))
		return mpfr_sgn(x->high) < 0 && !may_be_whole(y) ? FAULT_DOMAIN : FAULT_UNSURE;
	odd = negative && mpz_odd_p(mpq_numref(y->ratio));
	if (odd && mpfr_sgn(x->high) > 0)
		return power_of_both_signs(x, y);
	real_abs(x);
	fault = power_of_positive(x, y);
	if (odd)
		real_negate(x);
	return fault;
}

void real_map(Real *x, MpfrFunction function)
{
	bool point = mpfr_equal_p(x->low, x->high);
	bool low_rounded = function(x->low, x->low, MPFR_RNDD) != 0;
	bool high_rounded = low_rounded;

	if (point)
		mpfr_set(x->high, x->low, MPFR_RNDD);
	else
		high_rounded = function(x->high, x->high, MPFR_RNDD) != 0;
	if (mpfr_greater_p(x->low, x->high))
		mpfr_swap(x->low, x->high);
	if (low_rounded || high_rounded)
		mpfr_nextabove(x->high);
	settle(x);
}

void real_wave(Real *x, MpfrFunction function)
{
	MPFR_DECL_INIT(bulge, 32);

	mpfr_sub(bulge, x->high, x->low, MPFR_RNDU);
	if (mpfr_cmp_ui(bulge, 2) > 0 ||
	    (mpfr_regular_p(x->low) && mpfr_get_exp(x->low) > real_precision(x))) {
		mpfr_set_si(x->low, -1, MPFR_RNDD);
		mpfr_set_si(x->high, 1, MPFR_RNDU);
		x->exact = false;
		return;
	}
	/* With a curvature of at most 1, the wave leaves its chord by at most width^2/8. */
	mpfr_sqr(bulge, bulge, MPFR_RNDU);
	mpfr_div_2ui(bulge, bulge, 3, MPFR_RNDU);
	real_map(x, function);
	mpfr_sub(x->low, x->low, bulge, MPFR_RNDD);
	mpfr_add(x->high, x->high, bulge, MPFR_RNDU);
	if (mpfr_cmp_si(x->low, -1) < 0)
		mpfr_set_si(x->low, -1, MPFR_RNDD);
	if (mpfr_cmp_si(x->high, 1) > 0)
		mpfr_set_si(x->high, 1, MPFR_RNDU);
	settle(x);
}
