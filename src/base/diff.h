/* Line diffs and three-way merges of exact bytes, by libgit2. NULL is an absent file. Thread-safe.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	int added, removed; /* lines; both 0 for a binary file */
	bool binary;
} DiffCount;

/* Counts the change and, unless `out` is NULL, appends it as a unified diff of `path`. */
DiffCount diff_bytes(const char *path, GBytes *before, GBytes *after, int context, GString *out);

/* `base` with both sides' changes, or NULL when they conflict. No argument is NULL. */
GBytes *diff_merge(GBytes *base, GBytes *ours, GBytes *theirs);
