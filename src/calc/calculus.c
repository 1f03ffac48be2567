#include "calc/calculus.h"

#include "base/text.h"
#include "calc/algebra/algebra.h"
#include "calc/algebra/derivative.h"
#include "calc/algebra/reshape.h"
#include "calc/expression/evaluate.h"
#include "calc/expression/functions.h"
#include "calc/expression/parse.h"
#include "calc/expression/print.h"
#include "calc/integral/antiderivative.h"
#include "calc/integral/definite.h"
#include "calc/number/digits.h"

typedef struct {
	Expr f, x;
} Subject;

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, 0, 0);
}

/* Without a leading "f(x) =" or "y =" and, for an integral, a trailing "dx". */
static char *strip_frame(const char *text, const char *variable, bool integral)
{
	g_autofree char *differential = g_strconcat("d", variable, NULL);
	const char *sign = strchr(text, '=');
	bool named = sign && matches("^\\s*\\w(\\(\\w+\\))?\\s*=", text);
	char *bare = g_strstrip(g_strdup(named ? sign + 1 : text));

	if (integral && strlen(bare) > strlen(differential) &&
	    g_str_has_suffix(bare, differential)) {
		gsize length = strlen(bare) - strlen(differential);

		bare[length - (bare[length - 1] == '*')] = '\0';
	}
	return bare;
}

/* Differentiating would drop the 1/0 of x + 1/0 unseen. */
static void check_constants(Calc *calc, Expr expr)
{
	g_auto(Real) value = real_new(FIRST_PRECISION);

	if (!expr_has_letters(expr) && expr->count)
		evaluate(calc, expr, &value);
	for (guint i = 0; expr_has_letters(expr) && i < expr->count; i++)
		check_constants(calc, expr->args[i]);
}

static bool is_name(const char *text)
{
	const char *at = text;

	while (g_unichar_isalpha(g_utf8_get_char_validated(at, -1)))
		at = g_utf8_next_char(at);
	return at > text && strlen(text) <= 16 && !at[strspn(at, "_0123456789")];
}

static bool read_subject(Calc *calc, const Problem *problem, bool integral, Subject *subject)
{
	g_autofree char *name = g_strstrip(g_strdup(problem->variable ? problem->variable : "x"));
	g_autofree char *text = NULL;

	if (!is_name(name)) {
		calc_fail(calc, ERR_INVALID, "'variable' must be one name, such as x or t");
		return false;
	}
	text = strip_frame(problem->expression, name, integral);
	subject->x = expr_symbol(calc, EXPR_VARIABLE, name);
	subject->f = parse_expression(calc, text, name);
	check_constants(calc, subject->f);
	if (expr_holds(subject->f, EXPR_PARAMETER) && !expr_varies(subject->f) &&
	    !problem->variable)
		calc_fail(calc, ERR_INVALID,
			  "the expression has no x; name its letter in 'variable'");
	if (expr_holds(subject->f, EXPR_PARAMETER))
		calc_note(calc, "letters other than %s are constants%s", name,
			  integral ? ", with values for which the result is defined" : "");
	return !calc->error;
}

/* A point or a bound; also "x = 2". */
static Expr read_place(Calc *calc, const char *text, Expr x, const char *parameter)
{
	g_autofree char *bare = strip_frame(text, x->name, false);
	bool failed = calc->error;
	Expr place = parse_expression(calc, bare, x->name);

	check_constants(calc, place);
	if (calc->error && !failed)
		g_prefix_error(&calc->error, "in '%s': ", parameter);
	return place;
}

static void append_formula(Calc *calc, Expr formula, gsize limit, GString *out)
{
	g_autofree char *text = print_expression(formula, calc->saw_decimals);

	if (out->len + strlen(text) > limit)
		calc_fail(calc, ERR_LIMIT,
			  "the result takes %zu bytes, too many to show; work on "
			  "parts of the expression",
			  strlen(text));
	g_string_append(out, text);
}

/* Appends a further line, if it fits. */
static void append_aside(Calc *calc, const char *label, Expr formula, gsize limit, GString *out)
{
	g_autofree char *text = print_expression(formula, calc->saw_decimals);

	if (out->len + strlen(text) <= limit)
		g_string_append_printf(out, "\n%s: %s", label, text);
}

