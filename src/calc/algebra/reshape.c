#include "calc/algebra/reshape.h"

#include "calc/algebra/algebra.h"
#include "calc/algebra/expand.h"
#include "calc/algebra/polynomial.h"
#include "calc/expression/functions.h"
#include "calc/expression/print.h"

#define MAX_SHORTENED_SIZE 400

/* The exponent of `base` among the factors of `term`. */
static Expr exponent_in(Calc *calc, Expr term, Expr base)
{
	guint count;
	const Expr *factors = algebra_parts(&term, EXPR_PRODUCT, &count);

	for (guint i = 0; i < count; i++) {
		if (factors[i]->kind != EXPR_NUMBER && expr_equal(algebra_base(factors[i]), base))
			return algebra_exponent(calc, factors[i]);
	}
	return expr_integer(calc, 0);
}

/* The lowest power of `base` in the terms; 1 if they cannot be compared. */
static Expr lowest_power(Calc *calc, Expr sum, Expr base)
{
	Expr lowest = exponent_in(calc, sum->args[0], base);

	for (guint i = 1; i < sum->count; i++) {
		Expr exponent = exponent_in(calc, sum->args[i], base);
		Expr difference = algebra_subtract(calc, exponent, lowest);

		if (difference->kind != EXPR_NUMBER)
			return expr_integer(calc, 1);
		if (expr_has_minus(difference))
			lowest = exponent;
	}
	return algebra_power(calc, base, lowest);
}

static Expr common_powers(Calc *calc, Expr sum)
{
	Expr common = expr_integer(calc, 1);

	for (guint i = 0; i < sum->count && calc_proceed(calc); i++) {
		guint count;
		const Expr *factors = algebra_parts(&sum->args[i], EXPR_PRODUCT, &count);

		for (guint j = 0; j < count; j++) {
			Expr base = algebra_base(factors[j]);

			if (factors[j]->kind != EXPR_NUMBER &&
			    expr_is(exponent_in(calc, common, base), 0))
				common = algebra_multiply(calc, common,
							  lowest_power(calc, sum, base));
		}
	}
	return common;
}

/* The number that leaves coprime whole coefficients, the first of them positive. */
static Expr content_of(Calc *calc, Expr sum)
{
	g_auto(Ratio) content = ratio_new();

	for (guint i = 0; i < sum->count; i++) {
		Expr first =
			sum->args[i]->kind == EXPR_PRODUCT ? sum->args[i]->args[0] : sum->args[i];

		if (first->kind != EXPR_NUMBER)
			first = expr_integer(calc, 1);
		mpz_gcd(mpq_numref(&content), mpq_numref(&content), mpq_numref(first->number));
		mpz_lcm(mpq_denref(&content), mpq_denref(&content), mpq_denref(first->number));
	}
	if (expr_has_minus(sum->args[0]))
		mpq_neg(&content, &content);
	return expr_number(calc, &content);
}

static Expr divide_terms(Calc *calc, Expr sum, Expr divisor)
{
	return expand_pair(calc, sum, algebra_raise(calc, divisor, -1));
}

static Expr factor_sum(Calc *calc, Expr sum)
{
	Expr common, rest, content;

	if (sum->size > MAX_SHORTENED_SIZE)
		return sum;
	common = common_powers(calc, sum);
	rest = expand_products(calc, divide_terms(calc, sum, common));
	content = rest->kind == EXPR_SUM ? content_of(calc, rest) : expr_integer(calc, 1);
	return algebra_product(calc, (Expr[]){ content, common, divide_terms(calc, rest, content) },
			       3);
}

/* Divides the sums above the bar by those below, where that leaves no remainder. */
static Expr cancel(Calc *calc, Expr expr)
{
	for (guint i = 0; expr->kind == EXPR_PRODUCT && i < expr->count; i++) {
		for (guint j = 0; expr->args[i]->kind == EXPR_SUM && j < expr->count; j++) {
			Expr above = expr->args[i], below = algebra_base(expr->args[j]), quotient;

			if (below->kind != EXPR_SUM ||
			    !expr_has_minus(algebra_exponent(calc, expr->args[j])))
				continue;
			quotient = polynomial_quotient(calc, above, below);
			if (quotient && calc_proceed(calc))
				return cancel(
					calc,
					algebra_product(calc,
							(Expr[]){ algebra_divide(calc, expr, above),
								  below, quotient },
							3));
		}
	}
	return expr;
}

Expr reshape_factor(Calc *calc, Expr expr)
{
	if (expr->kind == EXPR_SUM)
		return cancel(calc, factor_sum(calc, expr));
	if (expr->kind == EXPR_PRODUCT)
		return cancel(calc, algebra_map(calc, expr, reshape_factor));
	if (expr->kind == EXPR_POWER && expr_is_whole(expr->args[1]))
		return algebra_power(calc, reshape_factor(calc, expr->args[0]), expr->args[1]);
	return expr;
}

static Expr replace_squares(Calc *calc, Expr expr, const char *name, const char *formula)
{
	long exponent = expr->kind == EXPR_POWER ? expr_small_integer(expr->args[1], 8) : 0;
	Expr base = algebra_base(expr);

	if (exponent < 2 || !expr_calls(base, name))
		return NULL;
	return algebra_multiply(calc, algebra_raise(calc, base, exponent % 2),
				algebra_raise(calc,
					      algebra_formula(calc, formula, base->args[0], NULL),
					      exponent / 2));
}

static Expr without_squares(Calc *calc, Expr expr)
{
	Expr replaced = replace_squares(calc, expr, "sin", "1-cos(u)^2");

	if (!replaced)
		replaced = replace_squares(calc, expr, "sinh", "cosh(u)^2-1");
	return replaced ? replaced : algebra_map(calc, expr, without_squares);
}

static gsize length_of(Expr expr)
{
	g_autofree char *text = print_expression(expr, false);

	return strlen(text);
}

static bool is_plain_polynomial(Expr expr)
{
	if (expr->kind == EXPR_POWER)
		return expr->args[0]->count == 0 && expr->args[1]->kind == EXPR_NUMBER;
	for (guint i = 0; i < expr->count; i++) {
		if (expr->args[i]->kind == EXPR_SUM || !is_plain_polynomial(expr->args[i]))
			return false;
	}
	return expr->kind != EXPR_CALL;
}

Expr reshape_shorten(Calc *calc, Expr expr)
{
	Expr forms[4], best = expr;
	gsize shortest;

	if (expr->size > MAX_SHORTENED_SIZE || is_plain_polynomial(expr))
		return expr;
	forms[0] = expand_products(calc, expr);
	forms[1] = reshape_factor(calc, expr);
	forms[2] = without_squares(calc, forms[1]);
	forms[2] = expr_equal(forms[2], forms[1]) ? expr : reshape_factor(calc, forms[2]);
	forms[3] = expr->kind == EXPR_SUM ? algebra_map(calc, expr, reshape_shorten) : expr;
	if (is_plain_polynomial(forms[0]) && forms[0]->size <= expr->size)
		return forms[0];
	shortest = length_of(expr);
	for (guint i = 0; i < G_N_ELEMENTS(forms); i++) {
		gsize length = forms[i] == expr ? shortest : length_of(forms[i]);

		if (length < shortest) {
			best = forms[i];
			shortest = length;
		}
	}
	return best;
}
