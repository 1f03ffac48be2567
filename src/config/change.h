/* The one way in which a program changes the configuration files. */
#pragma once

#include "config/config.h"

typedef struct {
	const char *key; /* dotted; a section or a whole entry, such as "listeners.lan", too */
	/*
	 * As people type it: JSON, or a string without its quotes. NULL removes the key from the
	 * file. Where the key is a choice, one value moves to the front and an array replaces it.
	 */
	const char *value;
} ConfigEdit;

typedef struct ConfigChange {
	const ConfigEdit *edits; /* ends with an empty row; all are made, or none */
	const char *project;	 /* whose file is changed; NULL: the central one */
	const char *revision;	 /* on which it is based; NULL: whatever the files hold now */
	const char *folder;	 /* where relative paths in values start; NULL: as in the file */
	bool tunable_only;	 /* over MCP: tunable keys of entries and projects that exist */
	bool removes_project;	 /* deletes the file of `project`; `edits` is empty */
} ConfigChange;

/* What the folders above this one check in a configuration. */
typedef bool (*ConfigVet)(const Config *config, GError **error);

/* Applies `vet` to the central configuration and to that of each project. */
bool config_vet(const Config *config, ConfigVet vet, GError **error);

/*
 * Changes the file at `path` (NULL: the default one) or a project's beside it, and returns the
 * central configuration that results. Atomic, also between processes. Nothing is written unless
 * the result is valid; a stale revision is ERR_CONFLICT. See settings_change() in tools/settings.h.
 */
Config *config_change(const char *path, const ConfigChange *change, ConfigVet vet, GError **error);
