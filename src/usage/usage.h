/* Counts calls and tokens; never prompts, credentials or arguments. Thread-safe. */
#pragma once

#include "base/events.h"
#include "config/config.h"
#include "store/store.h"

extern const Database book_database;

/* For estimates of what masters pay: a token that one writes costs as much as five that it reads.
 */
#define USAGE_BYTES_PER_TOKEN 4
#define USAGE_OUTPUT_WEIGHT 5

typedef struct Usage Usage;

/* One call that has passed the gate. Strings are borrowed; `session` and `job` may be NULL. */
typedef struct {
	const char *tool, *user, *endpoint, *session, *job;
	const char *client;    /* what the client calls itself; may be NULL */
	const char *job_state; /* as the reply gave it; may be NULL */
	bool by_slave;
	bool by_person;	     /* the owner at a terminal, who spends no tokens */
	gint64 microseconds; /* that it took */
	const GError *error; /* NULL for a success; its message may quote arguments */
	gsize args_bytes;
	gsize reply_bytes;
} UsageCall;

Usage *usage_open(const Config *config, Events *events, GError **error);
void usage_configure(Usage *usage, const Config *config);
void usage_free(Usage *usage);

/* Never waits for the disk. */
void usage_count(Usage *usage, const UsageCall *call);

/* ---- Queries. Each sees every call counted before it, and may wait for the disk. ---- */

typedef struct {
	const char *user;    /* NULL: everybody's, as only the owner may see it */
	gint64 since;	     /* Unix seconds; totals begin at that quarter of an hour */
	const char *tool;    /* NULL: any. For tools, calls, and as the source of errors */
	const char *job;     /* likewise for the ledger, calls and errors */
	const char *session; /* likewise for calls */
	int limit;	     /* the most calls or errors */
} UsageFilter;

/* The quantiles come from a histogram, and are within 5%. */
typedef struct {
	char *tool;
	gint64 calls, errors;
	double seconds, median_seconds, p95_seconds;
} ToolUsage;

/* ToolUsage, the most called first. Every array here frees its elements; NULL is a failure. */
GPtrArray *usage_tools(Usage *usage, const UsageFilter *filter, GError **error);

/* In tokens, but for the rounds and the time. */
typedef struct {
	gint64 rounds, read, cached, written, milliseconds; /* local; `cached` is part of `read` */
	gint64 briefs, waits, receipts; /* masters'; estimated from the size of the text */
} Spending;

typedef struct {
	gint64 done, failed, cancelled;
} Endings;

typedef struct {
	Spending all;
	Spending lost;	 /* the part of `all` that went on jobs which failed or were cancelled */
	Endings jobs;	 /* each once, by how it last ended */
	Endings endings; /* those of a job that went on too, so that these never sink */
} UsageLedger;

bool usage_ledger(Usage *usage, const UsageFilter *filter, UsageLedger *ledger, GError **error);

/* The jobs of one kind, each by its last end. Tokens are masters', with their output weighted. */
typedef struct {
	char *kind;
	gint64 jobs, tried, succeeded; /* as in JobWorth */
	double seconds;
	gint64 spared, paid;
} KindUsage;

/* KindUsage, the commonest first. */
GPtrArray *usage_kinds(Usage *usage, const UsageFilter *filter, GError **error);

typedef struct {
	gint64 time; /* at which it begins, in Unix seconds */
	gint64 calls, errors, local_tokens, master_tokens;
} UsagePoint;

/*
 * Adds to each of `points` what was counted from its time until the next one's, and to the last all
 * the rest. The times rise, and take the place of the filter's. There is at least one point.
 */
bool usage_series(Usage *usage, const UsageFilter *filter, GArray *points, GError **error);

/* Strings are never NULL, but may be empty. */
typedef struct {
	gint64 milliseconds; /* Unix time */
	gint64 microseconds; /* that it took */
	char *tool, *user, *endpoint, *client, *session, *job;
	char *error; /* its kind, such as "denied" */
	bool by_slave;
} CallRow;

/* CallRow, newest first. */
GPtrArray *usage_calls(Usage *usage, const UsageFilter *filter, GError **error);

/* One error, with its repeats on that day. Strings are never NULL, but may be empty. */
typedef struct {
	gint64 first, last; /* Unix seconds */
	gint64 count;
	char *source; /* a tool, "job", or the subject of an EVENT_ERROR */
	char *user, *job, *kind;
	char *text; /* of a call: the wording alone, with "…" for all that was filled in */
} ErrorRow;

/* ErrorRow, newest first. */
GPtrArray *usage_errors(Usage *usage, const UsageFilter *filter, GError **error);
