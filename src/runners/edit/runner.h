/* The runner that offers no tools: it shows code, the model answers with code, and that is placed.
 */
#pragma once

#include "runners/runner.h"

/* All that must survive a restart, beside the messages. */
typedef struct {
	int state;	   /* a RunnerState */
	GStrv rounds;	   /* of this attempt, as aim_list_rounds() gave them */
	int round;	   /* how many of them are over */
	GStrv written;	   /* the files that they have changed */
	int first_message; /* of the round under way */
	int bad;	   /* replies to it that were of no use */
	int shrunk;	   /* how often the server found it too long */
	bool cut_off;	   /* its latest reply ended at a limit */
	bool tried_change;
	GPtrArray *variants;   /* Variant: those of its reply that are yet to be tried */
	char *varied;	       /* the file that they are of */
	char *reason, *detail; /* of RUNNER_STOPPED */
} EditState;

extern const Record edit_state_record;
extern const RunnerType edit_runner;

/* Whether the host's brief lists a file to be changed, or leads to a definition. */
bool edit_has_aim(const RunnerHost *host);
