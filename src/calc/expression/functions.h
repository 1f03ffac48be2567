/* The functions and constants, a row each: all that any tool knows about them. */
#pragma once

#include "calc/expression/expr.h"

#define ANY_COUNT G_MAXUINT

/* Formulas are text, in the arguments u and v. */
struct Function {
	const char *name;
	const char *aliases; /* separated by spaces */
	guint min_args, max_args;

	/* It is one of these: */
	const char *means; /* a formula that takes its place */
	MpfrFunction monotone;
	RealFault (*apply)(Real *args, guint count); /* leaves its result in args[0] */

	struct {
		double low, high; /* both 0: all numbers */
		bool open;
	} domain; /* of a monotone one */
	double (*quick)(double);
	const char *derivative, *antiderivative;
	const char *breaks; /* a formula that is zero at its poles, steps and kinks */
	int parity;	    /* 1: even, -1: odd */
	bool takes_angle, gives_angle;
	bool tamed_by_derivative; /* integration by parts differentiates it */
	bool steps;		  /* it is not continuous */
};

/* By name or alias, in any case. NULL when there is none. */
const Function *function_find(const char *name, gsize length);

/* One that is known to exist. */
const Function *function_named(const char *name);

/* The name that `name` is most likely a misspelling of, or NULL. */
const char *function_nearest(const char *name);

RealFault function_apply(const Function *function, Real *args, guint count);

static inline bool expr_calls(Expr expr, const char *name)
{
	return expr->kind == EXPR_CALL && g_str_equal(expr->function->name, name);
}
