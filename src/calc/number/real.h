/*
 * A real number that is never wrong: an interval that is sure to hold it and, as long as that is
 * possible and affordable, its exact value as a fraction. A bound may be infinite.
 *
 * Operations work in place, at the precision that their first operand was initialised with.
 */
#pragma once

#include <glib.h>
#include <mpfr.h>
#include <stdbool.h>

/* About 630,000 digits. Larger numbers live on as intervals. */
#define REAL_EXACT_BITS (1L << 21)

typedef struct {
	mpfr_t low, high;
	bool exact;
	mpq_t ratio; /* when exact */
} Real;

typedef enum {
	FAULT_NONE,
	FAULT_UNSURE, /* the interval straddles a pole, a step or the edge of a domain */
	FAULT_ZERO_DIVISION,
	FAULT_DOMAIN,
	FAULT_NOT_WHOLE,
	FAULT_TOO_LARGE,
	FAULT_SYMBOL,
	FAULT_STOPPED,
} RealFault;

typedef int (*MpfrFunction)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

/* GMP's and MPFR's own types, for g_auto(). Initialise them before any return. */
typedef __mpz_struct Integer;
typedef __mpq_struct Ratio;
typedef __mpfr_struct Float;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Integer, mpz_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ratio, mpq_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Float, mpfr_clear)

/* Each is zero, and the caller's to clear: `g_auto(Ratio) sum = ratio_new();`. */
Integer integer_new(void);
Ratio ratio_new(void);
Real real_new(mpfr_prec_t precision);

void real_clear(Real *x);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Real, real_clear)

bool ratio_is_whole(mpq_srcptr ratio);
gsize ratio_bits(mpq_srcptr ratio);

mpfr_prec_t real_precision(const Real *x);
void real_set(Real *x, const Real *from);
void real_set_ratio(Real *x, mpq_srcptr ratio);
void real_set_integer(Real *x, mpz_srcptr integer);
void real_set_long(Real *x, long number);
void real_set_double(Real *x, double number); /* a finite one */
void real_set_pi(Real *x);

bool real_is_whole(const Real *x);
bool real_may_be_zero(const Real *x);

/* Whether the bounds agree in about their first `bits` bits. */
bool real_is_sharp(const Real *x, long bits);

void real_add(Real *x, const Real *y);
void real_multiply(Real *x, const Real *y);
void real_negate(Real *x);
void real_abs(Real *x);
RealFault real_invert(Real *x);

/* An odd root of a negative number is the real one, and 0^0 is 1. */
RealFault real_power(Real *x, const Real *y);

/* Applies a function that only rises or only falls over `x`. */
void real_map(Real *x, MpfrFunction function);

/* Applies sine or cosine. */
void real_wave(Real *x, MpfrFunction function);
