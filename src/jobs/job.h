/*
 * A job as the database holds it. A Job belongs to one thread: the worker has the one that counts,
 * and whoever reports on a job loads a copy.
 */
#pragma once

#include "jobs/order.h"
#include "runners/loop/agent.h"
#include "store/store.h"

/* One change to one file. The hashes name blobs; NULL is an absent file. */
typedef struct {
	char *path;
	char *old_hash, *new_hash;
	int mode;
	char *made_folder; /* the topmost folder that was created for it */
	int call;	   /* how many calls the job had finished before it */
	bool intended;	   /* stored ahead of the write, which may or may not have happened */
	bool by_command;
	bool undone;
} Change;

/* Stored as numbers: never renumber. */
typedef enum {
	CHECK_UNKNOWN = 0,
	CHECK_PASSED = 1,
	CHECK_FAILED = 2,
} CheckResult;

typedef struct {
	int before, latest; /* CheckResult: before the job, and of the last run since */
	bool tried_before;
	bool was_failing;	       /* when the task, or the last correction, was given */
	char *disk;		       /* Agent.disk at the last run */
	char *first_failure, *failure; /* signatures: from before the job, and of the last run */
	char *sent_back;	       /* the signature that the model was last asked to repair */
	char *lines;		       /* the useful ones of the last failure */
	int repairs;
	char *stash; /* set while a command runs */
} CheckState;

/* A command that takes a change back, unless that is confirmed. */
typedef struct {
	char *name;
	char *host;    /* the SSH system that it is armed on; NULL for this machine */
	gint64 due;    /* Unix time */
	bool ready;    /* the change has been made, so it may be confirmed */
	char *outcome; /* a phrase; NULL while nothing has been heard of it */
} Revert;

/* Of a job that is one command, and of the commands of a slave. */
typedef struct {
	int count;	    /* how many were started */
	int untracked;	    /* those of them whose changes to files are not in the ledger */
	int call;	    /* which of the slave's calls started the last, from 1 */
	char *stash;	    /* set while a tracked one runs */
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

typedef struct {
	Progress progress;
	AgentState agent;
	ShellState shell;
	CheckState check;
	GPtrArray *changes; /* Change, oldest first */
	GStrv warnings;
	char *model;
	char *reason, *detail; /* of a job that did not end well */
	int amendments;	       /* how many of the stored ones the agent has been told */
	int questions;	       /* how many a person was asked */
	bool undone;
	bool details_swept; /* set by jobs/retention.c */

	/* Left for the worker by whoever reopens an ended job: */
	bool restart, afresh;
	GStrv attach;
} Work;

typedef struct {
	char *id;
	gint64 created, updated;
	const char *state; /* static */
	char *fingerprint; /* of the request, to recognise a retry */
	int priority;
	bool paused;
	bool handed_out, may_queue; /* as in Entry; not stored, since both hold for a resumed job */
	Config *config;
	Caller *caller;
	Order order;
	Work work;
	GString *log;	  /* lines not yet stored */
	GPtrArray *notes; /* for the journal, not yet stored: a kind, then its text */
} Job;

/* A queued job, not yet stored, with a copy of `order` and the caller's cage under `config`. */
Job *job_new(const Config *config, const Caller *caller, const Order *order, GError **error);

/* Loads a job under its project's part of `config` or, with `own_config`, under the one that it
 * started with. */
Job *job_load(Store *store, const Config *config, const char *id, bool own_config, GError **error);

/* The configuration stays as it was, but a secret set meanwhile is masked from now on. */
bool job_reread_secrets(Job *job);

void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* Stores the job, its new log lines and, unless `agent` is NULL, its new messages: all or nothing.
 */
bool job_save(Store *store, Job *job, Agent *agent, GError **error);

/* The same, but a power cut may yet lose it: for a step that no effect waits for. */
bool job_save_lazily(Store *store, Job *job, Agent *agent, GError **error);

/* An array of Message that frees its elements. */
GPtrArray *job_load_messages(Store *store, const Job *job, GError **error);

bool job_is(const Job *job, const char *state);
bool job_has_ended(const Job *job);

/* Whether a model works in it. The second form is for what can only be said to a model. */
bool job_has_slave(const Job *job);
bool job_check_slave(const Job *job, GError **error);

/* Whether a person allows each of its commands and writes. */
bool job_needs_leave(const Job *job);

/* `reason` and `detail` are NULL for "done". */
void job_end(Job *job, const char *state, const char *reason, const char *detail);

/* Adds a line to the job's log, or a warning to its receipt. Both are masked. */
void job_log(Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
void job_warn(Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The caller's cage, started in the job's directory if a slave works there. */
Cage *job_enter(const Job *job, GError **error);

/* A path as receipts show it: relative to the job's directory when it lies beneath it. */
const char *job_shorten(const Job *job, const char *path);
