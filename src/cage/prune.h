/* Removing the folders that were made for a file which is gone again. */
#pragma once

#include "cage/cage.h"

/* Removes the folders above the canonical `path`, up to and with `top`, as long as they are empty.
 */
void cage_prune(const Cage *cage, const char *path, const char *top);
