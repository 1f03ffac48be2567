/*
 * Text files a character at a time. iconv would convert them, but cannot say which bytes a
 * character came from, and an edit must keep all the others, the invalid ones included.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
	ENCODING_UTF8,
	ENCODING_WINDOWS_1252, /* serves for Latin-1 too */
	ENCODING_UTF16_LE,
	ENCODING_UTF16_BE,
} Encoding;

const char *encoding_name(Encoding encoding);

/* The length of the byte order mark, and what it names; 0 and UTF-8 when there is none. */
gsize encoding_read_mark(const char *bytes, gsize length, Encoding *encoding);

/* For what is not: UTF-8 with stray bytes, or Windows-1252, whichever more of it is. */
Encoding encoding_guess(const char *bytes, gsize length);

/* Takes one character from `*at`, which is before `end`. What is invalid reads as U+FFFD. */
gunichar encoding_take(Encoding encoding, const char **at, const char *end);

/* Appends a character; false when the encoding lacks it. */
bool encoding_put(Encoding encoding, gunichar c, GString *out);
