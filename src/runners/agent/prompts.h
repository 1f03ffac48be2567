/* What an outside agent is told. */
#pragma once

#include "runners/runner.h"

#define ACP_ASK_FOR_NOTE                                                                           \
	"Your context is nearly full, and another thread will take this task over. Use no tool "   \
	"now. Reply with a handover note of at most 300 words: what is done, what is left, what "  \
	"you decided and why, and how to check each of these."

/* All that a new thread must know. `note` is that of the thread before, or NULL. */
char *acp_prompt_brief(const RunnerHost *host, const char *note);

/* For a thread whose turn was cut short. `steered` is what it was sent in that turn, or NULL. */
char *acp_prompt_go_on(const RunnerHost *host, const char *steered);

/* Appends a paragraph that names files to be read, unless there are none. */
void acp_prompt_add_files(const RunnerHost *host, Strings files, GString *out);
