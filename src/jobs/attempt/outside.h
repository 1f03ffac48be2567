/* For jobs/ alone: what a worker does for a job in which an outside agent works. */
#pragma once

#include "jobs/worker/worker.h"
#include "runners/agent/hooks.h"

/* For a RunnerHost whose `data` is a Worker. */
extern const AcpHooks outside_hooks;

/* Refuses a job whose agent cannot even be started. */
bool outside_vet(const Worker *worker, GError **error);

/* Sits out a rate limit, as paused, if the agent has met one. Returns whether it had. */
bool outside_rest(Worker *worker);
