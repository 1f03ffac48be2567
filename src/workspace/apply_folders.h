/* The folders that come and go with a plan's files. */
#pragma once

#include "workspace/change.h"

/*
 * Fills in the folder fields of a plan's changes. A deletion takes along the folders that it
 * empties; when the plan takes back the history `undone`, only those that were made for that.
 * Adds the path of each change to `conflicts` that a file, a link or a folder is in the way of.
 */
void folders_plan(const Cage *cage, Changes *plan, const Changes *undone, GPtrArray *conflicts);

/* The path in an entry of Change.removed_folders or restored_folders. `mode` may be NULL. */
const char *folders_parse(const char *entry, int *mode);
