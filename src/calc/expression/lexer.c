#include "calc/expression/lexer.h"

#include "base/text.h"
#include "calc/expression/functions.h"

#define MAX_NAME 24

typedef struct {
	const char *from, *to;
} Spelling;

/* clang-format off */
static const Spelling spellings[] = {
	{ "×", "*" }, { "·", "*" }, { "⋅", "*" }, { "∙", "*" }, { "∗", "*" }, { "÷", "/" },
	{ "∕", "/" }, { "⁄", "/" }, { "−", "-" }, { "–", "-" }, { "’", "'" }, { "**", "^" },
	{ "π", " pi " }, { "√", " sqrt " }, { "∛", " cbrt " }, { "∞", "inf" }, { "º", "°" },
	{ "½", "(1/2)" }, { "¼", "(1/4)" }, { "¾", "(3/4)" }, { "⅓", "(1/3)" }, { "⅔", "(2/3)" },
	{ "\\left", "" }, { "\\right", "" }, { "\\cdot", "*" }, { "\\times", "*" }, { "\\div", "/" },
	{ "\\%", "%" }, { "\\,", " " }, { "{,}", "," }, { "\\", " " }, { "$", "" }, { "`", "" },
	{ "\ufeff", "" }, { "\u200b", "" },
	{ "math.", "" }, { "Math.", "" }, { "numpy.", "" }, { "np.", "" }, { "sympy.", "" },
	{ 0 }
};

static const struct {
	const char *text;
	int kind;
} operators[] = {
	{ "//", TOKEN_FLOOR_DIVISION }, { "!!", TOKEN_DOUBLE_FACTORIAL }, { "°", TOKEN_DEGREES },
	{ "deg", TOKEN_DEGREES }, { "degree", TOKEN_DEGREES }, { "degrees", TOKEN_DEGREES },
	{ "grad", TOKEN_DEGREES }, { "mod", TOKEN_MOD }, { "modulo", TOKEN_MOD }, { "of", '*' },
	{ "von", '*' }, { "times", '*' }, { "mal", '*' }, { "durch", '/' }, { "plus", '+' },
	{ "minus", '-' }, { "hoch", '^' }, { "percent", '%' }, { "prozent", '%' }, { "frac", '\\' },
	{ "dfrac", '\\' }, { 0 }
};
/* clang-format on */

/* The ASCII character that the superscript at `text` raises; else 0. */
static char lowered(const char *text)
{
	static const char raised[] = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ˣⁿ";
	const char *found = *text & 0x80 ? g_utf8_strchr(raised, -1, g_utf8_get_char(text)) : NULL;

	return found ? "0123456789-+xn"[g_utf8_pointer_to_offset(raised, found)] : 0;
}

static const char *normalise_one(GString *out, const char *at)
{
	gunichar character = g_utf8_get_char(at);

	for (const Spelling *spelling = spellings; spelling->from; spelling++) {
		if (*at == *spelling->from && g_str_has_prefix(at, spelling->from)) {
			/* 2½ is a sum, not a product; the parser refuses two numbers in a row. */
			if (*spelling->to == '(' && out->len &&
			    g_ascii_isdigit(out->str[out->len - 1]))
				g_string_append_len(g_string_append_c(out, ' '), spelling->to + 1,
						    3);
			else
				g_string_append(out, spelling->to);
			return at + strlen(spelling->from);
		}
	}
	if (lowered(at)) {
		for (g_string_append(out, "^("); lowered(at); at = g_utf8_next_char(at))
			g_string_append_c(out, lowered(at));
		g_string_append_c(out, ')');
		return at;
	}
	/* A line break must not join digits as a space does. */
	if (g_unichar_isspace(character))
		character = character < ' ' ? '\t' : ' ';
	g_string_append_unichar(out, character);
	return g_utf8_next_char(at);
}

char *lexer_normalise(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *out = g_string_sized_new(strlen(valid));

	for (const char *at = valid; *at;)
		at = normalise_one(out, at);
	return g_strstrip(g_string_free(out, FALSE));
}

static bool is_letter(const char *at)
{
	return g_unichar_isalpha(g_utf8_get_char(at));
}

static bool spells(const char *name, const char *word, gsize length)
{
	return name && strlen(name) == length && g_ascii_strncasecmp(name, word, length) == 0;
}

static bool take(Lexer *lexer, gsize length, int kind, Expr value)
{
	lexer->at += length;
	lexer->token.kind = kind;
	lexer->token.value = value;
	return true;
}

/* Takes the next `length` bytes if they are a name with a meaning. */
static bool take_known(Lexer *lexer, gsize length)
{
	const char *word = lexer->at, *variable = lexer->variable;
	bool called = word[length] == '(';

	if (spells(variable, word, length) && g_str_has_prefix(word, variable))
		return take(lexer, length, TOKEN_LETTER,
			    expr_symbol(lexer->calc, EXPR_VARIABLE, variable));
	if (spells("pi", word, length) || spells("e", word, length))
		return take(lexer, length, TOKEN_LETTER,
			    expr_constant(lexer->calc, length == 2 ? EXPR_PI : EXPR_E));
	lexer->token.function = function_find(word, length);
	for (guint i = 0; !(called && lexer->token.function) && operators[i].text; i++) {
		if (spells(operators[i].text, word, length))
			return take(lexer, length, operators[i].kind, NULL);
	}
	return lexer->token.function && take(lexer, length, TOKEN_FUNCTION, NULL);
}

