/* For jobs/ alone: what the master says to a job after its start. */
#pragma once

#include "jobs/worker/worker.h"

/* Stores text for the job's agent, masked. */
bool amendments_add(Store *store, const Job *job, const char *text, GError **error);

/* The unread ones, as rows of their text. May be NULL. */
GPtrArray *amendments_load(const Worker *worker);

/* Tells the runner of them, and of `files` (may be NULL) with the last. */
void amendments_take(Worker *worker, Strings files, bool is_restart);

/* Tells the runner, or without one adds to the task. */
void amendments_tell(Worker *worker, const char *text, Strings files);
