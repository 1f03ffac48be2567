/*
 * Notices when the configuration, its secrets, projects or modules are saved. The kernel queues an
 * event before the save returns, so the very next request sees the change, for one system call.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Lookout Lookout;

/* The files' contents, as digests. */
typedef struct {
	guint8 settings[32], modules[32];
} Sighting;

Lookout *lookout_new(const char *config_path);
void lookout_free(Lookout *lookout);

/* Whether a file may have changed since the last look. Thread-safe. */
bool lookout_is_stirred(const Lookout *lookout);

/* Reads the files. Lets a save that is under way end, unless they are as `before` (or NULL). */
Sighting lookout_look(Lookout *lookout, const Sighting *before);
