/* For jobs/ alone: a job's list of attempts. Each has a workspace of its own, and one runner. */
#pragma once

#include "jobs/worker/worker.h"

/* Opens the runner of an attempt that was under way when the job was stored. */
bool attempts_resume(Worker *worker, GError **error);

/* Brings the workspace and the runner's host up to date with the job. */
void attempts_show(Worker *worker);

/* The same for the point from which a new attempt would begin. */
void attempts_show_base(Worker *worker);

/* Opens the runner of the current attempt, which takes `messages`. */
void attempts_open_runner(Worker *worker, GPtrArray *messages);

/* The check of the attempt with this number; for 0, that of the user's files. */
const CheckOutcome *attempts_check_at(const Work *work, int number);

/* Whether any was a text edit. */
bool attempts_have_text(const Work *work);

/* How many may begin in all, how many count as begun, and how many more may. */
int attempts_limit(const Job *job, bool edits_text);
int attempts_count_used(const Job *job);
int attempts_count_left(const Worker *worker);
