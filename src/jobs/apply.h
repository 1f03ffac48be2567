/* For jobs/ alone: when a job's change reaches the user's files. */
#pragma once

#include "jobs/worker.h"

/* The ids of the jobs before this one with a change not applied, oldest first. May be NULL. */
GStrv apply_list_holders(Queue *queue, const Job *job);

/* What they hold. The job's own change stands on that, and waits for it. */
Changes *apply_list_awaited(Queue *queue, const Job *job);

/* Sets the worker's `below`, and notes what the job's change begins on. */
void apply_begin(Worker *worker);

/* A hash of what a check runs on beneath the job's own change: the user's files, and `below`. */
char *apply_stamp_base(const WorkTree *tree, const Job *job, const Changes *below,
		       GCancellable *cancel);

/* The step after an attempt has won: applies or holds its change, and ends the job. */
void apply_deliver(Worker *worker);

/* Applies the running attempt's changes so far, for a command that would not see them otherwise. */
bool apply_early(Worker *worker, GError **error);

/*
 * job_control's `apply`, `discard` and `undo`, for all files or those that `names` has. Each
 * appends a short report, and is called without the queue's lock.
 */
bool apply_held(const Call *call, const char *id, const char *names, GString *out, GError **error);
bool apply_discard(const Call *call, const char *id, const char *names, GString *out,
		   GError **error);
bool apply_undo(const Call *call, const char *id, const char *names, GString *out, GError **error);
