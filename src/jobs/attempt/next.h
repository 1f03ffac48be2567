/* For jobs/ alone: which attempt comes next, if any. */
#pragma once

#include "jobs/worker/worker.h"

/* Starts the next attempt, after the checks that it needs, or ends the job when none is left. */
void next_begin_attempt(Worker *worker);
