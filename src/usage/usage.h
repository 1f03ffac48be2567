/* Counts calls and tokens; never prompts, credentials or arguments. Thread-safe. */
#pragma once

#include "base/events.h"
#include "config/config.h"

typedef struct Usage Usage;

/* One call that has passed the gate. Strings are borrowed; `session` and `job` may be NULL. */
typedef struct {
	const char *tool, *user, *endpoint, *session, *job;
	bool by_slave;
	bool steers;	     /* it starts, awaits or controls a job */
	gint64 microseconds; /* that it took */
	const GError *error; /* NULL for a success; its message may quote arguments */
	json_object *args;   /* for their size alone; may be NULL */
	gsize reply_bytes;
} UsageCall;

Usage *usage_open(const Config *config, Events *events, GError **error);
void usage_configure(Usage *usage, const Config *config);
void usage_free(Usage *usage);

/* Never waits for the disk. */
void usage_count(Usage *usage, const UsageCall *call);
