/* Rewritings that make circular and hyperbolic functions easier to integrate. */
#pragma once

#include "calc/expression/expr.h"

/*
 * For a product of whole powers of sin(x), cos(x) and tan(x): the rational integrand, again in `x`,
 * that substituting `*u` leaves. NULL for anything else, and where linearising does better.
 */
Expr trigonometry_substitute(Calc *calc, Expr f, Expr x, Expr *u);

/* Turns one product of two sines or cosines among the factors into a sum; NULL if there is none. */
Expr trigonometry_linearise(Calc *calc, Expr f);

/* Writes tan by sin and cos, and the hyperbolic functions by exp. */
Expr trigonometry_spell_out(Calc *calc, Expr expr);
