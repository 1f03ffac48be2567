/*
 * The jobs in which no model works. Such a job is a master's command, a
 * master's write that the owner must allow, or only the question whether something else may be
 * done.
 */
#pragma once

#include "jobs/worker/worker.h"

/* A job for `order`, which is no delegation. Not yet stored. */
Job *direct_new(const Call *call, const Order *order, GError **error);

/* Starts the job, which it takes, and returns its id. */
char *direct_start(const Call *call, Job *job, GError **error);

/* For queue_open(): the one step of such a job, which ends it unless it is halted. */
void direct_step(Worker *worker);
