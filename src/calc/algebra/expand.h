/* Multiplying out. */
#pragma once

#include "calc/expression/expr.h"

/* Multiplies out products and whole powers of sums, as long as the result stays small. */
Expr expand_products(Calc *calc, Expr expr);

/* The product, term by term, unless that would have too many. */
Expr expand_pair(Calc *calc, Expr a, Expr b);
