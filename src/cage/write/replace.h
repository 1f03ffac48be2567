/* What a single write and a batch of them share. Nothing outside this folder includes it. */
#pragma once

#include "base/lock.h"
#include "cage/inside.h"

/* Held by whoever writes, from the last look at a file until it is replaced. */
extern GMutex replace_lock;

/* Opens a folder, through no link. With `create`, makes what is missing of it within the roots. */
int replace_open_folder(const Cage *cage, const char *folder, bool create);

/*
 * Writes `bytes` to the file `new`, and gives it the owner and attributes of `old` (may be -1) and
 * `mode`, or if that is 0 the old one's. Sets errno.
 */
bool replace_fill(int new, int old, GBytes *bytes, mode_t mode);
