#include "calc/expression/numeral.h"

#define DIGITS "0123456789"
#define MAX_FOLDED_EXPONENT 400

bool numeral_starts(const char *text)
{
	return g_ascii_isdigit(text[*text == '.']);
}

bool numeral_read_plain(const char *text, gint64 *digits, int *places)
{
	const char *start = text + (*text == '-'), *point = NULL, *at;

	*digits = 0;
	for (at = start; *at; at++) {
		if (*at == '.' && !point && at > start)
			point = at;
		else if (g_ascii_isdigit(*at) && *digits < G_MAXINT64 / 10)
			*digits = *digits * 10 + (*at - '0');
		else
			return false;
	}
	*digits *= *text == '-' ? -1 : 1;
	*places = point ? (int)(at - point - 1) : 0;
	return at > start;
}

static Expr read_radix(Calc *calc, const char **text)
{
	static const struct {
		char mark;
		int radix;
		const char *digits;
	} radixes[] = { { 'x', 16, DIGITS "abcdefABCDEF" },
			{ 'o', 8, "01234567" },
			{ 'b', 2, "01" } };
	const char *at = *text;

	for (guint i = 0; at[0] == '0' && i < G_N_ELEMENTS(radixes); i++) {
		gsize length = at[1] == radixes[i].mark ? strspn(at + 2, radixes[i].digits) : 0;

		if (length) {
			g_autofree char *digits = g_strndup(at + 2, length);
			g_auto(Ratio) number = ratio_new();

			mpq_set_str(&number, digits, radixes[i].radix);
			*text += 2 + length;
			return expr_number(calc, &number);
		}
	}
	return NULL;
}

/* The digits and the marks between them; marks that can only group become '_'. */
static char *scan(const char **text, bool commas)
{
	GString *shape = g_string_new(NULL);
	const char *at = *text;

	for (;; at++) {
		bool groups = *at && strchr(" '_", *at) && strspn(at + 1, DIGITS) == 3;
		bool marks = (*at == '.' || (*at == ',' && commas)) && g_ascii_isdigit(at[1]);

		if (!g_ascii_isdigit(*at) && !groups && !marks)
			break;
		g_string_append_c(shape, groups ? '_' : *at);
	}
	*text = at + (*at == '.' && at[1] != '.' && !strpbrk(shape->str, ".,"));
	return g_string_free(shape, FALSE);
}

/* Whether the first `length` bytes are digits, in threes if they are grouped at all. */
static bool is_grouped(const char *shape, gsize length)
{
	gsize lead = strspn(shape, DIGITS);

	if (lead >= length)
		return true;
	if (lead < 1 || lead > 3 || shape[0] == '0')
		return false;
	for (gsize i = lead; i < length; i += 4) {
		if (shape[i] != shape[lead] || strspn(shape + i + 1, DIGITS) != 3)
			return false;
	}
	return true;
}

/* The last mark, unless it is one of several that group; else the end. */
static const char *find_point(const char *shape)
{
	const char *end = shape + strlen(shape), *last = end;

	while (last > shape && g_ascii_isdigit(last[-1]))
		last--;
	if (last-- == shape || *last == '_' || strchr(shape, *last) != last)
		return end;
	return last;
}

/* One note says it for all the numbers of an input. */
static void doubt(Calc *calc, const char *shape, const char *digits, Habits *habits)
{
	if (!*habits->doubtful)
		calc_note(calc, "read the point in %s as a decimal point; for thousands, write %s",
			  shape, digits);
	g_strlcpy(habits->doubtful, shape, sizeof habits->doubtful);
}

static void check_reading(Calc *calc, const char *shape, const char *point, const char *digits,
			  Habits *habits)
{
	int whole = (int)(strlen(digits) - (*point ? strlen(point + 1) : 0));
	bool could_group = *point && is_grouped(shape, strlen(shape));
	const char *mark = strpbrk(shape, ".,");

	if (!is_grouped(shape, point - shape))
		calc_fail(calc, ERR_INVALID,
			  "cannot read the number '%.40s'; write it like 1234.5, and put an "
			  "operator between numbers",
			  shape);
	else if (could_group && *point == ',')
		calc_fail(calc, ERR_INVALID, "'%s' may mean %s or %.*s.%s; write one of these",
			  shape, digits, whole, digits, point + 1);
	else if (could_group)
		doubt(calc, shape, digits, habits);
	else if (*point == ',' && !habits->decimal_comma)
		calc_note(calc, "read %.40s as %.*s.%.40s", shape, MIN(whole, 40), digits,
			  point + 1);
	else if (strchr(shape, '_'))
		calc_note(calc, "digits in groups of three are read as one number");
	habits->decimal_comma |= *point == ',' || (mark && mark != point && *mark == '.');
	if (habits->decimal_comma && *habits->doubtful)
		calc_fail(calc, ERR_INVALID,
			  "beside numbers in German style, the point in '%s' may mark thousands or "
			  "decimals; write all numbers like 1234.5",
			  habits->doubtful);
}

static long read_exponent(Calc *calc, const char **text)
{
	const char *at = *text;
	char *end;
	gint64 exponent;

	if (g_ascii_tolower(*at) != 'e' || !g_ascii_isdigit(at[1 + (at[1] == '-' || at[1] == '+')]))
		return 0;
	exponent = g_ascii_strtoll(at + 1, &end, 10);
	*text = end;
	if (exponent > G_MAXINT / 2 || exponent < G_MININT / 2)
		return calc_fail(calc, ERR_LIMIT, "the exponent in '%.30s' is too large", at);
	return exponent;
}

static Expr scale(Calc *calc, const char *digits, long exponent)
{
	g_auto(Ratio) number = ratio_new();

	mpq_set_str(&number, digits, 10);
	if (ABS(exponent) > MAX_FOLDED_EXPONENT)
		return expr_pair(calc, EXPR_PRODUCT, expr_number(calc, &number),
				 expr_pair(calc, EXPR_POWER, expr_integer(calc, 10),
					   expr_integer(calc, exponent)));
	mpz_ui_pow_ui(mpq_denref(&number), 10, ABS(exponent));
	if (exponent > 0) {
		mpz_mul(mpq_numref(&number), mpq_numref(&number), mpq_denref(&number));
		mpz_set_ui(mpq_denref(&number), 1);
	}
	mpq_canonicalize(&number);
	return expr_number(calc, &number);
}

Expr numeral_read(Calc *calc, const char **text, bool commas, Habits *habits)
{
	Expr radix = read_radix(calc, text);
	g_autofree char *shape = NULL;
	g_autofree char *digits = NULL;
	const char *point;
	long places;

	if (radix)
		return radix;
	shape = scan(text, commas);
	digits = g_malloc0(strlen(shape) + 1);
	for (gsize from = 0, to = 0; shape[from]; from++) {
		if (g_ascii_isdigit(shape[from]))
			digits[to++] = shape[from];
	}
	point = find_point(shape);
	check_reading(calc, shape, point, digits, habits);
	places = (*point ? (long)strlen(point + 1) : 0) - read_exponent(calc, text);
	calc->saw_decimals |= places > 0;
	return scale(calc, digits, -places);
}
