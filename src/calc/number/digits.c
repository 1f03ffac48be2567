#include "calc/number/digits.h"

#define MAX_LEADING_FORM 50 /* bytes of a fraction or decimal that is still easy to take in */
#define MAX_SECOND_FORM 1100

void digits_append(GString *out, mpz_srcptr integer)
{
	gsize start = out->len;

	g_string_set_size(out, start + mpz_sizeinbase(integer, 10) + 1);
	g_string_truncate(out, start + strlen(mpz_get_str(out->str + start, 10, integer)));
}

/* Puts a point `places` digits from the end of `digits`, with zeros as needed, and the sign. */
static char *place_point(GString *digits, long places, bool negative)
{
	for (; places < 0; places++)
		g_string_append_c(digits, '0');
	if ((long)digits->len <= places) {
		g_autofree char *zeros = g_strnfill(places + 1 - digits->len, '0');

		g_string_prepend(digits, zeros);
	}
	if (places)
		g_string_insert_c(digits, (gssize)digits->len - places, '.');
	return g_string_free(g_string_prepend(digits, negative ? "-" : ""), FALSE);
}

char *digits_exact(mpq_srcptr ratio, gsize limit)
{
	g_auto(Integer) rest = integer_new();
	g_auto(Integer) scaled = integer_new();
	gulong twos = mpz_scan1(mpq_denref(ratio), 0), places;
	GString *digits;

	mpz_set_ui(&scaled, 5);
	mpz_tdiv_q_2exp(&rest, mpq_denref(ratio), twos);
	places = mpz_remove(&rest, &rest, &scaled);
	places = MAX(places, twos);
	if (mpz_cmp_ui(&rest, 1) != 0 || places > limit)
		return NULL;
	mpz_ui_pow_ui(&scaled, 10, places);
	mpz_divexact(&scaled, &scaled, mpq_denref(ratio));
	mpz_mul(&scaled, &scaled, mpq_numref(ratio));
	if (mpz_sizeinbase(&scaled, 10) > limit)
		return NULL;
	mpz_abs(&scaled, &scaled);
	digits = g_string_new(NULL);
	digits_append(digits, &scaled);
	return place_point(digits, (long)places, mpq_sgn(ratio) < 0);
}

char *digits_rounded(mpfr_srcptr number, int count)
{
	char buffer[DIGITS_SHOWN + 8];
	bool negative = mpfr_sgn(number) < 0;
	mpfr_exp_t exponent;
	GString *digits;

	if (mpfr_zero_p(number))
		return g_strdup("0");
	mpfr_get_str(buffer, &exponent, 10, CLAMP(count, 1, DIGITS_SHOWN), number, MPFR_RNDN);
	digits = g_string_new(buffer + negative);
	while (digits->str[digits->len - 1] == '0')
		g_string_truncate(digits, digits->len - 1);
	/* Zeros that only fill up to the point would pass for digits. */
	if (exponent > -6 && exponent <= count)
		return place_point(digits, (long)digits->len - exponent, negative);
	if (digits->len > 1)
		g_string_insert_c(digits, 1, '.');
	g_string_append_printf(digits, "e%+ld", (long)exponent - 1);
	return place_point(digits, 0, negative);
}

char *digits_of_double(double number, int count)
{
	MPFR_DECL_INIT(exact, DBL_MANT_DIG);

	mpfr_set_d(exact, number, MPFR_RNDN);
	return digits_rounded(exact, count);
}

static char *as_fraction(mpq_srcptr ratio, gsize limit)
{
	gsize size = mpz_sizeinbase(mpq_numref(ratio), 10) + mpz_sizeinbase(mpq_denref(ratio), 10);

	if (ratio_is_whole(ratio) || size > limit)
		return NULL;
	return mpq_get_str(g_malloc(size + 3), 10, ratio);
}

static void describe_long_integer(GString *out, mpz_srcptr integer)
{
	g_auto(Integer) power = integer_new();
	gsize count = mpz_sizeinbase(integer, 10);

	mpz_ui_pow_ui(&power, 10, count - 1);
	count -= mpz_cmpabs(integer, &power) < 0;
	g_string_append_printf(out,
			       "; the exact integer has %zu digits, too many to show, and ends "
			       "in %09lu",
			       count, mpz_tdiv_ui(integer, 1000000000));
}

static void describe_exact(GString *out, const Real *value, const char *rounded, DigitLayout layout)
{
	bool whole = real_is_whole(value);
	gsize second_limit = MIN(layout.limit, MAX_SECOND_FORM);
	g_autofree char *decimal = digits_exact(value->ratio, whole ? layout.limit : second_limit);
	g_autofree char *fraction = as_fraction(value->ratio, second_limit);
	bool leads = layout.fractions && fraction && strlen(fraction) <= MAX_LEADING_FORM;

	if (decimal && (whole || strlen(decimal) <= MAX_LEADING_FORM)) {
		g_string_append(out, decimal);
		if (leads)
			g_string_append_printf(out, "\nas a fraction: %s", fraction);
	} else if (leads) {
		g_string_append_printf(out, "%s\napproximately %s", fraction, rounded);
	} else {
		g_string_append_printf(out, "%s\nrounded to %d digits", rounded, DIGITS_SHOWN);
		if (whole)
			describe_long_integer(out, mpq_numref(value->ratio));
		else if (decimal || fraction)
			g_string_append_printf(out, "; exactly %s", decimal ? decimal : fraction);
	}
}

void digits_describe(GString *out, const Real *value, DigitLayout layout)
{
	g_autofree char *rounded = digits_rounded(value->low, DIGITS_SHOWN);

	if (value->exact) {
		describe_exact(out, value, rounded, layout);
	} else if (real_may_be_zero(value)) {
		mpfr_srcptr far =
			mpfr_cmpabs(value->low, value->high) > 0 ? value->low : value->high;

		g_string_append_printf(out, "0\napproximate: zero, or nearer to it than 1e%ld",
				       (long)((double)mpfr_get_exp(far) * G_LOG_2_BASE_10));
	} else {
		g_string_append_printf(out, "%s\napproximate, to %d digits", rounded, DIGITS_SHOWN);
	}
}
