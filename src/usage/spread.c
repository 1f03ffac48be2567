#include "usage/spread.h"

#include <math.h>
#include <stdlib.h>

#define PER_DOUBLING 8

void spread_add(Spread *spread, gint64 microseconds)
{
	int bucket = (int)(PER_DOUBLING * log2((double)MAX(microseconds, 1)));

	spread->counts[MIN(bucket, SPREAD_BUCKETS - 1)]++;
}

char *spread_print(const Spread *spread)
{
	GString *text = g_string_new(NULL);

	for (int i = 0; i < SPREAD_BUCKETS; i++) {
		if (spread->counts[i])
			g_string_append_printf(text, "%d:%" G_GINT64_FORMAT " ", i,
					       spread->counts[i]);
	}
	return g_string_free(text, FALSE);
}

void spread_merge(Spread *spread, const char *text)
{
	for (char *end;; text = end) {
		gulong bucket = strtoul(text, &end, 10);

		if (*end != ':' || bucket >= SPREAD_BUCKETS)
			return;
		spread->counts[bucket] += strtoll(end + 1, &end, 10);
	}
}

double spread_quantile(const Spread *spread, int percent)
{
	gint64 all = 0, seen = 0;

	for (int i = 0; i < SPREAD_BUCKETS; i++)
		all += spread->counts[i];
	for (int i = 0; all > 0 && i < SPREAD_BUCKETS; i++) {
		seen += spread->counts[i];
		if (seen * 100 >= all * percent)
			return exp2((i + 0.5) / PER_DOUBLING) / G_USEC_PER_SEC;
	}
	return 0;
}
