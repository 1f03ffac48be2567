/* A command's output, made fit to read. */
#pragma once

#include "base/mask.h"

/* Makes `output` masked, valid UTF-8 with plain line ends and no escape sequences. */
void outline_clean(GString *output, const Masker *masker);

/* Of a clean output longer than `limit` bytes: its head, its tail and the error lines between. */
char *outline_shorten(const GString *output, gsize limit);

/* Whether a line has a word such as "failed" or "denied". */
bool outline_has_trouble(const char *line, gsize length);

/* The last line that says something of an output that is not clean yet, as an excerpt; or "". */
char *outline_last_line(const GString *output, const Masker *masker);
