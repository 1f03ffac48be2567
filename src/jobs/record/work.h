/* All that a job has done so far. It is stored as one JSON value, by the field tables in work.c. */
#pragma once

#include "runners/agent/runner.h"
#include "runners/edit/runner.h"
#include "runners/loop/agent.h"
#include "runners/reading/runner.h"

/* Stored as numbers: never renumber. */
typedef enum {
	CHECK_UNKNOWN = 0,
	CHECK_PASSED = 1,
	CHECK_FAILED = 2,
} CheckResult;

/* One run of the check. */
typedef struct {
	int result;	 /* a CheckResult */
	char *of;	 /* changes_digest() of what it ran on, or was not allowed to */
	char *output;	 /* shortened; NULL once nothing needs it any more */
	char *lines;	 /* the useful ones of a failure */
	char *signature; /* shared by runs that fail alike */
	double seconds;
	char *stamp; /* chain_stamp_base() as it began */
} CheckOutcome;

typedef struct {
	int before, latest;    /* CheckResult, for the receipt */
	char *lines;	       /* of the latest, if that failed */
	CheckOutcome baseline; /* on the user's files as they are, without any attempt's changes */
} CheckState;

/* Stored as numbers: never renumber. */
typedef enum {
	ATTEMPT_OPEN = 0,
	ATTEMPT_WON = 1,
	ATTEMPT_FAILED = 2,   /* the check does */
	ATTEMPT_EMPTY = 3,    /* a change was due, and there is none */
	ATTEMPT_REPEAT = 4,   /* an earlier one has failed with the same files */
	ATTEMPT_BROKEN = 5,   /* a file no longer parses */
	ATTEMPT_UNEARNED = 6, /* the check passes, and that proves nothing */
	ATTEMPT_STOPPED = 7,  /* its runner gave up */
} AttemptOutcome;

typedef struct {
	char *strategy;	  /* by name */
	int parent;	  /* the number of the attempt whose changes it began with; 0 for none */
	int turn;	  /* as in Variation */
	int outcome;	  /* an AttemptOutcome */
	bool is_progress; /* it failed, but less than its parent */
	char *reason, *detail; /* of one that did not win, for the receipt */
	GStrv warnings;

	Changes *changes; /* its workspace */
	CheckOutcome check;
	double varied_seconds; /* spent on checking the variants of its reply */
	int repairs;
	char *sent_back; /* the signature of the failure that it was last asked to repair */

	int first_token; /* Progress.tokens and Progress.seconds as it began */
	double first_second;
} Attempt;

/* Changes on their way into the user's files, stored so that a crash cannot stop them halfway. */
typedef struct {
	bool open;
	bool undoes;
	Changes *plan;
	GStrv paths; /* the files and folders that it is for; NULL for all */
} Transfer;

/* A command that takes a change back, unless that is confirmed. */
typedef struct {
	char *name;
	char *host; /* the SSH system that it is armed on; NULL for this machine */
	char *line, *folder;
	GStrv secrets; /* their names */
	gint64 due;    /* Unix time */
	bool ready;    /* the change has been made, so it may be confirmed */
	char *outcome; /* a phrase; NULL while nothing has been heard of it */
} Revert;

/* Of a job that is one command, and of the commands of a slave. */
typedef struct {
	int count;	    /* how many were started */
	int untracked;	    /* those of them that acted in place, outside a workspace */
	int call;	    /* which of the slave's calls started the last, from 1 */
	char *ending;	    /* of the last, such as "exit 0" */
	GStrv notes;	    /* lines for the receipt */
	char *scratch;	    /* the names of what the scratch folder holds */
	GPtrArray *reverts; /* Revert */
	int output_bytes;   /* of a stored output, which the job's answer is only a part of */
	bool brief;	    /* the job ended within its call, and is not listed */

	/* Not stored; job_load() takes them from the last revert that is open, or else the last: */
	gint64 revert_at;
	const char *revert_outcome;
} ShellState;

/* Stored as numbers: never renumber. */
typedef enum {
	ITEM_WAITING = 0,
	ITEM_STARTED = 1,
	ITEM_DONE = 2,
	ITEM_SKIPPED = 3,
	ITEM_FAILED = 4,
} ItemState;

/* One file of a job with `each`. */
typedef struct {
	char *path;		/* canonical */
	char *job;		/* the id of the last that was started for it; may be NULL */
	int state;		/* an ItemState */
	char *reason, *problem; /* of its last failure */
	char *changed;		/* one of the files that it changed */
	double seconds;
	bool escalated;
} Item;

/* Of a job that has gone to another slave. With `each`, only `slave` is set. */
typedef struct {
	char *slave;   /* NULL unless it has */
	int attempts;  /* how many came before */
	char *reason;  /* of their failure, as in a receipt */
	char *failure; /* the same for a model */
} Escalation;

typedef struct {
	Progress progress;
	double usual_seconds; /* of earlier jobs like it, or of their items; 0 when unknown */
	ShellState shell;
	CheckState check;

	/* Attempts are numbered from 1. */
	GPtrArray *attempts;
	int earlier_attempts; /* those from before the job was last reopened */
	int base;	      /* the one whose changes new attempts begin with; 0 for none */
	int kept;	      /* the one whose changes were held or applied; 0 for none yet */
	int fallback; /* the one that was held at the reopening, unless the job goes on from it */
	AgentState agent; /* of the last attempt, if that is the tool loop's */
	EditState edit;	  /* likewise for a text edit */
	ReadingState reading;
	AcpState acp;
	Escalation escalation;

	/* Of a job with `each`, which makes no attempts itself: */
	GPtrArray *items;
	int streak; /* how many have failed since it began; -1 once one has ended otherwise */
	char *streak_reason;

	/* Of the changes that the master last continued the job from: */
	char *continued_from; /* changes_digest() */
	bool had_passed; /* the check had passed on them, so it cannot tell what is asked now */

	Changes *held;	  /* finished, or the best there is, and not in the user's files */
	Changes *changes; /* the history of those that were applied, oldest first */
	Transfer transfer;

	GStrv warnings;
	char *model;
	char *reason, *detail; /* of a job that did not end well */
	int amendments;	       /* how many of the stored ones the runner has been told */
	int questions;	       /* how many a person was asked */
	bool holds_role;       /* it was admitted as a project's master */
	bool undone;
	bool accepted;	       /* it was applied on request since it last ended */
	int withdrawals;       /* how often changes of it were discarded or undone */
	int withdrawals_below; /* the same of the jobs before it, as its change was begun */
	char *held_because;    /* why those jobs kept its change from being applied */
	bool details_swept;    /* set by jobs/retention.c */

	/* Left for the worker by whoever reopens an ended job: */
	bool restart, afresh;
	bool apply_asked;    /* only the held change is to be checked again and applied */
	bool person_applies; /* who by asking for that has allowed the check */
	GStrv attach;
} Work;

extern const Record work_record;

/* By its number; NULL for 0. */
static inline Attempt *work_attempt(const Work *work, int number)
{
	return number ? work->attempts->pdata[number - 1] : NULL;
}

/* The last attempt since the job was last reopened, or NULL. */
static inline Attempt *work_current(const Work *work)
{
	int count = work->attempts->len;

	return work_attempt(work, count > work->earlier_attempts ? count : 0);
}

/* Frees `*slot`, and stores `changes` there. */
void work_replace(Changes **slot, Changes *changes);

/* Makes `into` a deep copy of `from`, or unknown for NULL. */
void work_set_outcome(CheckOutcome *into, const CheckOutcome *from);
