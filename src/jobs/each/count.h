/* How far a job with `each` has come. */
#pragma once

#include "jobs/work.h"

typedef struct {
	int all, by_state[ITEM_FAILED + 1];
	int ended;	/* done, skipped or failed */
	double seconds; /* that those took */
} ItemCount;

ItemCount items_count(const Work *work);

/* An estimate for all that is left, when `abreast` items run side by side; 0 without a basis. */
double items_estimate_left(const Work *work, int abreast);
