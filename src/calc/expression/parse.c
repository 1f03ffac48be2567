#include "calc/expression/parse.h"

#include "base/text.h"
#include "calc/expression/functions.h"
#include "calc/expression/lexer.h"

#define MAX_LENGTH 100000
#define MAX_NESTING 100

typedef struct {
	Lexer lexer;
	Calc *calc;
	Lexeme *token;
	int nesting;
	bool in_bars;
	Expr percentage; /* the last one read */
	bool trusted;	 /* a formula, which has these letters: */
	Expr u, v;
} Parser;

static Expr read_sum(Parser *parser);
static Expr read_signed(Parser *parser);

static bool accept(Parser *parser, int kind)
{
	if (parser->token->kind != kind)
		return false;
	lexer_advance(&parser->lexer);
	return true;
}

static Expr refuse(Parser *parser, const char *at, const char *problem)
{
	g_autofree char *place = text_excerpt(at, 24);

	if (*at)
		calc_fail(parser->calc, ERR_INVALID, "at '%s': %s", place, problem);
	else
		calc_fail(parser->calc, ERR_INVALID, "at the end: %s", problem);
	parser->token->kind = 0;
	return expr_integer(parser->calc, 1);
}

static void note(Parser *parser, const char *reading)
{
	if (!parser->trusted)
		calc_note(parser->calc, "%s", reading);
}

static Expr negated(Calc *calc, Expr expr)
{
	return expr_pair(calc, EXPR_PRODUCT, expr_integer(calc, -1), expr);
}

static Expr inverted(Calc *calc, Expr expr)
{
	return expr_pair(calc, EXPR_POWER, expr, expr_integer(calc, -1));
}

static bool starts_factor(const Parser *parser)
{
	int kind = parser->token->kind;

	return kind == TOKEN_NUMBER || kind == TOKEN_LETTER || kind == TOKEN_FUNCTION ||
	       kind == '(' || kind == '[' || kind == '{' || kind == '\\' ||
	       (kind == '|' && !parser->in_bars);
}

/* Reads what stands between the bracket at hand and its partner; several things if `list`. */
static void read_bracketed(Parser *parser, bool list, GPtrArray *items)
{
	int open = parser->token->kind, close = open == '(' ? ')' : open == '|' ? '|' : open + 2;
	bool was_list = parser->lexer.in_list, was_in_bars = parser->in_bars;
	bool joined = false, spaced = false;
	const char *start = parser->token->start;

	parser->lexer.in_list = list;
	parser->in_bars = open == '|';
	do {
		const char *mark = parser->token->start;

		joined |= *mark == ',' && g_ascii_isdigit(mark[-1]) && g_ascii_isdigit(mark[1]);
		spaced |= *mark == ',' && mark[1] == ' ';
		lexer_advance(&parser->lexer);
		exprs_add(items, read_sum(parser));
	} while (list && (parser->token->kind == ',' || parser->token->kind == ';'));
	parser->lexer.in_list = was_list;
	parser->in_bars = was_in_bars;
	if (joined && spaced)
		refuse(parser, start,
		       "a comma may separate arguments or mark decimals; write (1.5, 2) or (1, 5, "
		       "2)");
	if (!accept(parser, close))
		refuse(parser, parser->token->start,
		       parser->token->kind ? "expected an operator or the closing bracket"
					   : "a closing bracket is missing");
}

static Expr read_group(Parser *parser)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	read_bracketed(parser, false, items);
	return items->pdata[0];
}

static Expr apply(Parser *parser, const Function *function, const Expr *args, guint count)
{
	if (function->takes_angle && !expr_has_letters(args[0]) && !expr_holds(args[0], EXPR_PI) &&
	    !expr_holds(args[0], EXPR_CALL) && !expr_is(args[0], 0))
		note(parser, "angles are in radians; for degrees write sin(30°)");
	if (function->gives_angle && !parser->lexer.variable)
		note(parser, "inverse functions give radians; degrees(...) converts them");
	if (function == function_named("log") && count == 1) {
		note(parser, "log is the natural logarithm; for base 10 write log10");
		function = function_named("ln");
	} else if (function == function_named("log")) {
		note(parser, "log(a, b) is the logarithm of a to base b");
	}
	if (function->means)
		return parse_formula(parser->calc, function->means, count ? args[0] : NULL,
				     count > 1 ? args[1] : NULL);
	return expr_call(parser->calc, function, args, count);
}

