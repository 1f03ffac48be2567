/*
 * What has been counted and not yet stored. All that is kept of a call or an event is chosen here.
 * Its size is bounded: past a limit, calls count in the totals alone. Not thread-safe.
 */
#pragma once

#include "usage/spread.h"
#include "usage/usage.h"

#define HOUR_SECONDS 3600
#define DAY_SECONDS 86400

/* Totals are kept by quarters of an hour, since every time zone's midnight begins one. */
#define QUARTER_SECONDS 900

/* Within a batch equal strings are one pointer, and none is NULL. */
typedef struct {
	gint64 milliseconds, microseconds;
	const char *tool, *user, *endpoint, *client, *session, *job, *error;
	bool by_slave;
} UsageLine;

/* What is added up. Members that do not apply are zero. */
typedef struct {
	gint64 time; /* the start of the quarter; of the day for a Trouble */
	const char *user, *name, *job, *kind, *text;
} UsageKey;

typedef struct {
	UsageKey key; /* user, and the tool's name */
	gint64 calls, errors, microseconds;
	Spread spread;
} UsageTally;

/* Stored as numbers: never renumber. */
typedef enum {
	FATE_OPEN = 0,
	FATE_DONE = 1,
	FATE_LOST = 2,	  /* it failed or was cancelled */
	FATE_COMMAND = 3, /* no model works on it, so it is no part of the ledger */
} Fate;

typedef struct {
	UsageKey key; /* user and job */
	Spending spending;
	Endings endings;
	Endings last; /* its last end in this batch, if any */
	Fate fate;
	JobWorth worth; /* of that end */
} Account;

typedef struct {
	UsageKey key; /* all; the name is the source */
	const char *text;
	gint64 first, last, count;
} Trouble;

typedef struct {
	GStringChunk *strings;
	GArray *lines;
	GHashTable *tallies, *accounts, *troubles; /* sets */
} Batch;

Batch *batch_new(void);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* `now` is Unix time in microseconds. */
void batch_add_call(Batch *batch, const UsageCall *call, gint64 now);

/* Whether batch_add_event() has a use for it. */
bool batch_takes(const Event *event);
void batch_add_event(Batch *batch, const Event *event, gint64 now);
