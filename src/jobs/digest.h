/* What matters in a failing command's output. Pure functions; `output` may hold any bytes. */
#pragma once

#include <glib.h>

/* The useful lines, in order, as valid UTF-8 without escape sequences, within `limit` bytes. */
char *digest_lines(const GString *output, gsize limit);

/* A hash that two runs share when they failed alike, whatever their times and addresses. */
char *digest_signature(const GString *output);
