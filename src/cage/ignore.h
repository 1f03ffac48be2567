/* Patterns as in .gitignore. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A stack of patterns, of which the last that matches decides. Matching is thread-safe. */
typedef struct Ignore Ignore;

Ignore *ignore_new(void);
void ignore_free(Ignore *ignore);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ignore, ignore_free)

/* Pushes the lines of `text`, which may be NULL, for paths less their first `base` bytes. */
void ignore_push(Ignore *ignore, const char *text, gsize base);

/* The height of the stack, and the way back to it. */
guint ignore_height(const Ignore *ignore);
void ignore_pop(Ignore *ignore, guint height);

/* Whether the patterns above the height `floor` select `path` itself. */
bool ignore_matches(const Ignore *ignore, guint floor, const char *path, bool is_folder);
