/* For workspace/ alone: the part of apply.h for the items of WordPress sites. */
#pragma once

#include "workspace/change.h"

/*
 * Adds to `plan` what each item is to become. `net` has such changes alone, sorted. Sets `*merged`
 * if others have changed an item meanwhile, and adds the borrowed path of each that cannot be
 * merged to `conflicts`.
 */
bool sites_plan(const WorkTree *tree, const Changes *net, bool undoing, Changes *plan, bool *merged,
		GPtrArray *conflicts, GError **error);

/*
 * Makes the site changes of a plan or, after a failure, takes back those that it has made. Each
 * that is made gets the path and the new side that WordPress gave it. After a crash, committing the
 * same plan again goes on where it was.
 */
bool sites_commit(const WorkTree *tree, const Changes *plan, GError **error);

/*
 * Takes back what that has made. What cannot be taken back is marked as `left`, and is named in
 * `error`, which is set already.
 */
void sites_revert(const WorkTree *tree, const Changes *plan, GError **error);
