/* Trying an agent out without a job, for `doctor`. It costs no tokens. Thread-safe. */
#pragma once

#include "config/config.h"

/*
 * Starts the agent, opens a thread and chooses the model of each slave type that names it, giving
 * each request up to `seconds`. Returns a phrase on what it found.
 */
char *acp_probe(const Config *config, const AgentConfig *agent, int seconds, GError **error);
