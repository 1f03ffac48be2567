#include "calc/number/special.h"

#include <math.h>

static RealFault divide(Real *x, Real *divisor)
{
	RealFault fault = real_invert(divisor);

	if (!fault)
		real_multiply(x, divisor);
	return fault;
}

static Real copy_of(const Real *x)
{
	Real copy = real_new(real_precision(x));

	real_set(&copy, x);
	return copy;
}

static void add_long(Real *x, long number)
{
	g_auto(Real) term = real_new(real_precision(x));

	real_set_long(&term, number);
	real_add(x, &term);
}

RealFault special_sin(Real *args, guint count)
{
	real_wave(args, mpfr_sin);
	return FAULT_NONE;
}

RealFault special_cos(Real *args, guint count)
{
	real_wave(args, mpfr_cos);
	return FAULT_NONE;
}

RealFault special_tan(Real *args, guint count)
{
	g_auto(Real) cosine = copy_of(args);

	real_wave(args, mpfr_sin);
	real_wave(&cosine, mpfr_cos);
	return divide(args, &cosine);
}

RealFault special_cosh(Real *args, guint count)
{
	real_abs(args);
	real_map(args, mpfr_cosh);
	return FAULT_NONE;
}

RealFault special_atan2(Real *args, guint count)
{
	Real *y = &args[0], *x = &args[1];
	g_auto(Real) turn = real_new(real_precision(y));
	bool steep = real_may_be_zero(x), left = mpfr_sgn(x->high) < 0;

	if (real_may_be_zero(y) && (steep || (left && !y->exact)))
		return x->exact && y->exact ? FAULT_DOMAIN : FAULT_UNSURE;
	if (steep || left)
		real_set_pi(&turn);
	if (mpfr_sgn(y->high) < 0)
		real_negate(&turn);
	if (steep) {
		mpfr_div_2ui(turn.low, turn.low, 1, MPFR_RNDD);
		mpfr_div_2ui(turn.high, turn.high, 1, MPFR_RNDU);
		real_invert(y);
		real_negate(x);
	} else {
		real_invert(x);
	}
	real_multiply(y, x);
	real_map(y, mpfr_atan);
	real_add(y, &turn);
	return FAULT_NONE;
}

/* Makes `logarithm` exact where it is a number of twelfths, as log(1000, 10) and log(2, 8) are. */
static void sharpen_log(Real *logarithm, const Real *x, Real *base)
{
	g_auto(Real) guess = real_new(real_precision(x));
	double twelfths = 12 * mpfr_get_d(logarithm->low, MPFR_RNDN);

	if (!x->exact || !base->exact || fabs(twelfths) > 1e8 ||
	    fabs(twelfths - round(twelfths)) > 1e-6)
		return;
	mpq_set_si(guess.ratio, lround(twelfths), 12);
	mpq_canonicalize(guess.ratio);
	real_set_ratio(&guess, guess.ratio);
	if (!real_power(base, &guess) && base->exact && mpq_equal(base->ratio, x->ratio))
		real_set(logarithm, &guess);
}

RealFault special_log(Real *args, guint count)
{
	g_auto(Real) x = copy_of(&args[0]);
	g_auto(Real) base = copy_of(&args[1]);
	RealFault fault;

	for (guint i = 0; i < 2; i++) {
		if (mpfr_sgn(args[i].low) <= 0)
			return mpfr_sgn(args[i].high) <= 0 ? FAULT_DOMAIN : FAULT_UNSURE;
		real_map(&args[i], mpfr_log);
	}
	fault = divide(&args[0], &args[1]);
	if (!fault)
		sharpen_log(args, &x, &base);
	return fault;
}

RealFault special_abs(Real *args, guint count)
{
	real_abs(args);
	return FAULT_NONE;
}

RealFault special_sign(Real *args, guint count)
{
	if (!args->exact && real_may_be_zero(args))
		return FAULT_UNSURE;
	real_set_long(args, CLAMP(mpfr_sgn(args->low), -1, 1));
	return FAULT_NONE;
}

