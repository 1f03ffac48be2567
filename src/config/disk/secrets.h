/* secrets.json: an object of names and values beside the configuration, for its owner alone. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Where the secrets of the configuration file at `config_path` are kept. */
char *secrets_locate(const char *config_path);

/*
 * Names to values; empty when there is no file, which `exists` (may be NULL) tells. Refuses a file
 * that is empty, or that other users can read.
 */
GHashTable *secrets_load(const char *path, bool *exists, GError **error);

/* Refuses a name that is no variable name, and a value too short to be masked. */
bool secrets_check(const char *name, const char *value, GError **error);
bool secrets_check_name(const char *name, GError **error);

/*
 * Sets one secret in the file, or removes it when `value` is NULL. An existing value gives way only
 * to `replace`. Atomic, also between processes.
 */
bool secrets_change(const char *path, const char *name, const char *value, bool replace,
		    GError **error);