static Expr apply_named(Parser *parser, const char *name, Expr arg)
{
	return apply(parser, function_named(name), &arg, 1);
}

static void read_arguments(Parser *parser, const Function *function, GPtrArray *args)
{
	const char *start = parser->token->start;

	if (*start == '(' || *start == '{' || *start == '|') {
		if (*start == '|')
			exprs_add(args, apply_named(parser, "abs", read_group(parser)));
		else
			read_bracketed(parser, function->max_args > 1, args);
	} else {
		exprs_add(args, read_signed(parser));
		if (*start == '[' ||
		    (starts_factor(parser) && parser->token->kind != TOKEN_FUNCTION))
			refuse(parser, start,
			       "it is unclear where the argument ends; put it in (...)");
	}
	if (function == function_named("round") && args->len == 2 &&
	    start[1 + strspn(start + 1, "-0123456789")] == ',' && strchr(start, ',')[1] != ' ')
		refuse(parser, start, "this may mean round(2.5) or round(2, 5); write it so");
}

/* Also sin x, sin^2(x) and sin 30°. */
static Expr read_call(Parser *parser)
{
	const Function *function = parser->token->function;
	const char *start = parser->token->start;
	g_autoptr(GPtrArray) args = g_ptr_array_new();
	Expr exponent = NULL, call;

	lexer_advance(&parser->lexer);
	if (function->max_args && accept(parser, '^')) {
		exponent = parser->token->kind == '(' ? read_group(parser) : parser->token->value;
		if (!exponent || !expr_is_whole(exponent))
			return refuse(parser, start,
				      "this may mean asin(x) or 1/sin(x), or the like; "
				      "write it so");
		if (exponent == parser->token->value)
			lexer_advance(&parser->lexer);
	}
	if (function->max_args)
		read_arguments(parser, function, args);
	if (args->len == 3 && function == function_named("pow"))
		function = function_named("powmod");
	if (args->len < function->min_args || args->len > function->max_args) {
		g_autofree char *problem = g_strdup_printf(
			"%s takes %s%u argument%s", function->name,
			function->max_args > function->min_args && args->len < 2 ? "at least " : "",
			CLAMP(args->len, function->min_args, function->max_args),
			text_plural(function->max_args));

		return refuse(parser, start, problem);
	}
	call = apply(parser, function, exprs_of(args), args->len);
	return exponent ? expr_pair(parser->calc, EXPR_POWER, call, exponent) : call;
}

/* LaTeX's \frac{a}{b}. */
static Expr read_fraction(Parser *parser)
{
	Expr parts[2];

	lexer_advance(&parser->lexer);
	for (int i = 0; i < 2; i++) {
		if (parser->token->kind != '{')
			return refuse(parser, parser->token->start, "write a fraction as (a)/(b)");
		parts[i] = read_group(parser);
	}
	return expr_pair(parser->calc, EXPR_PRODUCT, parts[0], inverted(parser->calc, parts[1]));
}

static Expr read_atom(Parser *parser)
{
	Expr value = parser->token->value;

	switch (parser->token->kind) {
	case TOKEN_NUMBER:
	case TOKEN_LETTER:
		lexer_advance(&parser->lexer);
		if (parser->trusted && expr_has_letters(value))
			return value->kind == EXPR_VARIABLE ? parser->u : parser->v;
		return value;
	case TOKEN_FUNCTION:
		return read_call(parser);
	case '(':
	case '[':
	case '{':
		return read_group(parser);
	case '|':
		return apply_named(parser, "abs", read_group(parser));
	case '\\':
		return read_fraction(parser);
	default:
		return refuse(parser, parser->token->start, "expected a number, a name or '('");
	}
}

