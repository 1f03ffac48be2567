/* For jobs/ alone: handing a job whose attempts have all failed to its type's `escalate_to`. */
#pragma once

#include "jobs/worker/worker.h"

/*
 * Gives the worker and its ticket the other slave, and returns true; or warns of why not, if the
 * type names one. `failed` is the attempt to tell of. The job keeps its tools and rights.
 */
bool escalation_begin(Worker *worker, const Attempt *failed);

/* Adds to the other slave's brief how the job has failed so far. */
void escalation_tell(Worker *worker);
