/* Symbolic differentiation. */
#pragma once

#include "calc/expression/expr.h"

/* The first call in `expr` that varies and has no rule, such as floor(x); NULL if there is none. */
Expr derivative_obstacle(Expr expr);

/* Of a canonical expression without an obstacle. */
Expr derivative_of(Calc *calc, Expr expr);
