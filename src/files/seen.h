/*
 * What a job's model has been shown of each file. `write` replaces a file only when the job has
 * seen all of its current content. Belongs to the job's thread.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Seen Seen;

/* From what seen_print() gave, or empty for NULL. */
Seen *seen_new(const char *text);
char *seen_print(const Seen *seen);
void seen_free(Seen *seen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Seen, seen_free)

typedef enum {
	SEEN_NOTHING,
	SEEN_STALE, /* something of an earlier content */
	SEEN_PART,
	SEEN_ALL,
} SeenState;

/* Notes that bytes `from` to `to` of the `length` that this content shows as were shown. */
void seen_add(Seen *seen, const char *path, GBytes *content, gsize from, gsize to, gsize length);

/* The model has now been sent what was shown. Until then, no file counts as seen whole by it. */
void seen_deliver(Seen *seen);

/* Notes the job's own change, after which it knows the file as well as `known` says. */
void seen_change(Seen *seen, const char *path, GBytes *content, SeenState known);

SeenState seen_state(const Seen *seen, const char *path, GBytes *content);

void seen_forget(Seen *seen, const char *path);
