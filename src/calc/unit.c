#include "calc/unit.h"

#include <math.h>

#include "base/text.h"
#include "calc/expression/lexer.h"
#include "calc/expression/parse.h"

#define MAX_LENGTH 100
#define MAX_POWER 12
#define MAX_WORDS 3 /* in one name */

typedef struct {
	Calc *calc;
	const char *at;
	bool second;
	Unit *unit;
	guint names;
} Reader;

static GMutex lock;
static ut_system *database; /* read on first use, which takes some milliseconds */

static void read_product(Reader *reader, int power);

GMutexLocker *unit_lock(void)
{
	return g_mutex_locker_new(&lock);
}

void unit_clear(Unit *unit)
{
	if (unit->si)
		ut_free(unit->si);
	g_strfreev(unit->notes);
}

static void scale(Reader *reader, const char *amount, int power)
{
	Calc *calc = reader->calc;
	Expr factor = expr_pair(calc, EXPR_POWER, parse_formula(calc, amount, NULL, NULL),
				expr_integer(calc, power));

	reader->unit->factor = expr_pair(calc, EXPR_PRODUCT, reader->unit->factor, factor);
}

/* Its definition in base units reads "0.001 m3.s-1"; with an origin or a logarithm it is no use. */
static bool take_from_database(Reader *reader, const char *word, int power)
{
	ut_unit *found = ut_parse(database, word, UT_UTF8), *base, *raised;
	char definition[200] = "", *rest = definition;
	double amount = 1;

	if (!found)
		return false;
	ut_format(found, definition, sizeof definition - 1, UT_ASCII | UT_DEFINITION);
	ut_free(found);
	if (!*definition || strpbrk(definition, "@("))
		return false;
	if (g_ascii_isdigit(*definition)) {
		amount = g_ascii_strtod(definition, &rest);
		rest += *rest == ' ';
		g_autofree char *digits = g_strndup(definition, rest - definition);

		scale(reader, digits, power);
	}
	reader->unit->rough |= fabs(remainder(log10(amount), 1)) > 1e-13;
	base = ut_parse(database, rest, UT_ASCII);
	raised = base ? ut_raise(base, power) : NULL;
	found = raised ? ut_multiply(reader->unit->si, raised) : NULL;
	ut_free(base);
	ut_free(raised);
	if (found) {
		ut_free(reader->unit->si);
		reader->unit->si = found;
	}
	if (strstr(rest, "rad"))
		reader->unit->angles += power * (strstr(rest, "rad2") ? 2 : 1);
	return found;
}

static void take_row(Reader *reader, const char *word, UnitMatch match, int power)
{
	const UnitName *row = match.row;
	Reader inner = { reader->calc, row->unit, .unit = reader->unit };

	if (!row->amount) {
		calc_fail(reader->calc, ERR_INVALID, "'%s' may mean %s; write one of these", word,
			  row->note);
		return;
	}
	scale(reader, row->amount, power);
	if (match.prefix)
		scale(reader, match.prefix, power);
	if (row->note)
		strv_add(&reader->unit->notes, row->note);
	if (match.prefix && *match.prefix == '1' && *row->symbols == 'B')
		strv_add(&reader->unit->notes,
			 "kB, MB, GB are powers of 1000; KiB, MiB, GiB of 1024");
	if (g_str_equal(row->unit, "=bit"))
		reader->unit->bits += power;
	else if (*row->unit == '=')
		take_from_database(reader, row->unit + 1, power);
	else
		read_product(&inner, power);
	reader->unit->only = row;
}

static void take_name(Reader *reader, const char *word, int power)
{
	UnitMatch match = unit_names_find(word, reader->second);
	g_autofree char *near = NULL;

	reader->names += power == 1 ? 1 : 2;
	if (ABS(power) > MAX_POWER) {
		calc_fail(reader->calc, ERR_LIMIT, "the power of '%s' is beyond %d", word,
			  MAX_POWER);
	} else if (match.row) {
		take_row(reader, word, match, power);
	} else if (!take_from_database(reader, word, power)) {
		near = unit_names_nearest(word);
		calc_fail(reader->calc, ERR_INVALID, "unknown unit '%s'; %s%s%s", word,
			  near ? "did you mean '"
			       : "use a name or symbol such as km/h, °C, lb or MiB; ",
			  near ? near : "currencies and decibels are not converted",
			  near ? "'?" : "");
	}
}

static const char *skip_word(const char *at)
{
	while (*at && !strchr(" \t*/^().-+,@", *at) && !g_ascii_isdigit(*at))
		at++;
	return at;
}

/* The longest run of words that is one name, as "nautical miles" is; else the first word. */
static char *read_name(Reader *reader)
{
	const char *start = reader->at, *end = skip_word(start);
	g_autoptr(GString) joined = g_string_new_len(start, end - start);
	gsize length = joined->len;

	reader->at = end;
	for (int words = 1; words < MAX_WORDS && *end && strchr(" -.", *end); words++) {
		start = end + strspn(end, " -.");
		end = skip_word(start);
		g_string_append(joined, g_str_has_suffix(joined->str, "°") ? "" : "_");
		g_string_append_len(joined, start, end - start);
		if (end > start && unit_names_find(joined->str, false).row) {
			length = joined->len;
			reader->at = end;
		}
	}
	return g_strndup(joined->str, length);
}

