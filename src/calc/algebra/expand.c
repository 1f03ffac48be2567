#include "calc/algebra/expand.h"

#include "calc/algebra/algebra.h"

#define MAX_TERMS 256
#define MAX_EXPANDED_POWER 12

Expr expand_pair(Calc *calc, Expr a, Expr b)
{
	guint left_count, right_count;
	const Expr *left = algebra_parts(&a, EXPR_SUM, &left_count);
	const Expr *right = algebra_parts(&b, EXPR_SUM, &right_count);
	g_autoptr(GPtrArray) terms = g_ptr_array_new();

	if ((gsize)left_count * right_count > MAX_TERMS)
		return algebra_multiply(calc, a, b);
	for (guint i = 0; i < left_count; i++) {
		for (guint j = 0; j < right_count; j++)
			exprs_add(terms, algebra_multiply(calc, left[i], right[j]));
	}
	return algebra_sum(calc, exprs_of(terms), terms->len);
}

/* Multiplies `result` by `factor`, term by term. */
static Expr expand_into(Calc *calc, Expr result, Expr factor)
{
	Expr base = algebra_base(factor);
	long times = expr_small_integer(algebra_exponent(calc, factor), MAX_EXPANDED_POWER);

	if (base->kind != EXPR_SUM || times < 1)
		return expand_pair(calc, result, factor);
	base = expand_products(calc, base);
	for (; times > 0; times--)
		result = expand_pair(calc, result, base);
	return result;
}

Expr expand_products(Calc *calc, Expr expr)
{
	Expr result = expr_integer(calc, 1);
	const Expr *factors;
	guint count;

	if (expr->kind == EXPR_SUM)
		return algebra_map(calc, expr, expand_products);
	factors = algebra_parts(&expr, EXPR_PRODUCT, &count);
	for (guint i = 0; i < count && calc_proceed(calc); i++)
		result = expand_into(calc, result, factors[i]);
	return result;
}
