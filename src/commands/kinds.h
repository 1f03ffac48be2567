/* What a command line looks like: guesses from its words, by the lists under `shell`. */
#pragma once

#include "config/schema/shell.h"

/* Whether it has a build, scan or conversion in it. */
bool kinds_is_heavy(const ShellConfig *config, const char *line);

/* The first of its commands that could lock the owner out of a machine, or NULL. */
char *kinds_find_lockout(const ShellConfig *config, const char *line);
