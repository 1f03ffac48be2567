/* For jobs/ alone: ending an attempt, and choosing the one whose change the job holds. */
#pragma once

#include "jobs/worker/worker.h"

/* Whether the check, when it last ran on the current attempt, failed less than where that began. */
bool outcome_is_progress(const Work *work);

/* Ends the current attempt. `reason` and `detail` are NULL for one that has won. */
void outcome_end_attempt(Worker *worker, AttemptOutcome outcome, const char *reason,
			 const char *detail);

/* The job has ended: unless one attempt has won, holds the changes of the best. */
void outcome_hold_best(Job *job);

/* Its number: of equals, that with the fewest faults, then the later. 0 if none changed a file. */
int outcome_find_best(const Work *work);
