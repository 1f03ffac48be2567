/*
 * Notices when the configuration, its secrets, projects or modules are saved. The kernel queues an
 * event before the save returns, so the very next request sees the change, for one system call.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct ConfigWatch ConfigWatch;

/* The files' contents, as digests. */
typedef struct {
	guint8 settings[32], modules[32];
} ConfigDigests;

ConfigWatch *config_watch_new(const char *config_path);
void config_watch_free(ConfigWatch *config_watch);

/* Whether a file may have changed since the last look. Thread-safe. */
bool config_watch_has_events(const ConfigWatch *config_watch);

/* Reads the files. Lets a save that is under way end, unless they are as `before` (or NULL). */
ConfigDigests config_watch_poll(ConfigWatch *config_watch, const ConfigDigests *before);
