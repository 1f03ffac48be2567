/*
 * The master's check, and how jobs end by it. Only its exit status decides, never the model's word.
 * All of this also serves a job that has no check.
 */
#pragma once

#include "jobs/worker.h"

#define CHECK_REMINDER "`%s` must pass afterwards, and is run for you."

/* Accounts for a command that a crash interrupted. */
void check_recover(Worker *worker);

/* Runs the check before the job, once. False when the job ended or was halted meanwhile. */
bool check_before(Worker *worker);

/* What the first message says of the check. */
char *check_introduce(const Job *job);

/* Whether `stop_on_pass` wants a run now; and that run, which may end the job. */
bool check_is_due(const Worker *worker);
void check_progress(Worker *worker);

/* The model says that it is finished: ends the job, or sends the failure back for repair. */
void check_answer(Worker *worker);

/* A guard stopped the model: ends the job, with the check's view of what it left behind. */
void check_leftovers(Worker *worker);
