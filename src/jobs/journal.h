/* A job's work journal: its brief, messages, checks and results, and what the master records. */
#pragma once

#include "jobs/inside.h"

/* Adds an entry, masked, that is stored with the job's next job_save(). */
void journal_note(Job *job, const char *kind, const char *text);

/* The same at once, for whoever does not own the job. */
bool journal_add(Store *store, const Job *job, const char *kind, const char *text, GError **error);

/* job_control's `record`. A text like "commit: 3f2a1c" or "release: 1.2" names its kind. */
bool journal_record(Queue *queue, const Job *job, const char *text, GError **error);

/* A part of job_save(): the notes, the result of an ended job, and the state of its messages. */
bool journal_save(Store *store, const Job *job, GError **error);

/* Rows of time in milliseconds, kind and text, oldest first. */
GPtrArray *journal_load(Store *store, const Job *job, GError **error);

/* The same as text, an entry a paragraph. */
char *journal_print(Store *store, const Job *job);
