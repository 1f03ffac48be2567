/* For jobs/ alone: the steps of a job in which a model works. */
#pragma once

#include "jobs/worker.h"

/* Gives a new worker its tools, its workspace and, if an attempt is under way, its runner. */
bool delegation_open(Worker *worker, GError **error);

/* Also for a worker that is no delegation's. */
void delegation_close(Worker *worker);

/* One step: of a runner, of judging an attempt, or of applying the one that won. */
void delegation_step(Worker *worker);

/* After the last step: holds the best attempt of a job that did not end well, and tidies up. */
void delegation_finish(Worker *worker);

/* Whether a job that is done has unread amendments. It then runs again. */
bool delegation_must_go_on(Worker *worker);

/* Those amendments, as rows of their text. May be NULL. */
GPtrArray *delegation_load_amendments(const Worker *worker);

/* Tells the runner of them, and of `files` (may be NULL) with the last. */
void delegation_take_amendments(Worker *worker, Strings files, bool is_restart);

/* From the next attempt on, `slave` works in place of the one that the job was started with. */
void delegation_take_slave(Worker *worker, const SlaveConfig *slave);

/* Ends the job, and returns false, if the one that it follows has not ended well. */
bool delegation_may_follow(Worker *worker);
