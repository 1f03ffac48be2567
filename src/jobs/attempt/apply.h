/* For jobs/ alone: when a job's change reaches the user's files. */
#pragma once

#include "jobs/worker/worker.h"

/* The step after an attempt has won: applies or holds its change, and ends the job. */
void apply_deliver(Worker *worker);

/* Applies the running attempt's changes so far, for a command that would not see them otherwise. */
bool apply_early(Worker *worker, GError **error);
