/* One pass over what is stored: by age, and oldest first where room is short. One thread's own. */
#pragma once

#include "config/config.h"
#include "store/pins.h"
#include "store/share.h"

/* As a date: it stays, however short the room. */
#define SWEEP_NEVER G_MAXINT64

typedef struct {
	const char *state_dir;
	Pins *pins;
	const Config *config;
	gint64 now; /* Unix time in microseconds, as are all dates here */
	gint64 short_of[SHARES], short_in_all; /* bytes that are still to be freed */
	gint64 spared;			       /* see sweep_spare() */
} Sweep;

static inline gint64 sweep_days_ago(const Sweep *sweep, int days)
{
	return sweep->now - days * G_TIME_SPAN_DAY;
}

/* The bytes that jobs.db takes: of all records, those that a sweep for room may free. */
gint64 sweep_weigh_jobs(const char *state_dir);

/* Declares undo data that only the owner may give up. It counts in the total, not in the share. */
void sweep_spare(Sweep *sweep, gint64 bytes);

/* The entries of a folder whose names agree up to the first dot, the stem, stay or go together. */
typedef struct {
	const char *folder; /* in the state directory */
	Share share;
	gint64 expiry; /* what was last needed before this goes in any case */
	/* When a stem was last needed. NULL: when it was written. */
	gint64 (*date)(void *data, const char *stem, gint64 written);
	void *data;
} Heap;

/* Leaves what is pinned, and what tree_hold() holds. */
void sweep_heap(Sweep *sweep, const Heap *heap);
