/* A job's work journal: its brief, messages, checks and results, and what the master records. */
#pragma once

#include "jobs/record/job.h"

/* Adds an entry, masked, that is stored with the job's next save_job(). */
void journal_note(Job *job, const char *kind, const char *text);

/* The same at once, for whoever does not own the job. */
bool journal_add(Store *store, const Job *job, const char *kind, const char *text, GError **error);

/* journal_add(), and the owner is told of a release. */
bool journal_enter(Store *store, const Job *job, const char *kind, const char *text,
		   GError **error);

/* job_control's `record`. A text like "commit: 3f2a1c" or "release: 1.2" names its kind. */
bool journal_record(Store *store, const Job *job, const char *text, GError **error);

/* Posts `news` and the start of the task, if the owner wants notices. */
bool journal_tell_owner(Store *store, const Job *job, const char *news, GError **error);

/* Rows of time in milliseconds, kind and text, oldest first. */
GPtrArray *journal_load(Store *store, const Job *job, GError **error);

/* The same as text, an entry a paragraph. */
char *journal_print(Store *store, const Job *job);
