/*
 * A job writes a file before it stores the record that names it. A pin keeps sweeps off the file in
 * between, and lasts until the job has ended. Thread-safe.
 */
#pragma once

#include "base/text.h"

typedef struct Pins Pins;

Pins *pins_new(void);
void pins_free(Pins *pins);

/* Before the file is looked for or written. */
void pins_add(Pins *pins, const char *name, const char *job);

/* Drops the pins of all other jobs. */
void pins_keep_only(Pins *pins, Strings jobs);

/* Removes `paths`, as tree_remove() does, unless `name` is pinned. Returns the bytes freed. */
gint64 pins_remove_unpinned(Pins *pins, const char *name, Strings paths);
