/* Whether a data file still parses: JSON, under its many names, YAML, TOML and XML. Thread-safe. */
#pragma once

#include <glib.h>

/*
 * The complaint about `after`, in one line, if `before` parses (or is NULL) and `after` does not.
 * NULL otherwise, and for every other kind of file.
 */
char *format_find_break(const char *path, GBytes *before, GBytes *after);
