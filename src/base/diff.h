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

/* The same with secrets masked, also where a hunk holds the middle of a key without its start. */
DiffCount diff_masked(const Masker *masker, const char *path, GBytes *before, GBytes *after,
		      int context, GString *out);

/* A name as a diff shows it: in quotes, as Git does, if it could pass for further lines. */
char *diff_quote(const char *name);

/* `base` with both sides' changes, or NULL when they conflict. No argument is NULL. */
GBytes *diff_merge(GBytes *base, GBytes *ours, GBytes *theirs);
