/*
 * For jobs/ alone: a job whose agent is a project's master. It has a work session of the same id,
 * which holds the role for as long as the job has not ended.
 */
#pragma once

#include "jobs/record/job.h"

/*
 * Refuses what only a worker's job can be given, and leaves the job only those of its starter's
 * folders that its endpoint has too.
 */
bool master_vet(Job *job, GError **error);

/* The tools of its endpoint. */
Strings master_list_patterns(const Job *job);

/* Who it is to those tools: it has the rights that both its starter and its endpoint have. */
Caller *master_make_caller(const Job *job);

/*
 * Within the transaction that admits the job. It takes the role if that is free or is held by the
 * session that starts it, and a new job gets the note that the last master left.
 */
bool master_take_role(Store *store, Job *job, GError **error);

/* Within the one that stores its end: frees the role, and leaves a note for the next master. */
bool master_leave_role(Store *store, const Job *job, GError **error);
