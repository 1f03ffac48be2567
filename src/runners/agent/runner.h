/*
 * The runner that has an outside agent do the task. A step is one process of the agent, which ends
 * when the agent has answered or the job is to stop. The next step resumes its thread.
 */
#pragma once

#include "runners/runner.h"

/* All that must survive a restart, beside the messages. */
typedef struct {
	int state; /* a RunnerState */
	char *reason, *detail;
	bool tried_change, had_effect;
	char *seen, *counts; /* as in JobContext, as text */
	int mishaps;	     /* crashes and turns that broke off, since a turn last ended well */

	/* What the agent has yet to hear: */
	char *news;	/* amendments, which are in the task as well */
	char *findings; /* the gateway's */
	char *steered;	/* news that it took in mid-turn, and may lose if that turn is cut */

	/* Of its thread: */
	char *thread;
	bool is_briefed;
	bool is_cut;	 /* its last turn did not come to an end */
	bool has_worked; /* so that a handover gains something */
	bool has_note;	 /* it has written `note` */
	int percent;	 /* of its context that is used */
	char *note;	 /* the latest for a handover; may be NULL */
} AcpState;

extern const Record acp_state_record;
extern const RunnerType acp_runner;
