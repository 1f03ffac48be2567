/* Descriptive statistics, in exact arithmetic: no order or offset of the data costs a digit. */
#pragma once

#include "calc/expression/calc.h"

/* Appends a line for each figure. A single item may be a whole list, as people paste them. */
void statistics_describe(Calc *calc, const char *const *items, gsize count, GString *out);
