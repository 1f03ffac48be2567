/*
 * What the wording of a task or an answer suggests, in English and German. These are guesses: they
 * choose a hint or a warning, and never decide what is allowed or whether a job succeeded.
 */
#pragma once

#include <stdbool.h>

/* How strongly a task suggests a tool: 0 not at all, 1 by its verbs, 2 by naming it. */
int cues_suggest_tool(const char *task, const char *tool);

/* Whether a reply ends by saying what its author is about to do. */
bool cues_announce(const char *reply);

/* Whether a reply says that its author has changed files; with `passive`, also without an "I". */
bool cues_claim_change(const char *reply, bool passive);
