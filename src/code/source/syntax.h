/* Whether a file still parses. Thread-safe. */
#pragma once

#include <gio/gio.h>

#include "config/config.h"

/*
 * The complaint about `after`, in a line or two, if `before` parses (or is NULL) and `after` does
 * not; else NULL. Asks the language's own checker, in the sandbox, where `env` leads to one.
 */
char *syntax_find_break(const Config *config, Strings env, const char *path, GBytes *before,
			GBytes *after, GCancellable *cancel);
