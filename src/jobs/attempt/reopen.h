/* For jobs/ alone: readying a job or an attempt that has ended to go on. */
#pragma once

#include "jobs/worker/worker.h"

/* The task is about to grow, so an attempt that has won is not the last after all. */
void reopen_for_amendment(Worker *worker);

/* Readies an ended job to run again. `afresh` gives it a new conversation. */
void reopen_job(Job *job, bool afresh);

/*
 * After reopen_job(): the master has a new instruction, which speaks of the held change.
 * `had_passed` says whether the check had passed on that.
 */
void reopen_for_sequel(Job *job, bool had_passed, bool has_new_edit);
