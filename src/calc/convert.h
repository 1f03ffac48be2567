/* Converts a quantity from one unit to another. */
#pragma once

#include "calc/expression/calc.h"

/* `value` may be any constant expression.  */
void convert_quantity(Calc *calc, const char *value, const char *from, const char *to,
		      GString *out);
