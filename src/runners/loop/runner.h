/* The runner that gives the model tools, and lets it work round by round. */
#pragma once

#include "runners/loop/agent.h"
#include "runners/runner.h"

/* Its state is an AgentState. */
extern const RunnerType loop_runner;

/* Fails with ERR_OVERFLOW when the task and `extra` leave no room to work in the model's context.
 */
bool loop_check_fit(RunnerHost *host, AgentState *state, const char *extra, GError **error);