static bool take_parameter(Lexer *lexer, gsize length)
{
	g_autofree char *name = g_strndup(lexer->at, length);

	return take(lexer, length, TOKEN_LETTER, expr_symbol(lexer->calc, EXPR_PARAMETER, name));
}

static bool is_parameter(const char *word, const char *variable)
{
	const char *rest = g_utf8_next_char(word);

	if (g_str_has_prefix(word, variable) && g_ascii_isdigit(word[strlen(variable)]))
		return false; /* x2 is more often a mangled x² than a name */
	return !*rest || *rest == '_' || !rest[strspn(rest, "0123456789")] ||
	       strv_has(STRINGS("alpha", "beta", "delta", "epsilon", "theta", "lambda", "mu", "nu",
				"rho", "sigma", "phi", "psi", "omega"),
			word);
}

/* Takes the first part of names that are run together, as in sinx, xe, xcos and ax. */
static bool take_part(Lexer *lexer, const char *word)
{
	gsize length = strlen(word), own = strlen(lexer->variable);

	if (g_str_has_suffix(word, lexer->variable))
		return take_known(lexer, length - own) ||
		       (length - own == 1 && *word != 'd' && take_parameter(lexer, 1));
	if (!g_str_has_prefix(word, lexer->variable) || !is_letter(word + own))
		return false;
	return (length - own == 1 || function_find(word + own, length - own)) &&
	       take_known(lexer, own);
}

static void refuse_word(Lexer *lexer, const char *word, bool called)
{
	const char *near = strlen(word) > 2 ? function_nearest(word) : NULL;

	if (strv_has(STRINGS("inf", "infinity", "Infinity", "oo", "nan", "NaN"), word))
		calc_fail(lexer->calc, ERR_INVALID, "'%s' is not a number to calculate with", word);
	else if (near)
		calc_fail(lexer->calc, ERR_INVALID, "unknown name '%s'; did you mean '%s'?", word,
			  near);
	else if (called)
		calc_fail(
			lexer->calc, ERR_INVALID,
			"unknown function '%s'; there are sqrt, root, exp, ln, log10, sin, cos, "
			"tan, asin, sinh, abs, round, floor, min, max, gcd, binomial and their kin",
			word);
	else
		calc_fail(lexer->calc, ERR_INVALID, "unknown name '%s'; %s", word,
			  lexer->variable ? "write * between letters and ^ for a power"
					  : "use only numbers, pi, e and functions, without units");
}

/* Tells the times of 3 x 4 from the letter of 2x + 1. */
static bool starts_operand(const char *text)
{
	text += strspn(text, " ");
	return numeral_starts(text) || *text == '(' || is_letter(text);
}

static void read_word(Lexer *lexer, bool after_operand)
{
	const char *end = lexer->at;
	g_autofree char *word = NULL;
	gsize letters;
	bool called;

	while (is_letter(end) && end - lexer->at < MAX_NAME)
		end = g_utf8_next_char(end);
	letters = end - lexer->at;
	while ((g_ascii_isalnum(*end) || *end == '_') && end - lexer->at < MAX_NAME)
		end++;
	word = g_strndup(lexer->at, end - lexer->at);
	called = *end == '(';
	if (take_known(lexer, strlen(word)) ||
	    (letters > 1 && !called && take_known(lexer, letters)))
		return;
	if (!lexer->variable && after_operand && spells("x", word, letters) &&
	    starts_operand(lexer->at + 1))
		take(lexer, 1, '*', NULL);
	else if (lexer->variable && is_parameter(word, lexer->variable) &&
		 !(called && strv_has(STRINGS("f", "g", "h", "F"), word)))
		take_parameter(lexer, strlen(word));
	else if (!lexer->variable || !take_part(lexer, word))
		refuse_word(lexer, word, called);
}

/* In a list, 1,000 is more likely one number than a 1 and a 000. */
static void read_number(Lexer *lexer)
{
	const char *start = lexer->at;

	take(lexer, 0, TOKEN_NUMBER,
	     numeral_read(lexer->calc, &lexer->at, !lexer->in_list || lexer->semicolons,
			  lexer->habits));
	if (g_str_has_prefix(lexer->at, ",0") && g_ascii_isdigit(lexer->at[2]))
		calc_fail(lexer->calc, ERR_INVALID,
			  "the comma in '%.12s' may separate arguments or be part of a number; "
			  "write numbers like 1234.5",
			  start);
}

static void read_sign(Lexer *lexer)
{
	for (guint i = 0; operators[i].text; i++) {
		if (g_str_has_prefix(lexer->at, operators[i].text)) {
			take(lexer, strlen(operators[i].text), operators[i].kind, NULL);
			return;
		}
	}
	take(lexer, *lexer->at != 0, (guchar)*lexer->at, NULL);
}

void lexer_advance(Lexer *lexer)
{
	bool after_operand = lexer->token.kind == TOKEN_NUMBER || lexer->token.kind == ')' ||
			     lexer->token.kind == '%';
	gsize blanks = strspn(lexer->at, " \t");

	lexer->at += blanks;
	lexer->token = (Lexeme){ .start = lexer->at, .spaced = blanks > 0 };
	if (numeral_starts(lexer->at))
		read_number(lexer);
	else if (is_letter(lexer->at))
		read_word(lexer, after_operand);
	else
		read_sign(lexer);
	if (!calc_proceed(lexer->calc))
		lexer->token.kind = 0;
}
