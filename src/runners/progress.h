/* What all attempts of a job add to, whichever runner makes them. */
#pragma once

#include "json/record.h"

typedef struct {
	char *task; /* with every amendment: what a fresh conversation must be told */
	int rounds, calls, tokens;
	double seconds; /* of running time; the job keeps it current */
	char *answer;

	/* Where the allowances began, which they do anew when the job is restarted: */
	int first_round;
	double first_second;
} Progress;

extern const Record progress_record;
