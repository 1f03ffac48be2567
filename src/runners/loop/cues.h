/*
 * What the wording of a task or an answer suggests, in English and German. These are guesses: they
 * choose a hint or a warning, and never decide what is allowed or whether a job succeeded.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CUES_NAMED 4

/* How strongly a task suggests a tool: from 0, not at all, to CUES_NAMED. */
int cues_suggest_tool(const char *task, const char *tool);

/* Whether a sentence of the task is an order to change files, or to create one that it names. */
bool cues_order_change(const char *task);
bool cues_order_creation(const char *task);

/* Whether it orders an addition and no other change; whether it speaks of taking anything away. */
bool cues_order_addition(const char *task);
bool cues_allow_loss(const char *task);

/* The words of a task that look like a file's path; NULL when there are none. */
GStrv cues_find_files(const char *task);

/* Whether a reply ends by saying what its author is about to do. */
bool cues_announce(const char *reply);

/* Whether a reply says that its author has changed files; with `passive`, also without an "I". */
bool cues_claim_change(const char *reply, bool passive);
