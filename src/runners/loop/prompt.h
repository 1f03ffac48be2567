/* For the tool loop alone: how a conversation opens. */
#pragma once

#include "runners/loop/agent.h"

/* The same for every job of a slave type, so that they share the server's cache. */
char *prompt_system(const Agent *agent);

/* Replaces the messages with the system prompt and one that holds `before`, the task and `after`.
 */
void prompt_open(Agent *agent, const char *before, const char *after);

/* An attached file as a message shows it. */
char *prompt_fence(const char *name, const char *text);
