/* What all attempts of a job add to, whichever runner makes them. */
#pragma once

#include "json/record.h"

/* What an outside agent has done for the job. Its tokens are not among the others. */
typedef struct {
	char *name;	      /* NULL until it has had a prompt */
	char *model, *wanted; /* the one that it confirmed, and the one asked for; may be NULL */
	gint64 read, written; /* tokens, as it reports them */
	int threads;

	gint64 rests_until; /* at a rate limit: the Unix time at which it is asked again; else 0 */
	bool knows_reset;   /* that is the time which it named */
} AgentUse;

typedef struct {
	char *task; /* with every amendment: what a fresh conversation must be told */
	int rounds, calls, tokens;
	double seconds; /* of running time; the job keeps it current */
	char *answer;
	int untold; /* amendments that are in the task, and have not reached an agent yet */
	AgentUse agent;

	/* Where the allowances began, which they do anew when the job is restarted: */
	int first_round;
	double first_second;
} Progress;

extern const Record progress_record;

/* Adds the use of an item to that of its job. */
void progress_add_agent(AgentUse *sum, const AgentUse *more);

/* Whether the agent has confirmed another model than the one asked for. */
bool progress_has_substitute(const AgentUse *use);
