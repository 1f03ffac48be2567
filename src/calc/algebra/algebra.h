/*
 * Builds expressions in a canonical form: flat, sorted, with like terms and factors joined and
 * exact constants folded. Arguments must be canonical too. Every rule holds for all real values
 * at which its left side is defined; the right side may be defined at more, as x/x is 1.
 */
#pragma once

#include "calc/expression/expr.h"

/* The canonical form of any expression. */
Expr algebra_simplify(Calc *calc, Expr expr);

Expr algebra_sum(Calc *calc, const Expr *terms, guint count);
Expr algebra_product(Calc *calc, const Expr *factors, guint count);
Expr algebra_power(Calc *calc, Expr base, Expr exponent);
Expr algebra_call(Calc *calc, const Function *function, const Expr *args, guint count);

/* A node like `model` whose arguments have passed through `change`. */
Expr algebra_map(Calc *calc, Expr model, Expr (*change)(Calc *, Expr));
Expr algebra_like(Calc *calc, Expr model, const Expr *args);

Expr algebra_add(Calc *calc, Expr a, Expr b);
Expr algebra_subtract(Calc *calc, Expr a, Expr b);
Expr algebra_multiply(Calc *calc, Expr a, Expr b);
Expr algebra_divide(Calc *calc, Expr a, Expr b);
Expr algebra_scale(Calc *calc, Expr expr, long numerator, gulong denominator);
Expr algebra_raise(Calc *calc, Expr base, long exponent);
Expr algebra_replace(Calc *calc, Expr expr, Expr old, Expr new);

/* As parse_formula(). */
Expr algebra_formula(Calc *calc, const char *formula, Expr u, Expr v);

/* The terms of a sum or the factors of a product; of anything else, itself. Borrows `expr`. */
static inline const Expr *algebra_parts(const Expr *expr, ExprKind kind, guint *count)
{
	*count = (*expr)->kind == kind ? (*expr)->count : 1;
	return (*expr)->kind == kind ? (*expr)->args : expr;
}

static inline Expr algebra_base(Expr expr)
{
	return expr->kind == EXPR_POWER ? expr->args[0] : expr;
}

static inline Expr algebra_exponent(Calc *calc, Expr expr)
{
	return expr->kind == EXPR_POWER ? expr->args[1] : expr_integer(calc, 1);
}

/* Whether its form shows that it is never negative. */
bool algebra_is_nonnegative(Calc *calc, Expr expr);
