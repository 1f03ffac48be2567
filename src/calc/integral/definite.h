/* Definite integrals. `f` is as it was typed. */
#pragma once

#include "calc/expression/expr.h"

typedef struct {
	Expr at;
	int infinite; /* 1 or -1, in place of `at` */
} Bound;

/* F(to) - F(from), if an antiderivative F is found and shown to be continuous between; else NULL.
 */
Expr definite_closed_form(Calc *calc, Expr f, Expr x, Bound from, Bound to);

/* Appends the digits that quadrature vouches for, and a line with the error estimate. */
void definite_estimate(Calc *calc, Expr f, Bound from, Bound to, GString *out);
