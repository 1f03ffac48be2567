/*
 * Expressions: immutable trees that live as long as their Calc, and share branches freely.
 * a-b is a+(-1)*b, a/b is a*b^-1, sqrt(a) is a^(1/2) and exp(a) is e^a.
 */
#pragma once

#include "calc/expression/calc.h"
#include "calc/number/real.h"

/* In the order in which the factors of a product are written. */
typedef enum {
	EXPR_NUMBER,
	EXPR_PI,
	EXPR_PARAMETER, /* any letter but the variable */
	EXPR_VARIABLE,
	EXPR_SUM,
	EXPR_PRODUCT,
	EXPR_POWER,
	EXPR_E,
	EXPR_CALL,
} ExprKind;

typedef struct Function Function;
typedef const struct Node *Expr;

struct Node {
	ExprKind kind;
	guint holds; /* a bit for each kind in the tree */
	guint size, depth;
	union {
		mpq_t number;
		char *name;
		const Function *function;
	};
	guint count;
	Expr args[];
};

/* These build just what they are told; algebra.h has the ones that simplify. */
Expr expr_number(Calc *calc, mpq_srcptr number);
Expr expr_fraction(Calc *calc, long numerator, gulong denominator);
Expr expr_integer(Calc *calc, long number);
Expr expr_symbol(Calc *calc, ExprKind kind, const char *name);
Expr expr_constant(Calc *calc, ExprKind kind);
Expr expr_pair(Calc *calc, ExprKind kind, Expr a, Expr b);
Expr expr_call(Calc *calc, const Function *function, const Expr *args, guint count);

/* A sum or product; a single argument stands for itself. */
Expr expr_list(Calc *calc, ExprKind kind, const Expr *args, guint count);

/* `expr` with `new` in place of each `old`. */
Expr expr_replace(Calc *calc, Expr expr, Expr old, Expr new);

/* `expr` with an unremarkable positive number for each parameter, the same for the same name. */
Expr expr_with_sample_parameters(Calc *calc, Expr expr);

/* A total order; 0 for trees that are alike. */
int expr_compare(Expr a, Expr b);

static inline bool expr_holds(Expr expr, ExprKind kind)
{
	return expr->holds & 1U << kind;
}

static inline bool expr_varies(Expr expr)
{
	return expr_holds(expr, EXPR_VARIABLE);
}

static inline bool expr_has_letters(Expr expr)
{
	return expr_varies(expr) || expr_holds(expr, EXPR_PARAMETER);
}

static inline bool expr_equal(Expr a, Expr b)
{
	return a->size == b->size && expr_compare(a, b) == 0;
}

static inline bool expr_is(Expr expr, long number)
{
	return expr->kind == EXPR_NUMBER && mpq_cmp_si(expr->number, number, 1) == 0;
}

static inline bool expr_is_whole(Expr expr)
{
	return expr->kind == EXPR_NUMBER && ratio_is_whole(expr->number);
}

/* Its value if it is a whole number from -limit to limit; else 0. */
static inline long expr_small_integer(Expr expr, gulong limit)
{
	if (!expr_is_whole(expr) || mpz_cmpabs_ui(mpq_numref(expr->number), limit) > 0)
		return 0;
	return mpz_get_si(mpq_numref(expr->number));
}

/* Whether it is written with a leading minus. */
static inline bool expr_has_minus(Expr expr)
{
	Expr first = expr->kind == EXPR_PRODUCT ? expr->args[0] : expr;

	return first->kind == EXPR_NUMBER && mpq_sgn(first->number) < 0;
}

/* A GPtrArray of expressions. */
static inline void exprs_add(GPtrArray *list, Expr expr)
{
	g_ptr_array_add(list, (void *)expr);
}

static inline const Expr *exprs_of(const GPtrArray *list)
{
	return (const Expr *)list->pdata;
}
