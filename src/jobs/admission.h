/* For jobs/ alone: putting a job to work. */
#pragma once

#include "jobs/worker/worker.h"

/* A worker with all that its kind of job needs, but for a ticket. It borrows the job. */
Worker *admission_open(Queue *queue, Job *job, GError **error);

/* The same with a ticket, for which it completes `entry`. */
Worker *admission_prepare(Queue *queue, Job *job, Entry *entry, GError **error);

/*
 * Puts a job, which it takes, on the board, stores it with `amendment` (may be NULL) and starts its
 * worker. Wants the queue's lock.
 */
bool admission_start(Queue *queue, Job *job, const char *amendment, GError **error);
