/*
 * Strict JSON as spans of its own text, for values that pass through unchanged: nothing is copied,
 * and no number is rounded. A text is checked once; all else here relies on that check. An absent
 * value is a Raw without text, and every function takes one.
 */
#pragma once

#include "base/text.h"

#define RAW_MAX_DEPTH 200

typedef struct {
	const char *text;
	gsize length;
} Raw;

/* For printf's "%.*s". */
#define RAW_FORMAT(raw) (int)(raw).length, (raw).text

/* The one value in `text`, less a BOM and white space. Absent unless it is JSON in UTF-8. */
Raw raw_parse(const char *text, gsize length);

/* Text that is known to be one JSON value, with nothing around it; or NULL. */
Raw raw_of(const char *text);

/* Its first character, which tells the type: one of {["tfn, a digit or a minus. 0 when absent. */
static inline char raw_kind(Raw value)
{
	return value.text ? *value.text : '\0';
}

/* Whether it is spelled as the JSON text `json`, like "true"; and whether it is this string. */
bool raw_is(Raw value, const char *json);
bool raw_says(Raw value, const char *string);
bool raw_is_among(Raw value, Strings strings);

/* A member of an object. Of two with one key the last counts, as in most parsers. */
Raw raw_get(Raw object, const char *key);

/* A step through an object or an array. Start with a zeroed one. */
typedef struct {
	Raw key; /* with its quotes; absent in an array */
	Raw value;
} RawEntry;

bool raw_next(Raw container, RawEntry *entry);

#define raw_foreach(entry, container) for (RawEntry entry = { 0 }; raw_next(container, &(entry));)

/* What a string says: whole, or up to a NUL in it. NULL for other values. */
GString *raw_decode(Raw value);
char *raw_string(Raw value);

/* The code unit that any text at `at` spells as \uXXXX, or -1. */
int raw_code_unit(const char *at);

/* A whole number, or `fallback`. */
gint64 raw_int(Raw value, gint64 fallback);

/* Appends the value, or copies it (NULL when absent), with spaces in place of line ends. */
void raw_append(GString *out, Raw value);
char *raw_copy(Raw value);

/* Ends an object or an array whose entries were each followed by a comma. */
void raw_close(GString *out, char bracket);
