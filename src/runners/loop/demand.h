/*
 * For the tool loop alone: limiting what the next reply may be, where the job's state leaves no
 * doubt that it must be a call. The tools on offer stay the same, so the cache holds.
 */
#pragma once

#include "runners/loop/agent.h"

/* Adds to `question`, which has its tools, what its reply must be. */
void demand_apply(Agent *agent, Question *question);

/* Says in the log how the last question was limited, if it was. */
void demand_log(Agent *agent);

/* When all calls of a round have run: decides whether the next reply must be a call. */
void demand_review(Agent *agent);