/* Whether the % at hand is a remainder, as in 7 % 3, 7%3 and 7 % -3, and not a percentage. */
static bool is_remainder(Parser *parser)
{
	const char *sign = parser->token->start, *next = sign + 1 + strspn(sign + 1, " \t");
	bool signed_operand = *next == '-' && next[1] != ' ';
	bool operand = numeral_starts(next) || *next == '(' || signed_operand ||
		       (g_ascii_isalpha(*next) && function_find(next, strcspn(next, "( ")));

	if (*sign != '%' || !operand)
		return false;
	if (!parser->token->spaced && (next > sign + 1 || signed_operand)) {
		if (!signed_operand)
			refuse(parser, sign,
			       "% may mean per cent or a remainder; write 15% * 4 or "
			       "15 mod 4");
		else
			note(parser, "% is read as per cent; for a remainder write mod");
		return false;
	}
	parser->token->kind = TOKEN_MOD;
	return true;
}

static Expr read_postfix(Parser *parser)
{
	Expr expr = read_atom(parser);

	for (;;) {
		if (accept(parser, '!')) {
			expr = apply_named(parser, "factorial", expr);
		} else if (accept(parser, TOKEN_DOUBLE_FACTORIAL)) {
			expr = apply_named(parser, "factorial2", expr);
		} else if (accept(parser, TOKEN_DEGREES)) {
			note(parser, "1° is pi/180");
			expr = apply_named(parser, "radians", expr);
		} else if (parser->token->kind == '%' && !is_remainder(parser) &&
			   accept(parser, '%')) {
			expr = expr_pair(parser->calc, EXPR_PRODUCT, expr,
					 expr_fraction(parser->calc, 1, 100));
			parser->percentage = expr;
			parser->calc->saw_decimals = true;
		} else {
			return expr;
		}
	}
}

static Expr read_power(Parser *parser)
{
	const char *start = parser->token->start;
	Expr base = read_postfix(parser), exponent;

	if (!accept(parser, '^'))
		return base;
	exponent = read_signed(parser);
	if (starts_factor(parser) && !parser->token->spaced && !expr_has_letters(base) &&
	    !strchr(")}", parser->token->start[-1]))
		return refuse(parser, start,
			      "it is unclear where the exponent ends; write a^(b*c) or (a^b)*c");
	return expr_pair(parser->calc, EXPR_POWER, base, exponent);
}

/* Every recursion of the grammar passes through here. */
static Expr read_signed(Parser *parser)
{
	Expr expr;

	if (++parser->nesting > MAX_NESTING)
		expr = refuse(parser, parser->token->start,
			      "nested more than " G_STRINGIFY(MAX_NESTING) " deep; split it up");
	else if (accept(parser, '-'))
		expr = negated(parser->calc, read_signed(parser));
	else if (accept(parser, '+'))
		expr = read_signed(parser);
	else
		expr = read_power(parser);
	parser->nesting--;
	return expr;
}

/* Replaces the factors so far by their quotient or remainder with what follows. */
static void read_whole_division(Parser *parser, GPtrArray *factors)
{
	Calc *calc = parser->calc;
	bool remainder = parser->token->kind == TOKEN_MOD;
	Expr left = expr_list(calc, EXPR_PRODUCT, exprs_of(factors), factors->len), right;

	lexer_advance(&parser->lexer);
	right = read_signed(parser);
	if (remainder && (expr_has_minus(left) || expr_has_minus(right)))
		note(parser, "a remainder has the sign of the divisor, as in Python and unlike C");
	g_ptr_array_set_size(factors, 0);
	exprs_add(factors,
		  parse_formula(calc, remainder ? "mod(u, v)" : "floor(u/v)", left, right));
}

/* Not for the first token. The backslash of a command has become a blank. */
static bool follows_digit(const Lexeme *token)
{
	return g_ascii_isdigit(token->start[-1 - token->spaced]);
}

