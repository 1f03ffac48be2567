/*
 * The one parser. Where convention is clear it follows it, and notes a reading that could
 * surprise; where people differ, as on 1/2x or 200 + 15%, it fails and names both readings.
 */
#pragma once

#include "calc/expression/numeral.h"

/* With a NULL `variable`, letters other than constants are refused. */
Expr parse_expression(Calc *calc, const char *text, const char *variable);

/* A constant that is one of several in an input. */
Expr parse_constant(Calc *calc, const char *text, Habits *habits);

/* One of our own formulas, with `u` and `v` put in for these letters. Either may be NULL. */
Expr parse_formula(Calc *calc, const char *formula, Expr u, Expr v);
