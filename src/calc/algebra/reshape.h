/* Other forms of a canonical expression. */
#pragma once

#include "calc/expression/expr.h"

/* Puts a sum, or each sum in a product, over one denominator and takes out common factors. */
Expr reshape_factor(Calc *calc, Expr expr);

/* The shortest of the forms that this, expanding and sin^2 + cos^2 = 1 give. */
Expr reshape_shorten(Calc *calc, Expr expr);
