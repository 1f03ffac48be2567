/*
 * Line diffs and three-way merges of exact bytes, in memory that grows with the change and not with
 * the file. NULL is an absent file. Thread-safe.
 */
#pragma once

#include "base/mask.h"

typedef struct {
	int added, removed; /* lines; both 0 for a binary file */
	bool binary;
	bool failed; /* the lines could not be compared, and the counts mean nothing */
} DiffCount;

/* Counts the change and, unless `out` is NULL, appends it as a unified diff of `path`. */
DiffCount diff_bytes(const char *path, GBytes *before, GBytes *after, int context, GString *out);

/*
 * The two halves of that. With a `masker` secrets are hidden, also where a hunk holds the middle of
 * a key without its start.
 */
void diff_append_names(GString *out, const char *path, bool existed, bool exists);
DiffCount diff_append_hunks(GString *out, const Masker *masker, GBytes *before, GBytes *after,
			    int context);

/* `base` with both sides' changes, or NULL when they conflict. No argument is NULL. */
GBytes *diff_merge(GBytes *base, GBytes *ours, GBytes *theirs);
