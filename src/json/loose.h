/*
 * Reads JSON as models write it, on the text itself, so that no value changes: json-c would clamp
 * a large number. Beyond JSON it takes single, triple and Gemma's quotes, bare keys, raw control
 * characters and unknown escapes in strings, trailing commas, comments, and Python's constants.
 * It never guesses where a string or a cut-off value would have ended.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Past white space. */
const char *loose_skip(const char *text);

/* Past white space and comments. */
const char *loose_skip_comments(const char *text);

/* Past the one comment, or the one value, that `text` begins with. NULL when there is none. */
const char *loose_past_comment(const char *text);
const char *loose_past(const char *text);

/*
 * Appends the value at `*at` to `out` as compact, strict JSON and moves past it. Brackets may be
 * left open where `closer` (may be NULL) follows a whole value. On failure `*at` stays, and `out`
 * holds rubbish.
 */
bool loose_read(const char **at, const char *closer, GString *out);

/* The same as a new string, for the value that `text` begins with. NULL for none, and for NULL. */
char *loose_copy(const char *text);

/* Where the value of a member, or an item, begins. NULL when there is none, and for NULL. */
const char *loose_member(const char *object, const char *key);
const char *loose_item(const char *array, guint index);

/* What the string that `text` begins with says. NULL for other values and for a NUL in it. */
char *loose_string(const char *text);
