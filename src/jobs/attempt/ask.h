/* For jobs/ alone: a worker's dealings with the model server, and outlasting its failures. */
#pragma once

#include "jobs/worker/worker.h"

/* Makes the worker's `target` and `profile`, and its host's context, those of the held backend. */
bool ask_probe(Worker *worker);

/* RunnerHost.ask, for a Worker. A failure waits, moves the job or ends it, as suits the failure. */
Asked ask_model(void *worker, Question *question, const PatchEnd *end, Reply *reply);

/* Whether more replies to the last question are on their way, from slots that were free. */
bool ask_has_samples(const Worker *worker);

/* Stops those, and counts what they have cost. */
void ask_drop_samples(Worker *worker);

/* Stores what the last step has shown of the model. */
void ask_remember(Worker *worker);
