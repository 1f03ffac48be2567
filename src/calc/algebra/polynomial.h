/* Polynomials in the variable, of low degree, whose coefficients are any constant expressions. */
#pragma once

#include "calc/expression/expr.h"

#define POLYNOMIAL_MAX_DEGREE 32

typedef struct {
	int degree; /* -1 for zero */
	Expr at[POLYNOMIAL_MAX_DEGREE + 1];
} Polynomial;

/* False when `expr` is none, or its degree is too high. */
bool polynomial_read(Calc *calc, Expr expr, Polynomial *result);
Expr polynomial_write(Calc *calc, const Polynomial *p, Expr x);

Polynomial polynomial_constant(Expr value);

/* Of x^power; zero beyond the degree. */
Expr polynomial_coefficient(Calc *calc, const Polynomial *p, int power);

/* p += factor * x^shift * q. False when the degree gets too high. */
bool polynomial_add(Calc *calc, Polynomial *p, const Polynomial *q, Expr factor, int shift);
bool polynomial_multiply(Calc *calc, Polynomial *p, const Polynomial *q);

/* Returns the quotient and leaves the remainder in `p`. `divisor` is not zero. */
Polynomial polynomial_divide(Calc *calc, Polynomial *p, const Polynomial *divisor);

/* above/below if both are polynomials and it is one too; else NULL. */
Expr polynomial_quotient(Calc *calc, Expr above, Expr below);

/* Finds a monic factor of degree 1 or else 2. Beyond degree 2, only one with rational numbers. */
bool polynomial_find_factor(Calc *calc, const Polynomial *p, Polynomial *factor);
