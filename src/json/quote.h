/* Writing text as a JSON string. */
#pragma once

#include <glib.h>

/* Appends `text` as a JSON string, with U+FFFD for what is not UTF-8 (`length` -1: to the NUL). */
void json_quote(GString *out, const char *text, gssize length);

/* The same for what only the gateway reads back: a file's name that is not UTF-8 stays as it is. */
void json_quote_bytes(GString *out, const char *text);
