/* The few things about strings and string lists that GLib lacks. All are thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A read-only NULL-terminated list of strings. NULL is the empty list everywhere below. */
typedef const char *const *Strings;

#define STRINGS(...) ((Strings)(const char *const[]){ __VA_ARGS__, NULL })

#define strv_foreach(item, list) for (Strings item = (Strings)(list); (item) && *(item); (item)++)

/* Sets two pointer variables for each member of a GHashTable. */
#define table_foreach(key, value, table)                                                           \
	for (GHashTableIter iter, *at = (g_hash_table_iter_init(&iter, table), &iter);             \
	     g_hash_table_iter_next(at, (void **)&(key), (void **)&(value));)

bool strv_is_empty(Strings list);
bool strv_has(Strings list, const char *text);

/* Whether `text` matches one of `patterns`, in which * and ? are wildcards. */
bool strv_matches(Strings patterns, const char *text);

char *strv_join(Strings list, const char *separator);

/* Appends a copy of `text` to `*list`, which may be NULL, unless it is there already. */
void strv_add(GStrv *list, const char *text);

/* For sorting an array of strings. */
int text_compare(const void *a, const void *b);

/* In a function whose last named parameter is `format`: the formatted text, newly allocated. */
#define TEXT_FORMAT_REST(format)                                                                   \
	({                                                                                         \
		va_list rest;                                                                      \
		char *formatted;                                                                   \
		va_start(rest, format);                                                            \
		formatted = g_strdup_vprintf(format, rest);                                        \
		va_end(rest);                                                                      \
		formatted;                                                                         \
	})

/* Frees `*slot` and stores `text` there: a copy, or the string itself. Either may be NULL. */
void text_set(char **slot, const char *text);
void text_take(char **slot, char *text);

/* Whether `text` is NULL or only white space. */
bool text_is_blank(const char *text);

/* The greatest length up to `limit` that does not split a UTF-8 character of `text`. */
gsize text_fit(const char *text, gsize length, gsize limit);

/* `text` as one line of valid UTF-8, cut to about `limit` bytes with "…". */
char *text_excerpt(const char *text, gsize limit);

/* Edit distance in bytes, ignoring ASCII case. Only the first 255 bytes of each count. */
guint text_distance(const char *a, const char *b);

/* The choice that `text` is most likely a misspelling of, or NULL when none is near. */
const char *text_nearest(const char *text, Strings choices);

/* "45s", "2m10s", "1h05m". */
char *text_duration(double seconds);

/* "s" unless `count` is 1. */
const char *text_plural(gint64 count);

/* `length` random characters from an alphabet without look-alikes; unguessable. */
char *text_random(gsize length);

/* `path` with a leading "~" expanded, and the reverse for showing a path. */
char *path_expand(const char *path);
char *path_abbreviate(const char *path);

/* Whether `path` is `folder` or lies beneath it. Both are absolute and canonical. */
bool path_is_within(const char *path, const char *folder);
bool path_is_within_any(const char *path, Strings folders);

/* Whether `name` is one of the space-separated `words`, apart from case, '_' and '-'. */
bool text_spells(const char *words, const char *name);

/* How many of the bytes are UTF-8 without a NUL, from the start. Quicker than GLib's check. */
gsize text_count_valid(const char *bytes, gsize length);
