/* The value of an expression. */
#pragma once

#include "calc/expression/expr.h"

#define FIRST_PRECISION 128

typedef struct {
	Calc *calc;
	const Real *variable; /* may be NULL */
	Expr culprit;	      /* set to the part that had the fault */
	bool odd_root;	      /* set when one was taken of a negative number */
} Evaluation;

/* One pass, at the precision of `value`. A fault does not fail the Calc. */
RealFault evaluate_once(Evaluation *evaluation, Expr expr, Real *value);

/*
 * Raises the precision of `value` until it is exact, sharp enough to print, or too near zero to
 * tell from it. Otherwise fails the Calc with the reason.
 */
bool evaluate(Calc *calc, Expr expr, Real *value);

/* The sign of a constant expression; 0 also when it has none or that cannot be told. */
int evaluate_sign(Calc *calc, Expr expr);
