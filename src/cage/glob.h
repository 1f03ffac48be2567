/* Which files a caller means by "*.c", "*.{c,h}", "*.c,*.h" or "!*.min.js". */
#pragma once

#include "cage/cage.h"
#include "cage/ignore.h"

/*
 * Adds the patterns, for paths beneath the canonical `folder`, to those that select files.
 * Brackets, braces and commas stand for themselves in a name that something there has, such as
 * "[lang]".
 */
void glob_push(const Cage *cage, Ignore *patterns, const char *glob, const char *folder);

/* Refuses a glob (may be NULL) that is too long, or has more alternatives than glob_push() takes.
 */
bool glob_check(const char *glob, GError **error);

/* Whether `text` has a wildcard. A file or folder of exactly that name still comes first. */
bool glob_has_wildcard(const char *text);

/* The last folder that `glob` names in full. `*rest` gets the pattern for what is beneath it. */
char *glob_split(const char *glob, const char **rest);

/*
 * The canonical paths of the files that `entries` stand for, each once, in the order of the
 * entries. An entry is a file, a folder or a glob, and one that begins with "!" takes files out
 * again. Folders and globs leave out what cage_walk() does. Fails past `limit` files.
 */
GStrv glob_list(const Cage *cage, Strings entries, guint limit, GCancellable *cancel,
		GError **error);
