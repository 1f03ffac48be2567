/* For jobs/ alone: what an attempt is worth. The model's word never decides. */
#pragma once

#include "jobs/worker/worker.h"

/* The runner has finished or stopped: ends the attempt, or sends a failure back for repair. */
void judge_attempt(Worker *worker);

/* Whether `stop_on_pass` wants the check now; and that run, with which the attempt may win. */
bool judge_is_due(const Worker *worker);
void judge_progress(Worker *worker);
