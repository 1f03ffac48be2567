/* What matters in a failing command's output. Pure functions; `output` may hold any bytes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The useful lines, in order, as valid UTF-8 without escape sequences, within `limit` bytes. */
char *digest_lines(const GString *output, gsize limit);

/* `text` without escape sequences, and without control characters but for tabs and line feeds. */
char *digest_strip(const char *text, gsize length);

/* Whether a line, taken by itself, says why something failed. */
bool digest_states_cause(const char *line, gsize length);

/* A hash that two runs share when they failed alike, whatever their times and addresses. */
char *digest_signature(const GString *output);
