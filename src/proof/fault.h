/* Deliberate faults in source text, which a check that means something must notice. Pure. */
#pragma once

#include <stdbool.h>

/* What a FAULT_AT_START prints when it runs. Its source does not hold these words in one piece. */
#define FAULT_MESSAGE "deliberate fault"

typedef enum {
	FAULT_AT_START,	     /* fails as soon as the file runs */
	FAULT_AT_END,	     /* fails wherever a test would end by itself */
	FAULT_AT_ASSERTIONS, /* fails at every assertion */
	FAULT_OF_SYNTAX,     /* in any language */
} PlantedFault;

/* `text` with the fault; NULL when its language is unknown or it has no place for one. */
char *fault_insert(PlantedFault fault, const char *name, const char *text);

/* How many lines of `text` begin an assertion, in any of the usual styles. */
int fault_count_assertions(const char *text);
