/* The character set of a response, found as the HTML standard says. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * `body` as valid UTF-8 without a byte order mark; it may hold NULs. The mark decides, else the
 * charset in `content_type` (may be NULL), else what `markup` declares near its start, else UTF-8.
 */
GString *charset_decode(const GString *body, const char *content_type, bool markup, GError **error);

/* Line ends become "\n", and control characters, which could steer a terminal, go. */
void charset_drop_controls(GString *text);
