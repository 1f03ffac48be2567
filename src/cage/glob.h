/* Which files a caller means by "*.c", "*.{c,h}", "*.c,*.h" or "!*.min.js". */
#pragma once

#include "cage/ignore.h"

/* Adds the patterns, for paths beneath the canonical `folder`, to those that select files. */
void glob_push(Ignore *patterns, const char *glob, const char *folder);

/* Refuses a glob (may be NULL) that is too long, or has more alternatives than glob_push() takes.
 */
bool glob_check(const char *glob, GError **error);
