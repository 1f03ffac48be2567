/*
 * The reverts of jobs, once they are armed. A timer dies with its machine, so a thread looks after
 * each open revert when the gateway starts and when the revert is due. Thread-safe.
 */
#pragma once

#include "jobs/queue.h"
#include "jobs/record/job.h"

typedef struct Reverts Reverts;

/* Begins with those that earlier gateways have left open. */
Reverts *reverts_start(Queue *queue, const Config *config);
void reverts_stop(Reverts *reverts);

/* Adds the last revert of a job that has been stored with it. */
void reverts_watch(Reverts *reverts, const Job *job);

/* Tells the machines that the job's armed reverts are not needed. */
bool reverts_confirm(Queue *queue, const Job *job, GError **error);
