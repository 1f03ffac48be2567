/*
 * For the tool loop alone: what ends a conversation that is going nowhere. Each guard warns the
 * model before its last round.
 */
#pragma once

#include "runners/loop/agent.h"

/* Rounds and time, before a question. */
void guards_check_allowance(Agent *agent);

/* A round that is of no use gets `correction`; too many in a row end with `reason`. */
void guards_count_bad(Agent *agent, const char *reason, const char *problem,
		      const char *correction);

/* Likewise for a round of reasoning alone. */
void guards_count_reasoning(Agent *agent, const char *correction);

/* Whether the model has not lately had this result for this path, which may be NULL. */
bool guards_is_news(Agent *agent, const char *path, const char *result);

/* Repeats, bare calls and budgets, when all calls of a round have run. */
void guards_judge_calls(Agent *agent);
