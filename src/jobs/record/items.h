/* The items of a job with `each`, and how far they have come. */
#pragma once

#include "jobs/record/job.h"

typedef struct {
	int all, by_state[ITEM_FAILED + 1];
	int ended;	/* done, skipped or failed */
	double seconds; /* that those took */
} ItemCount;

ItemCount items_count(const Work *work);

/* An estimate for all that is left, when `abreast` items run side by side; 0 without a basis. */
double items_estimate_left(const Work *work, int abreast);

/* Gives the job an item for each of these. */
void items_add(Job *job, Strings paths);

/* How many of its items can run side by side. */
int items_count_abreast(const Job *job);

/* Lets the items of an ended job that failed, or whose change was taken back, run again. */
void items_reopen(Job *job);

#define items_foreach(item, work)                                                                  \
	for (Item **at = (Item **)(work)->items->pdata, *(item);                                   \
	     at && at < (Item **)(work)->items->pdata + (work)->items->len && ((item) = *at);      \
	     at++)
