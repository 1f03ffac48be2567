/* The short text from which a client's model learns when to delegate. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
	SKILL_WRITTEN,
	SKILL_CURRENT,
	SKILL_FOREIGN, /* a file of the user's own is there, and stays */
} SkillOutcome;

/* Where it goes in the folder that a client has for skills. */
char *skill_locate(const char *folder);

/* Writes it or, in a file that has it, only the text between its marks. */
bool skill_install(const char *path, SkillOutcome *outcome, GError **error);
