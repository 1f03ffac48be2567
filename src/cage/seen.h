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
