/*
 * Toolchains find their downloads by the mirrors and folders that their settings name, in files
 * that also hold passwords. A command gets only the part that is known to be needed. Thread-safe.
 */
#pragma once

#include "base/mask.h"

/*
 * Of a TOML, INI or NAME=value text: the entries whose key, after its table's name and a dot,
 * matches the regular expression `keys`, less all that look private. Addresses lose user and
 * password.
 */
char *settings_filter_entries(const char *text, const char *keys, const Masker *masker);

/* Of Maven's settings.xml: the local repository, mirrors and plugin groups. */
char *settings_filter_maven(const char *text, const Masker *masker);

/* Whether any of `text` may be a password or a token. */
bool settings_look_private(const char *text, const Masker *masker);

/* `text` without the user and password of its addresses; NULL if one may still hold a token. */
char *settings_clean_addresses(const char *text);

/* The first match of the regular expression in `text`, which may be NULL; or NULL. */
char *settings_search(const char *text, const char *pattern);

/* The text of a regular file of up to 16 MiB, without a BOM; or NULL. */
char *settings_read(const char *path);
