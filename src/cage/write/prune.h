/* Removing folders that hold no file. */
#pragma once

#include "cage/cage.h"

/* Removes the folders above the canonical `path`, up to and with `top`, as long as they are empty.
 */
void cage_prune(const Cage *cage, const char *path, const char *top);

/* Whether `name` in an open folder is a folder with nothing but folders beneath it. */
bool prune_is_bare(int above, const char *name);

/* Removes such a folder. */
void prune_bare(int above, const char *name);
