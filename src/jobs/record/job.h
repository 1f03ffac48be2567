/*
 * A job as the database holds it. A Job belongs to one thread: the worker has the one that counts,
 * and whoever reports on a job loads a copy.
 */
#pragma once

#include "board/state.h"
#include "jobs/record/order.h"
#include "jobs/record/work.h"
#include "store/store.h"

#define JOB_ID_LENGTH 8

typedef struct {
	char *id;
	gint64 created, updated;
	JobState state;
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

/* The same without its items and applied changes, which may be many. It must never be saved. */
Job *job_load_unapplied(Store *store, const Config *config, const char *id);

/* The configuration stays as it was, but a secret set meanwhile is masked from now on. */
bool job_reread_secrets(Job *job);

void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* Stores masked lines in the log of a job, which may be another thread's. */
bool job_append_log(Store *store, const char *id, const char *lines, GError **error);

/* Those of one attempt: an array of Message that frees its elements. */
GPtrArray *job_load_messages(Store *store, const Job *job, int attempt, GError **error);

/* What is left of its applied changes: its own, or those that commands made in place. */
Changes *job_list_applied(const Job *job, bool by_command);

bool job_has_ended(const Job *job);

/* Whether a model works in it. The second form is for what can only be said to a model. */
bool job_has_slave(const Job *job);
bool job_check_slave(const Job *job, GError **error);

/* Whether it does so itself, and not through items. */
bool job_asks_model(const Job *job);

/* The slave type that works in it now; NULL if there is none, or the settings have lost it. */
const SlaveConfig *job_find_slave(const Job *job);

/* Whether that is an outside agent; and one that is a project's master. */
bool job_has_agent(const Job *job);
bool job_is_master(const Job *job);

/* Refuses an item of `each`, for what only the whole job can do. */
bool job_check_whole(const Job *job, GError **error);

/* Refuses an ended job while another call applies or undoes it. */
bool job_check_at_rest(const Job *job, GError **error);

/* Whether it has a tool that changes files. */
bool job_can_write(const Job *job);

/* Whether a person allows each of its commands and writes. */
bool job_needs_leave(const Job *job);

/* `reason` and `detail` are NULL for JOB_DONE. */
void job_end(Job *job, JobState state, const char *reason, const char *detail);

/* Adds a line to the job's log, or a warning to its receipt. Both are masked. */
void job_log(Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
void job_warn(Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The caller's cage, started in the job's directory if a slave works there. */
Cage *job_enter(const Job *job, GError **error);

/* A path as receipts show it: relative to the job's directory when it lies beneath it. */
const char *job_shorten(const Job *job, const char *path);
