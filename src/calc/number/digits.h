/* Numbers as text, with no digit that is not right. */
#pragma once

#include "calc/number/real.h"

#define DIGITS_SHOWN 15
#define DIGITS_SURE_BITS 80 /* how sharp an interval must be for them */

void digits_append(GString *out, mpz_srcptr integer);

/* The whole decimal expansion; NULL when it never ends or takes more than about `limit` bytes. */
char *digits_exact(mpq_srcptr ratio, gsize limit);

/* Rounded to `count` significant digits, without trailing zeros. */
char *digits_rounded(mpfr_srcptr number, int count);
char *digits_of_double(double number, int count);

typedef struct {
	gsize limit;	/* bytes; a longer number is rounded, never cut */
	bool fractions; /* 1/3 leads, and its decimals follow */
} DigitLayout;

/*
 * Appends a result of evaluate(): a line with the value alone and, unless that is all there is to
 * say, a line with its other form or with how exact it is.
 */
void digits_describe(GString *out, const Real *value, DigitLayout layout);
