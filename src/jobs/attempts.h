/* For jobs/ alone: a job's list of attempts. Each has a workspace of its own, and one runner. */
#pragma once

#include "jobs/worker.h"

/* Starts the next attempt, after the checks that it needs, or ends the job when none is left. */
void attempts_begin(Worker *worker);

/* Opens the runner of an attempt that was under way when the job was stored. */
bool attempts_resume(Worker *worker, GError **error);
void attempts_close_runner(Worker *worker);

/* Brings the workspace and the runner's host up to date with the job. */
void attempts_show(Worker *worker);

/* How many more may begin. */
int attempts_count_left(const Worker *worker);

/* Whether the check, when it last ran on the current one, failed less than where that began. */
bool attempts_has_progress(const Work *work);

/* Ends the current one. `reason` and `detail` are NULL for one that has won. */
void attempts_end(Worker *worker, AttemptOutcome outcome, const char *reason, const char *detail);

/* The task is about to grow, so an attempt that has won is not the last after all. */
void attempts_take_amendment(Worker *worker);

/* The job has ended: unless one attempt has won, holds the changes of the best. */
void attempts_finish(Job *job);

/*
 * Readies those of an ended job to go on from what it holds: in the tool loop's conversation, if
 * that is the last and not `afresh`. A held change that is no start to go on from is held again
 * unless a better attempt comes. Returns whether the last attempt goes on.
 */
bool attempts_reopen(Job *job, bool afresh);

/*
 * After attempts_reopen(): the master has a new instruction, which speaks of the held change.
 * `had_passed` says whether the check had passed on that.
 */
void attempts_take_sequel(Job *job, bool had_passed, bool has_new_edit);
