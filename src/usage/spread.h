/* A histogram of durations, with eight buckets to a doubling, from a microsecond to some days. */
#pragma once

#include <glib.h>

#define SPREAD_BUCKETS 304

/* Starts zeroed. */
typedef struct {
	gint64 counts[SPREAD_BUCKETS];
} Spread;

void spread_add(Spread *spread, gint64 microseconds);

/* As text for the database, and adding such a text to `spread`. */
char *spread_print(const Spread *spread);
void spread_merge(Spread *spread, const char *text);

/* The seconds that `percent` of the durations do not exceed, within 5%. 0 when there are none. */
double spread_quantile(const Spread *spread, int percent);
