/* Expressions as text that the parser reads back. */
#pragma once

#include "calc/expression/expr.h"

/* With `decimals`, a fraction such as 3/2 is written 1.5. */
char *print_expression(Expr expr, bool decimals);

/* The same, cut short for a message. */
char *print_excerpt(Expr expr);
