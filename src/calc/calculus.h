/* Derivatives and integrals, from the text of a request to the text of its answer. */
#pragma once

#include "calc/expression/calc.h"

typedef struct {
	const char *expression;
	const char *variable;  /* NULL: x */
	const char *at;	       /* of a derivative; may be NULL */
	const char *from, *to; /* of an integral; may be NULL */
	gsize limit;	       /* bytes; a longer formula is refused, never cut */
} Problem;

void calculus_differentiate(Calc *calc, const Problem *problem, GString *out);
void calculus_integrate(Calc *calc, const Problem *problem, GString *out);