RealFault special_max(Real *args, guint count)
{
	for (const Real *other = args + 1; other < args + count; other++) {
		if (args->exact && other->exact) {
			if (mpq_cmp(other->ratio, args->ratio) > 0)
				real_set(args, other);
		} else if (mpfr_greaterequal_p(other->low, args->high)) {
			real_set(args, other);
		} else if (mpfr_greater_p(other->high, args->low)) {
			mpfr_max(args->low, args->low, other->low, MPFR_RNDD);
			mpfr_max(args->high, args->high, other->high, MPFR_RNDU);
			args->exact = false;
		}
	}
	return FAULT_NONE;
}

RealFault special_min(Real *args, guint count)
{
	for (guint i = 0; i < count; i++)
		real_negate(&args[i]);
	special_max(args, count);
	real_negate(args);
	return FAULT_NONE;
}

RealFault special_floor(Real *args, guint count)
{
	if (args->exact) {
		mpz_fdiv_q(mpq_numref(args->ratio), mpq_numref(args->ratio),
			   mpq_denref(args->ratio));
		real_set_integer(args, mpq_numref(args->ratio));
		return FAULT_NONE;
	}
	real_map(args, mpfr_rint_floor);
	return args->exact ? FAULT_NONE : FAULT_UNSURE;
}

RealFault special_ceil(Real *args, guint count)
{
	RealFault fault;

	real_negate(args);
	fault = special_floor(args, 1);
	real_negate(args);
	return fault;
}

RealFault special_trunc(Real *args, guint count)
{
	bool negative = mpfr_sgn(args->low) < 0;
	RealFault fault;

	real_abs(args);
	fault = special_floor(args, 1);
	if (negative)
		real_negate(args);
	return fault;
}

/* Halves go away from zero, as in commerce. */
RealFault special_round(Real *args, guint count)
{
	g_auto(Real) scale = real_new(real_precision(args));
	g_auto(Real) half = real_new(real_precision(args));
	RealFault fault;

	if (count > 1 && !real_is_whole(&args[1]))
		return FAULT_NOT_WHOLE;
	real_set_long(&scale, count > 1 ? 10 : 1);
	if (count > 1)
		real_power(&scale, &args[1]);
	real_set_long(&half, mpfr_sgn(args->low) < 0 ? -2 : 2);
	real_invert(&half);
	real_multiply(args, &scale);
	real_add(args, &half);
	fault = special_trunc(args, 1);
	return fault ? fault : divide(args, &scale);
}

/* The result has the sign of the divisor. */
RealFault special_mod(Real *args, guint count)
{
	g_auto(Real) times = copy_of(&args[1]);
	RealFault fault = real_invert(&times);

	if (fault)
		return fault;
	real_multiply(&times, args);
	fault = special_floor(&times, 1);
	real_multiply(&times, &args[1]);
	real_negate(&times);
	real_add(args, &times);
	return fault;
}

static bool is_small(const Real *x, gulong limit)
{
	return real_is_whole(x) && mpq_sgn(x->ratio) >= 0 && mpq_cmp_ui(x->ratio, limit, 1) <= 0;
}

/* Applies a function of GMP to a small natural number. */
static RealFault count_up(Real *x, void (*function)(mpz_ptr, gulong), gulong limit)
{
	if (!real_is_whole(x))
		return FAULT_NOT_WHOLE;
	if (!is_small(x, limit))
		return mpq_sgn(x->ratio) < 0 ? FAULT_DOMAIN : FAULT_TOO_LARGE;
	function(mpq_numref(x->ratio), mpz_get_ui(mpq_numref(x->ratio)));
	real_set_integer(x, mpq_numref(x->ratio));
	return FAULT_NONE;
}

