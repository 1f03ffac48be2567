/* Antiderivatives, by the methods of a first course: table, substitution, parts, partial fractions.
 */
#pragma once

#include "calc/expression/expr.h"

/* Of any expression `f` in `x`. NULL when none is found, or the one found fails the check below. */
Expr antiderivative_of(Calc *calc, Expr f, Expr x);

/*
 * Whether, at each of the `points` where `f` has a value, `candidate` has one too and its
 * derivative cannot be told from it at 128 bits; and whether there are at least three such points.
 */
bool antiderivative_check(Calc *calc, Expr f, Expr candidate, const double *points, guint count);
