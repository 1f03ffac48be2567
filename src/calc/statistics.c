#include "calc/statistics.h"

#include "base/text.h"
#include "calc/expression/evaluate.h"
#include "calc/expression/lexer.h"
#include "calc/expression/parse.h"
#include "calc/number/digits.h"

#define MAX_COUNT 1000000
#define MAX_VALUE_BITS 8192
#define MAX_TOTAL_BITS (1L << 30)
#define MAX_MODES 5
#define MAX_EXACT_DIGITS 40

/* The values as whole multiples of 1/denominator, which makes sorting and summing cheap. */
typedef struct {
	Integer *values;
	gsize count;
	Integer denominator;
} Sample;

static void sample_clear(Sample *sample)
{
	for (gsize i = 0; i < sample->count; i++)
		mpz_clear(&sample->values[i]);
	g_free(sample->values);
	mpz_clear(&sample->denominator);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

/* Semicolons separate if there are any, else white space does, else commas. */
static GStrv split_list(const char *text)
{
	g_autofree char *plain = lexer_normalise(text);
	const char *separators = strchr(plain, ';') ? ";\t" : " \t";
	GStrv items;
	gsize kept = 0;

	g_strstrip(g_strdelimit(plain, "[]{}", ' '));
	items = g_strsplit_set(plain, strpbrk(plain, separators) ? separators : ",", -1);
	for (gsize i = 0; items[i]; i++) {
		char *item = g_strstrip(items[i]);

		if (g_str_has_suffix(item, ","))
			item[strlen(item) - 1] = '\0';
		if (*item)
			items[kept++] = item;
		else
			g_free(item);
	}
	items[kept] = NULL;
	return items;
}

/* The result need not be in lowest terms. */
static bool read_value(Calc *calc, const char *text, Habits *habits, mpq_ptr ratio)
{
	gint64 digits;
	int places;

	/* With three places it may be a German 1.234, which is for the parser to judge. */
	if (numeral_read_plain(text, &digits, &places) && places < 20 &&
	    (places != 3 || (*habits->doubtful && !habits->decimal_comma))) {
		mpz_set_si(mpq_numref(ratio), digits);
		mpz_ui_pow_ui(mpq_denref(ratio), 10, places);
		return true;
	}
	g_autoptr(Calc) own = calc_new_part(calc); /* so that a million trees do not pile up */
	g_auto(Real) value = real_new(FIRST_PRECISION);

	if (evaluate(own, parse_constant(own, text, habits), &value) &&
	    (!value.exact || ratio_bits(value.ratio) > MAX_VALUE_BITS))
		calc_fail(own, ERR_INVALID, "it is irrational or too long; give it rounded");
	strv_foreach(note, own->notes)
		calc_note(calc, "%s", *note);
	mpq_set(ratio, value.ratio);
	return !own->error || calc_fail(calc, own->error->code, "%s", own->error->message);
}

/* Makes the common denominator a multiple of `denominator`. */
static bool widen(Calc *calc, Sample *sample, mpz_srcptr denominator, gsize count)
{
	g_auto(Integer) factor = integer_new();
	gsize bits;

	mpz_gcd(&factor, &sample->denominator, denominator);
	mpz_divexact(&factor, denominator, &factor);
	mpz_mul(&sample->denominator, &sample->denominator, &factor);
	bits = mpz_sizeinbase(&sample->denominator, 2);
	if (bits > MAX_VALUE_BITS || bits > MAX_TOTAL_BITS / count)
		return calc_fail(calc, ERR_LIMIT, "the values have too many digits; round them");
	for (gsize i = 0; i < sample->count; i++)
		mpz_mul(&sample->values[i], &sample->values[i], &factor);
	return true;
}

static bool read_sample(Calc *calc, const char *const *items, gsize count, Sample *sample)
{
	g_auto(Ratio) ratio = ratio_new();
	Habits habits = { 0 };
	gsize bits = 0;

	if (count == 0 || count > MAX_COUNT) {
		calc_fail(calc, count ? ERR_LIMIT : ERR_INVALID,
			  "there are %zu values; give 1 to %d, such as [1, 2.5, 4]", count,
			  MAX_COUNT);
		return false;
	}
	sample->values = g_new(Integer, count);
	mpz_set_ui(&sample->denominator, 1);
	for (gsize i = 0; i < count && calc_proceed(calc); i++) {
		mpz_ptr value = &sample->values[i];

		if (!read_value(calc, items[i], &habits, &ratio)) {
			g_prefix_error(&calc->error, "value %zu: ", i + 1);
			return false;
		}
		if (!mpz_divisible_p(&sample->denominator, mpq_denref(&ratio)) &&
		    !widen(calc, sample, mpq_denref(&ratio), count))
			return false;
		mpz_divexact(mpq_denref(&ratio), &sample->denominator, mpq_denref(&ratio));
		mpz_init(value);
		mpz_mul(value, mpq_numref(&ratio), mpq_denref(&ratio));
		sample->count++;
		if ((bits += mpz_size(value) * GMP_NUMB_BITS) > MAX_TOTAL_BITS)
			calc_fail(calc, ERR_LIMIT, "the values have too many digits; round them");
	}
	return !calc->error;
}

/* Appends scaled/divisor, or its square root; true if it was rounded. */
static bool append_value(GString *out, mpz_srcptr scaled, mpz_srcptr divisor, bool root)
{
	g_auto(Real) value = real_new(FIRST_PRECISION);
	g_auto(Real) half = real_new(FIRST_PRECISION);
	g_autofree char *text = NULL;
	bool rounded;

	mpq_set_num(value.ratio, scaled);
	mpq_set_den(value.ratio, divisor);
	mpq_canonicalize(value.ratio);
	real_set_ratio(&value, value.ratio);
	if (root) {
		real_set_long(&half, 2);
		real_invert(&half);
		real_power(&value, &half);
	}
	text = value.exact ? digits_exact(value.ratio, MAX_EXACT_DIGITS) : NULL;
	rounded = !text;
	if (rounded)
		text = digits_rounded(value.low, DIGITS_SHOWN);
	g_string_append(out, text);
	return rounded;
}

static void append_line(GString *out, const char *name, mpz_srcptr scaled, mpz_srcptr divisor,
			bool root)
{
	g_string_append_printf(out, "\n%s: ", name);
	if (append_value(out, scaled, divisor, root))
		g_string_append(out, " (rounded)");
}

static gsize run_length(const Sample *sample, gsize start)
{
	gsize end = start + 1;

	while (end < sample->count && mpz_cmp(&sample->values[end], &sample->values[start]) == 0)
		end++;
	return end - start;
}

static void append_modes(GString *out, const Sample *sample)
{
	gsize most = 0, modes = 0;
	bool rounded = false;

	for (gsize i = 0, run; i < sample->count; i += run) {
		run = run_length(sample, i);
		most = MAX(most, run);
	}
	if (most == 1 && sample->count > 1) {
		g_string_append(out, "\nmode: none (no value repeats)");
		return;
	}
	for (gsize i = 0, run; i < sample->count; i += run) {
		run = run_length(sample, i);
		if (run == most && modes++ < MAX_MODES)
			rounded |= append_value(g_string_append(out, modes > 1 ? ", " : "\nmode: "),
						&sample->values[i], &sample->denominator, false);
	}
	if (modes > MAX_MODES)
		g_string_append_printf(out, " and %zu more", modes - MAX_MODES);
	g_string_append_printf(out, " (%s%zu time%s%s)", rounded ? "rounded; " : "", most,
			       text_plural((gint64)most), modes > 1 ? " each" : "");
}

/* Four times a quartile, interpolated as in NumPy, R and Excel's QUARTILE.INC. */
static Integer quartile(const Sample *sample, gsize which)
{
	gsize position = (sample->count - 1) * which, part = position % 4;
	Integer result = integer_new();

	mpz_mul_ui(&result, &sample->values[position / 4], 4 - part);
	if (part)
		mpz_addmul_ui(&result, &sample->values[position / 4 + 1], part);
	return result;
}

static void append_ranks(GString *out, const Sample *sample)
{
	g_auto(Integer) lower = quartile(sample, 1);
	g_auto(Integer) median = quartile(sample, 2);
	g_auto(Integer) upper = quartile(sample, 3);
	g_auto(Integer) divisor = integer_new();
	g_auto(Integer) span = integer_new();
	mpz_srcptr min = sample->values, max = min + sample->count - 1;

	mpz_mul_ui(&divisor, &sample->denominator, 4);
	append_line(out, "median", &median, &divisor, false);
	append_modes(out, sample);
	append_line(out, "min", min, &sample->denominator, false);
	append_line(out, "max", max, &sample->denominator, false);
	mpz_sub(&span, max, min);
	append_line(out, "range", &span, &sample->denominator, false);
	append_line(out, "q1", &lower, &divisor, false);
	append_line(out, "q3", &upper, &divisor, false);
	mpz_sub(&span, &upper, &lower);
	append_line(out, "iqr", &span, &divisor, false);
}

static void append_spread(GString *out, const Sample *sample, mpz_srcptr sum)
{
	g_auto(Integer) spread = integer_new();
	g_auto(Integer) divisor = integer_new();

	/* The textbook's n * sum(x^2) - sum(x)^2, which is safe only because nothing is rounded. */
	for (gsize i = 0; i < sample->count; i++)
		mpz_addmul(&spread, &sample->values[i], &sample->values[i]);
	mpz_mul_ui(&spread, &spread, sample->count);
	mpz_submul(&spread, sum, sum);
	for (int whole = 0; whole < 2; whole++) {
		mpz_mul(&divisor, &sample->denominator, &sample->denominator);
		mpz_mul_ui(&divisor, &divisor, sample->count * (sample->count - 1 + whole));
		if (mpz_sgn(&divisor) == 0) {
			g_string_append(out, "\nsample variance: undefined for one value");
			continue;
		}
		append_line(out, whole ? "population variance" : "sample variance", &spread,
			    &divisor, false);
		append_line(out,
			    whole ? "population standard deviation" : "sample standard deviation",
			    &spread, &divisor, true);
	}
}

static int compare_values(const void *a, const void *b)
{
	return mpz_cmp(a, b);
}

void statistics_describe(Calc *calc, const char *const *items, gsize count, GString *out)
{
	g_auto(GStrv) split = count == 1 ? split_list(items[0]) : NULL;
	g_auto(Sample) sample = { .denominator = integer_new() };
	g_auto(Integer) sum = integer_new();
	g_auto(Integer) divisor = integer_new();

	if (!read_sample(calc, split ? (Strings)split : items, split ? g_strv_length(split) : count,
			 &sample))
		return;
	for (gsize i = 0; i < sample.count; i++)
		mpz_add(&sum, &sum, &sample.values[i]);
	qsort(sample.values, sample.count, sizeof *sample.values, compare_values);
	g_string_append_printf(out, "count: %zu", sample.count);
	append_line(out, "sum", &sum, &sample.denominator, false);
	mpz_mul_ui(&divisor, &sample.denominator, sample.count);
	append_line(out, "mean", &sum, &divisor, false);
	append_ranks(out, &sample);
	append_spread(out, &sample, &sum);
	calc_note(calc, "quartiles are interpolated, as in NumPy and Excel's QUARTILE.INC");
}
