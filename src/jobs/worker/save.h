/* Storing a job, with all that follows from its state in the same transaction. */
#pragma once

#include "jobs/record/job.h"

/* Stores the job, its new log lines and, unless NULL, its last attempt's new messages. */
bool save_job(Store *store, Job *job, const Conversation *last, GError **error);

/* The same, but a power cut may yet lose it: for a step that no effect waits for. */
bool save_job_lazily(Store *store, Job *job, const Conversation *last, GError **error);
