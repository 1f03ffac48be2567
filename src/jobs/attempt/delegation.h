/* For jobs/ alone: the steps of a job in which a model works. */
#pragma once

#include "jobs/worker/worker.h"

/* Gives a new worker its tools, its workspace and, if an attempt is under way, its runner. */
bool delegation_open(Worker *worker, GError **error);

/* One step: of a runner, of judging an attempt, or of applying the one that won. */
void delegation_step(Worker *worker);

/* After the last step: holds the best attempt of a job that did not end well, and tidies up. */
void delegation_finish(Worker *worker);

/* Whether a job that is done has unread amendments. It then runs again. */
bool delegation_must_go_on(Worker *worker);
