/* The SQL of the `jobs` table. job.c has the rest of a job's rows. Thread-safe. */
#pragma once

#include "board/state.h"
#include "store/store.h"

/* A row, with its configuration's text. The strings are borrowed or, when read, the row's. */
typedef struct {
	const char *id;
	gint64 created, updated;
	JobState state;
	const char *fingerprint, *source, *caller, *terms, *work;
	bool transferring;

	/* Only read; the functions below set them: */
	int priority;
	bool paused;
	GPtrArray *memory;
} JobRow;

void job_row_clear(JobRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobRow, job_row_clear)

/* Fills the zeroed `row`, with items and applied changes if `whole`. Fails with ERR_NOT_FOUND. */
bool table_read(Store *store, const char *id, bool whole, JobRow *row, GError **error);
bool table_write(Store *store, const JobRow *row, GError **error);
bool table_has(Store *store, const char *id);

/* What those who steer a job write. Admitting it resets all three. */
bool table_set_paused(Store *store, const char *id, bool paused, GError **error);
bool table_set_priority(Store *store, const char *id, int priority, GError **error);
bool table_set_delivered(Store *store, const char *id);
bool table_admit(Store *store, const char *id, GError **error);

bool table_is_delivered(Store *store, const char *id);
int table_find_top_priority(Store *store);

/* The newest job with this fingerprint that is unfinished or, with `or_recent`, ended today. */
char *table_find_twin(Store *store, const char *fingerprint, bool or_recent);

/* What jobs share that take about equally long. */
typedef struct {
	int kind;
	const char *slave_type;
	bool has_edit, is_item;
} JobLikeness;

/* The median running time of the last such jobs; 0 when there were none of late. */
double table_find_usual_seconds(Store *store, const JobLikeness *like);

/* Lists of ids; NULL after a failure. */

/* In the order in which they are to be resumed. */
GStrv table_list_unfinished(Store *store, GError **error);

/* The unfinished ones, then the latest of those that are worth listing; each newest first. */
GStrv table_list_recent(Store *store, GError **error);

/* Those whose changes were on their way into the user's files, or out. */
GStrv table_list_transferring(Store *store);

/* Any member may be NULL or 0. */
typedef struct {
	const char *user;
	const char *state; /* "open", "done", "failed" or "cancelled" */
	const char *words; /* each is a part of the task or of the id */
	const char *session;
	gint64 before; /* the place of the last job of the page before */
} JobFilter;

/* Rows of id and place, newest first. */
GPtrArray *table_search(Store *store, const JobFilter *filter, int limit, GError **error);

/* Rows of a state and the number of jobs in it, of one user or, for NULL, of all. */
GPtrArray *table_count(Store *store, const char *user, GError **error);

bool table_is_users(Store *store, const char *id, const char *user);

/* Rows of an id and the index of a revert, for each job with one that is armed. */
GPtrArray *table_list_reverts(Store *store);

/* The job whose change was the last that can be undone, or NULL. */
char *table_find_newest_undo(Store *store);

/*
 * Rows of ids, by times in seconds. A command that ended within its call and changed nothing is
 * all details. A job whose change waits for review, or is in use, never expires.
 */
GPtrArray *table_list_expired(Store *store, const char *except, gint64 jobs_before,
			      gint64 details_before, GError **error);
GPtrArray *table_list_unswept(Store *store, gint64 before, gint64 inherited_before, GError **error);

/*
 * When the job ended, in microseconds; `never` if it has not or the store fails, `otherwise` if
 * there is none.
 */
gint64 table_find_end(Store *store, const char *id, gint64 never, gint64 otherwise);

/*
 * Rows of a blob's hash, its date and whether it is spared. It is as old as the last job that
 * names it; within a second, the later job is younger. That of a held change is `never`.
 */
GPtrArray *table_list_blobs(Store *store, const char *except, bool spare_inherited, gint64 never,
			    GError **error);

/* Notes that its transcript and log are gone. */
bool table_set_swept(Store *store, const char *id, GError **error);

bool table_delete(Store *store, const char *id, GError **error);
bool table_delete_unused_configs(Store *store, GError **error);