static Expr read_product(Parser *parser)
{
	g_autoptr(GPtrArray) factors = g_ptr_array_new();
	const char *start = parser->token->start;
	bool divided = false;

	exprs_add(factors, read_signed(parser));
	for (;;) {
		int kind = parser->token->kind;

		if (kind == TOKEN_MOD || kind == TOKEN_FLOOR_DIVISION) {
			read_whole_division(parser, factors);
		} else if (accept(parser, '/') || (parser->token->spaced && accept(parser, ':'))) {
			exprs_add(factors, inverted(parser->calc, read_signed(parser)));
		} else if (kind == TOKEN_NUMBER && parser->token->start[-1] != ')') {
			return refuse(parser, parser->token->start,
				      "an operator is missing before this number; write + or *");
		} else if (starts_factor(parser) && divided) {
			return refuse(parser, start,
				      "a/bc may mean (a/b)*c or a/(b*c); write one of these");
		} else if (kind == '\\' && follows_digit(parser->token)) {
			return refuse(parser, start,
				      "this may be a sum or a product; write + or *");
		} else if (accept(parser, '*') || starts_factor(parser)) {
			exprs_add(factors, read_signed(parser));
			divided = false;
			continue;
		} else {
			return expr_list(parser->calc, EXPR_PRODUCT, exprs_of(factors),
					 factors->len);
		}
		divided = true;
	}
}

static Expr read_sum(Parser *parser)
{
	g_autoptr(GPtrArray) terms = g_ptr_array_new();
	const char *start = parser->token->start;
	bool minus = false, amounts = false;

	do {
		Expr term = read_product(parser);

		/* Both readings agree on 1 + 5%, and 10% + 5% has only one. */
		if (term == parser->percentage && amounts)
			return refuse(
				parser, start,
				"a + 15% may mean a * (1 + 15%) or a + 0.15, and likewise with "
				"minus; write one of these");
		amounts |= term != parser->percentage && (terms->len || !expr_is(term, 1));
		exprs_add(terms, minus ? negated(parser->calc, term) : term);
		minus = parser->token->kind == '-';
	} while (accept(parser, '+') || accept(parser, '-'));
	return expr_list(parser->calc, EXPR_SUM, exprs_of(terms), terms->len);
}

static Expr read_all(Parser *parser, const char *text, const char *variable, Habits *habits)
{
	Expr expr;

	parser->lexer = (Lexer){ .calc = parser->calc,
				 .variable = variable,
				 .at = text,
				 .semicolons = strchr(text, ';'),
				 .habits = habits };
	parser->token = &parser->lexer.token;
	lexer_advance(&parser->lexer);
	accept(parser, '=');
	expr = read_sum(parser);
	if (accept(parser, '=') && !accept(parser, '?') && parser->token->kind)
		return refuse(parser, text, "equations are not solved; give one side");
	if (parser->token->kind)
		return refuse(parser, parser->token->start,
			      strchr(")]}", *parser->token->start)
				      ? "this bracket was never opened"
				      : "expected one of + - * / ^; give one expression a call");
	return expr;
}

static Expr read_typed(Calc *calc, const char *text, const char *variable, Habits *habits)
{
	Parser parser = { .calc = calc };
	g_autofree char *plain = NULL;

	if (strlen(text) > MAX_LENGTH) {
		calc_fail(calc, ERR_LIMIT, "the expression is longer than %d bytes; split it up",
			  MAX_LENGTH);
		return expr_integer(calc, 1);
	}
	plain = lexer_normalise(text);
	if (!*plain)
		calc_fail(calc, ERR_INVALID, "the expression is empty; give one such as 2*(3+4)");
	return read_all(&parser, plain, variable, habits);
}

Expr parse_expression(Calc *calc, const char *text, const char *variable)
{
	return read_typed(calc, text, variable, &(Habits){ 0 });
}

Expr parse_constant(Calc *calc, const char *text, Habits *habits)
{
	return read_typed(calc, text, NULL, habits);
}

Expr parse_formula(Calc *calc, const char *formula, Expr u, Expr v)
{
	Parser parser = { .calc = calc, .trusted = true, .u = u, .v = v };

	return read_all(&parser, formula, "u", &(Habits){ 0 });
}