/* Appends the value of `expr`, and its closed form where that says more. */
static bool append_value(Calc *calc, Expr expr, gsize limit, GString *out)
{
	g_auto(Real) value = real_new(FIRST_PRECISION);
	Expr form = reshape_shorten(calc, algebra_simplify(calc, expr));

	if (expr_has_letters(expr)) {
		check_constants(calc, expr);
		append_formula(calc, form, limit, out);
	} else if (evaluate(calc, expr, &value)) {
		if (form->kind == EXPR_NUMBER)
			real_set_ratio(&value, form->number);
		digits_describe(out, &value, (DigitLayout){ .limit = limit });
		if (!value.exact && form->size < 60)
			append_aside(calc, "exactly", form, limit, out);
	}
	return !calc->error;
}

static void append_slope(Calc *calc, const Problem *problem, Subject subject, Expr slope,
			 GString *out)
{
	Expr at = read_place(calc, problem->at, subject.x, "at");

	if (calc->error)
		return;
	check_constants(calc, expr_replace(calc, subject.f, subject.x, at));
	if (error_is(calc->error, ERR_INVALID)) {
		g_prefix_error(&calc->error, "the function has no value at that point: ");
	} else if (append_value(calc, expr_replace(calc, slope, subject.x, at), problem->limit,
				out)) {
		append_aside(calc, "derivative", slope, problem->limit, out);
	} else if (error_is(calc->error, ERR_INVALID)) {
		g_autofree char *text = print_excerpt(slope);

		g_prefix_error(&calc->error,
			       "the derivative %s has no value at that point: ", text);
	}
}

void calculus_differentiate(Calc *calc, const Problem *problem, GString *out)
{
	Subject subject;
	Expr simple, obstacle, slope;

	if (!read_subject(calc, problem, false, &subject))
		return;
	simple = algebra_simplify(calc, subject.f);
	check_constants(calc, simple);
	obstacle = derivative_obstacle(simple);
	if (obstacle) {
		calc_fail(calc, ERR_INVALID,
			  "there is no rule for the derivative of '%s'; write "
			  "the expression without it",
			  obstacle->function->name);
		return;
	}
	slope = reshape_shorten(calc, derivative_of(calc, simple));
	check_constants(calc, slope);
	if (problem->at)
		append_slope(calc, problem, subject, slope, out);
	else
		append_formula(calc, slope, problem->limit, out);
}

static Bound read_bound(Calc *calc, const char *text, Expr x, const char *parameter)
{
	g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
	const char *bare = word + (g_str_has_prefix(word, "−") ? strlen("−") : strspn(word, "+- "));

	if (strv_has(STRINGS("inf", "infinity", "infty", "\\infty", "oo", "∞", "unendlich"), bare))
		return (Bound){ .infinite = bare == word || *word == '+' ? 1 : -1 };
	return (Bound){ .at = read_place(calc, text, x, parameter) };
}

static void append_definite(Calc *calc, const Problem *problem, Subject subject, GString *out)
{
	Bound from = read_bound(calc, problem->from, subject.x, "from");
	Bound to = read_bound(calc, problem->to, subject.x, "to");
	Expr closed =
		calc->error ? NULL : definite_closed_form(calc, subject.f, subject.x, from, to);

	if (closed)
		append_value(calc, closed, problem->limit, out);
	else if (!calc->error)
		definite_estimate(calc, subject.f, from, to, out);
	if (closed && !expr_has_letters(closed))
		g_string_append(out,
				"\nerror estimate: 0 beyond rounding, from the antiderivative");
}

void calculus_integrate(Calc *calc, const Problem *problem, GString *out)
{
	Subject subject;
	Expr antiderivative;

	if (!problem->from != !problem->to)
		calc_fail(calc, ERR_INVALID,
			  "only one bound is given; give both 'from' and 'to', or "
			  "neither for an antiderivative");
	if (!read_subject(calc, problem, true, &subject))
		return;
	if (problem->from) {
		append_definite(calc, problem, subject, out);
		return;
	}
	antiderivative = antiderivative_of(calc, subject.f, subject.x);
	if (!antiderivative) {
		calc_fail(calc, ERR_FAILED,
			  "no antiderivative was found, though one may exist; give "
			  "'from' and 'to' for a numerical value");
		return;
	}
	append_formula(calc, antiderivative, problem->limit, out);
	g_string_append(out, "\nplus a constant; checked by differentiating");
}
