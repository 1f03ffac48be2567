/* For jobs/ alone: a long text that a job keeps in a file, such as all that its command printed. */
#pragma once

#include "jobs/worker/worker.h"

bool output_store(Queue *queue, Job *job, Span text, GError **error);

/* NULL when the job has none, or it was swept. */
GBytes *output_load(Queue *queue, const Job *job);

/*
 * Gives a reading's runner its input, after running `output_of` if that is yet to be done. False if
 * the job ended or halted.
 */
bool output_provide(Worker *worker);
