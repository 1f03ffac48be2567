/* For jobs/ alone: handing a job whose attempts have all failed to its type's `escalate_to`. */
#pragma once

#include "jobs/worker.h"

/*
 * Gives the worker and its ticket the other slave, and returns true; or warns of why not, if the
 * type names one. `failed` is the attempt to tell of. The job keeps its tools and rights.
 */
bool escalation_begin(Worker *worker, const Attempt *failed);

/* The paragraph that tells the other slave how the job has failed so far. */
char *escalation_describe(const Job *job);
