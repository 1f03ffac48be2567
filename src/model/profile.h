/* What is known of a model on a server, from calibration and from its jobs. 0 means unknown. */
#pragma once

#include "model/target.h"
#include "json/record.h"

/* How one strategy of attempts has fared with a model. */
typedef struct {
	char *name;
	int tried, won;
	double seconds;
} StrategyRecord;

typedef struct {
	double prompt_rate, generation_rate; /* tokens a second */
	double bytes_per_token;
	int max_tools;		/* how many it picks from reliably; 0: any number */
	char *reasoning_switch; /* the one that works: "effort", "template", "prompt" or "none" */
	bool joins_indent;	/* it has one token for a line end and the blanks after it */
	/* StrategyRecord; may be NULL. The array has no free function: profile_clear() frees it
	 * and its entries. */
	GPtrArray *strategies;
} Profile;

extern const Record profile_record;

void profile_clear(Profile *profile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Profile, profile_clear)

/*
 * Measures the rates, `max_tools` and `reasoning_switch` with as few tokens as will do, and updates
 * `profile`. `say` gets a line on each step, and at least every few seconds. The caller holds the
 * backend's slot.
 */
bool profile_calibrate(const Target *target, Profile *profile, GCancellable *cancel,
		       void (*say)(void *data, const char *line), void *data, GError **error);
