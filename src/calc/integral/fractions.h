/* Antiderivatives that polynomial arithmetic finds. Each returns NULL for another kind of `f`. */
#pragma once

#include "calc/expression/expr.h"

/* A quotient of polynomials whose denominator splits into linear and quadratic factors. */
Expr fractions_integrate(Calc *calc, Expr f, Expr x);

/* A polynomial times an odd power of the square root of a quadratic. */
Expr fractions_integrate_root(Calc *calc, Expr f, Expr x);