/* Steps over `word` if it comes next, in any case; `whole`: only as a word of its own. */
static bool accept(Reader *reader, const char *word, bool whole)
{
	const char *at = reader->at + strspn(reader->at, " \t_");
	gsize length = strlen(word);

	if (g_ascii_strncasecmp(at, word, length) != 0 || (whole && g_ascii_isalpha(at[length])))
		return false;
	reader->at = at + length + strspn(at + length, " \t_");
	return true;
}

/* m2, m^2, s^(-1), s-1, "metres squared". */
static int read_exponent(Reader *reader)
{
	const char *at = reader->at + (*reader->at == '^');
	bool bracket = at > reader->at && *at == '(';
	char *end;
	gint64 exponent;

	if (!g_ascii_isdigit(at[bracket + (at[bracket] == '-')]))
		return accept(reader, "squared", true) ? 2 : accept(reader, "cubed", true) ? 3 : 1;
	exponent = g_ascii_strtoll(at + bracket, &end, 10);
	reader->at = end + (bracket && *end == ')');
	return (int)CLAMP(exponent, -99, 99);
}

static void read_factor(Reader *reader, int power)
{
	g_autofree char *word = NULL;
	gsize digits = strspn(reader->at, "0123456789");

	if (accept(reader, "(", false)) {
		read_product(reader, power);
		if (*reader->at == ')' && reader->at[1] != '^' && !g_ascii_isdigit(reader->at[1]))
			reader->at++;
		else
			calc_fail(reader->calc, ERR_INVALID,
				  "cannot read the brackets of the unit; write it like kg*m^2/s^2");
		return;
	}
	if (digits && !strchr(".,", reader->at[digits] ? reader->at[digits] : ' ')) {
		word = g_strndup(reader->at, digits);
		reader->at += digits;
		reader->names += 2;
		scale(reader, word, power);
		return;
	}
	if (accept(reader, "square", false) || accept(reader, "quadrat", false) ||
	    accept(reader, "sq.", false) || accept(reader, "sq", true))
		power *= 2;
	else if (accept(reader, "cubic", false) || accept(reader, "kubik", false) ||
		 accept(reader, "cu", true))
		power *= 3;
	word = read_name(reader);
	if (*word)
		take_name(reader, word, power * read_exponent(reader));
	else
		calc_fail(reader->calc, ERR_INVALID,
			  "cannot read the unit at '%s'; write it like "
			  "kg*m^2/s^2",
			  reader->at);
}

/* All that follows a stroke is below it, as in J/kg K and l/100 km. */
static void read_product(Reader *reader, int power)
{
	bool below = false;

	do {
		if (accept(reader, "/", false) || accept(reader, "per", true) ||
		    accept(reader, "pro", true) || accept(reader, "je", true))
			below = true;
		else if (accept(reader, "*", false) && below)
			strv_add(&reader->unit->notes,
				 "all that follows a / is in the denominator");
		reader->at += strspn(reader->at, " \t");
		read_factor(reader, below ? -power : power);
		if (!g_ascii_isdigit(reader->at[*reader->at != 0]))
			reader->at += strspn(reader->at, ".-");
		reader->at += strspn(reader->at, " \t");
	} while (*reader->at && *reader->at != ')' && !reader->calc->error);
}

bool unit_read(Calc *calc, const char *text, bool second, Unit *unit)
{
	g_autofree char *plain = strlen(text) <= MAX_LENGTH ? lexer_normalise(text) : NULL;
	Reader reader = { calc, plain, second, unit };

	if (!plain || !*plain)
		return calc_fail(calc, ERR_INVALID, "a unit must have 1 to %d bytes, such as km/h",
				 MAX_LENGTH);
	if (!database) {
		ut_set_error_message_handler(ut_ignore);
		database = ut_read_xml(NULL);
	}
	if (!database)
		return calc_fail(calc, ERR_IO,
				 "cannot read the unit database; install libudunits2-data");
	unit->si = ut_get_dimensionless_unit_one(database);
	unit->factor = expr_integer(calc, 1);
	read_product(&reader, 1);
	if (*reader.at)
		calc_fail(calc, ERR_INVALID, "the unit '%s' has a stray bracket; remove it", plain);
	if (reader.names != 1)
		unit->only = NULL;
	return !calc->error;
}

/* ut_are_convertible() would not do: it also accepts reciprocals, such as seconds and hertz. */
bool unit_combines(const Unit *a, const Unit *b, int power, int length)
{
	ut_unit *metre = ut_get_unit_by_symbol(database, "m"), *metres = ut_raise(metre, length);
	ut_unit *both = (power > 0 ? ut_multiply : ut_divide)(a->si, b->si);
	ut_unit *rest = both ? ut_divide(both, metres) : NULL;
	bool combines = rest && ut_is_dimensionless(rest) && a->bits + power * b->bits == 0;

	ut_free(metre);
	ut_free(metres);
	ut_free(both);
	ut_free(rest);
	return combines;
}
