/* For jobs/ alone: the jobs that one follows by `after`, and the changes that they hold. */
#pragma once

#include "jobs/worker/worker.h"

/* The ids of the jobs before this one with a change not applied, oldest first. May be NULL. */
GStrv chain_list_unapplied(Queue *queue, const Job *job);

/* What they hold. The job's own change stands on that, and waits for it. */
Changes *chain_list_awaited(Queue *queue, const Job *job);

/* Sets the worker's `below`, and notes what the job's change begins on. */
void chain_begin(Worker *worker);

/* A hash of what a check runs on beneath the job's own change: the user's files, and `below`. */
char *chain_stamp_base(const WorkTree *tree, const Job *job, const Changes *below,
		       GCancellable *cancel);

/* Notes why they keep the job's change from being applied. Returns whether any holds a change. */
bool chain_review(Queue *queue, Job *job);

/* The job that this one follows, or NULL. */
Job *chain_load_previous(const Worker *worker);

/* Ends the job, and returns false, if the one that it follows has not ended well. */
bool chain_may_follow(Worker *worker);
