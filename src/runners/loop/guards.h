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

void guards_count_reasoning(Agent *agent);

/* Repeats, bare calls and budgets, when all calls of a round have run. */
void guards_judge_calls(Agent *agent);
