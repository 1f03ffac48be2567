/* Numbers as people write them: 1.5, 1,5, 1.234,5, 1 000 000, 2e-3, 0xFF. */
#pragma once

#include "calc/expression/expr.h"

/* What the numbers of one input have shown of their writer's habits. Starts zeroed. */
typedef struct {
	bool decimal_comma;
	char doubtful[16]; /* one like 1.234, which a writer of decimal commas means as 1234 */
} Habits;

bool numeral_starts(const char *text);

/*
 * Reads the unsigned number at `*text` and steps past it. A comma between digits is part of it
 * only if `commas`. Fails where it has two readings.
 */
Expr numeral_read(Calc *calc, const char **text, bool commas, Habits *habits);

/* The quick way for a text that is just a short decimal such as -12.75: digits / 10^places. */
bool numeral_read_plain(const char *text, gint64 *digits, int *places);
