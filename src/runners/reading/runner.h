/* The runner that answers a question from a text of any length. It has no tools. */
#pragma once

#include "runners/runner.h"

/* Stored as numbers: never renumber. */
typedef enum {
	READ_UNPLANNED = 0,
	READ_UNDECIDED = 1, /* the model is asked whether the best passages will do */
	READ_BEST = 2,	    /* excerpt after excerpt, until one has the answer */
	READ_ALL = 3,	    /* every excerpt, and then one answer from their notes */
} ReadingPlan;

/* How much there is, and how much of that the model has read. NewKey lines do not count. */
typedef struct {
	int left_out; /* files, as in Material */
	int lines, folded_lines;
	int bytes; /* of those that are not folded */
	int read_lines, read_bytes;
	bool is_whole;
} Coverage;

/* All that must survive a restart, beside the messages. */
typedef struct {
	int state; /* a RunnerState */
	int plan;  /* a ReadingPlan */
	GPtrArray *excerpts;
	int next;    /* how many of them are read */
	int shrunk;  /* how often the server found one too long */
	char *notes; /* the checked answers to those so far */
	Coverage coverage;
	char *reason, *detail; /* of RUNNER_STOPPED */
} ReadingState;

extern const Record reading_state_record;
extern const RunnerType reading_runner;

/* Refuses `files` that name nothing, or too much. */
bool reading_check_files(const Call *call, Strings files, GError **error);
