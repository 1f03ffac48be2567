/* Regular expressions over bytes, in which ^ and $ mean a line's ends. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `pattern` is static and valid. It is compiled once, and the result is borrowed. */
GRegex *pattern_get(const char *pattern);

bool pattern_occurs(const char *pattern, const char *text);
int pattern_count(const char *pattern, const char *text);

/* `replacement` may refer to groups, as in g_regex_replace(). */
char *pattern_replace(const char *pattern, const char *text, const char *replacement);

/* Runs the next statement with `match` at each match in turn. */
#define pattern_foreach(match, pattern, text)                                                      \
	for (g_autoptr(GMatchInfo)(match) = pattern_match(pattern, text);                          \
	     g_match_info_matches(match); g_match_info_next(match, NULL))

GMatchInfo *pattern_match(const char *pattern, const char *text);

/* Whether `text` holds `word` with no letter, digit or underscore on either side. */
bool text_has_word(const char *text, const char *word);