RealFault special_gamma(Real *args, guint count)
{
	g_auto(Real) spread = copy_of(args);

	if (real_is_whole(args) && mpq_sgn(args->ratio) <= 0)
		return FAULT_DOMAIN;
	if (is_small(args, 130000)) {
		add_long(args, -1);
		return count_up(args, mpz_fac_ui, 130000);
	}
	/* One call at a higher precision takes seconds, and cannot be cancelled. */
	if (real_precision(args) > 4096 || !real_is_sharp(args, 32))
		return FAULT_UNSURE;
	mpfr_ceil(spread.low, args->low);
	if (mpfr_sgn(args->low) <= 0 && mpfr_lessequal_p(spread.low, args->high))
		return FAULT_UNSURE;
	/* Around a turning point it leaves its end values by far less than the width. */
	mpfr_sub(spread.high, args->high, args->low, MPFR_RNDU);
	if (mpfr_cmp_ui(args->low, 2) > 0)
		mpfr_set_zero(spread.high, 1);
	mpfr_neg(spread.low, spread.high, MPFR_RNDD);
	spread.exact = false;
	add_long(&spread, 1);
	real_map(args, mpfr_gamma);
	real_multiply(args, &spread);
	return FAULT_NONE;
}

RealFault special_factorial(Real *args, guint count)
{
	add_long(args, 1);
	return special_gamma(args, 1);
}

RealFault special_double_factorial(Real *args, guint count)
{
	return count_up(args, mpz_2fac_ui, 200000);
}

RealFault special_fibonacci(Real *args, guint count)
{
	return count_up(args, mpz_fib_ui, 3000000);
}

static bool are_whole(const Real *args, guint count)
{
	for (guint i = 0; i < count; i++) {
		if (!real_is_whole(&args[i]))
			return false;
	}
	return true;
}

RealFault special_binomial(Real *args, guint count)
{
	g_auto(Integer) rest = integer_new();
	mpz_ptr n = mpq_numref(args[0].ratio), k = mpq_numref(args[1].ratio);

	if (!are_whole(args, count))
		return FAULT_NOT_WHOLE;
	mpz_sub(&rest, n, k);
	if (mpz_sgn(n) >= 0 && mpz_cmp(&rest, k) < 0)
		mpz_set(k, &rest);
	if (mpz_cmp_ui(k, 2 * REAL_EXACT_BITS / mpz_sizeinbase(n, 2)) > 0)
		return FAULT_TOO_LARGE;
	if (mpz_sgn(k) < 0)
		mpz_set_ui(n, 0);
	else
		mpz_bin_ui(n, n, mpz_get_ui(k));
	real_set_integer(args, n);
	return FAULT_NONE;
}

static RealFault fold_whole(Real *args, guint count, void (*step)(mpz_ptr, mpz_srcptr, mpz_srcptr))
{
	mpz_ptr result = mpq_numref(args->ratio);

	if (!are_whole(args, count))
		return FAULT_NOT_WHOLE;
	for (guint i = 1; i < count; i++) {
		step(result, result, mpq_numref(args[i].ratio));
		if (mpz_sizeinbase(result, 2) > REAL_EXACT_BITS)
			return FAULT_TOO_LARGE;
	}
	real_set_integer(args, result);
	return FAULT_NONE;
}

RealFault special_gcd(Real *args, guint count)
{
	return fold_whole(args, count, mpz_gcd);
}

RealFault special_lcm(Real *args, guint count)
{
	return fold_whole(args, count, mpz_lcm);
}

RealFault special_powmod(Real *args, guint count)
{
	mpz_ptr base = mpq_numref(args[0].ratio), exponent = mpq_numref(args[1].ratio);
	mpz_ptr modulus = mpq_numref(args[2].ratio);

	if (!are_whole(args, count))
		return FAULT_NOT_WHOLE;
	if (mpz_sizeinbase(exponent, 2) > 16384 || mpz_sizeinbase(modulus, 2) > 16384)
		return FAULT_TOO_LARGE;
	if (mpz_sgn(modulus) <= 0 || (mpz_sgn(exponent) < 0 && !mpz_invert(base, base, modulus)))
		return FAULT_DOMAIN;
	mpz_abs(exponent, exponent);
	mpz_powm(base, base, exponent, modulus);
	real_set_integer(args, base);
	return FAULT_NONE;
}
