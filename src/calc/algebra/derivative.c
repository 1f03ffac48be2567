#include "calc/algebra/derivative.h"

#include "calc/algebra/algebra.h"
#include "calc/expression/functions.h"

Expr derivative_obstacle(Expr expr)
{
	Expr found = NULL;

	if (!expr_varies(expr))
		return NULL;
	if (expr->kind == EXPR_CALL && !expr->function->derivative)
		return expr;
	for (guint i = 0; !found && i < expr->count; i++)
		found = derivative_obstacle(expr->args[i]);
	return found;
}

static Expr of_product(Calc *calc, Expr product)
{
	g_autofree Expr *factors = g_memdup2(product->args, product->count * sizeof(Expr));
	g_autoptr(GPtrArray) terms = g_ptr_array_new();

	for (guint i = 0; i < product->count && calc_proceed(calc); i++) {
		if (!expr_varies(factors[i]))
			continue;
		factors[i] = derivative_of(calc, factors[i]);
		exprs_add(terms, algebra_product(calc, factors, product->count));
		factors[i] = product->args[i];
	}
	return algebra_sum(calc, exprs_of(terms), terms->len);
}

static Expr of_power(Calc *calc, Expr power)
{
	Expr base = power->args[0], exponent = power->args[1], lowered, logarithm;

	if (expr_varies(exponent)) {
		logarithm = algebra_call(calc, function_named("ln"), &base, 1);
		return algebra_multiply(
			calc, power,
			derivative_of(calc, algebra_multiply(calc, exponent, logarithm)));
	}
	lowered = algebra_power(calc, base, algebra_add(calc, exponent, expr_integer(calc, -1)));
	return algebra_product(calc, (Expr[]){ exponent, lowered, derivative_of(calc, base) }, 3);
}

Expr derivative_of(Calc *calc, Expr expr)
{
	if (!expr_varies(expr) || !calc_proceed(calc))
		return expr_integer(calc, 0);
	switch (expr->kind) {
	case EXPR_SUM:
		return algebra_map(calc, expr, derivative_of);
	case EXPR_PRODUCT:
		return of_product(calc, expr);
	case EXPR_POWER:
		return of_power(calc, expr);
	case EXPR_CALL:
		return algebra_multiply(
			calc,
			algebra_formula(calc, expr->function->derivative, expr->args[0], NULL),
			derivative_of(calc, expr->args[0]));
	default:
		return expr_integer(calc, 1);
	}
}
