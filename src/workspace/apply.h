/*
 * Bringing changes into the user's tree, and taking them out again. Both first make a plan, which
 * touches nothing: a list of changes from the files as they are now. The caller stores the plan,
 * and then commits it. Thread-safe.
 */
#pragma once

#include "workspace/change.h"

/*
 * Merges each change three-way with what others have done to its file, and sets `*merged` if that
 * was needed. A change that is there already drops out. Fails with ERR_CONFLICT, naming the files.
 */
Changes *apply_plan(const WorkTree *tree, const Changes *changes, bool *merged, GError **error);

/* Whether the changes of several plans, oldest first, could be applied one after another. */
bool apply_try(const WorkTree *tree, const Changes *series, GError **error);

/* apply_plan() for taking back `history`: changes that were applied, oldest first. */
Changes *apply_plan_undo(const WorkTree *tree, const Changes *history, GError **error);

/*
 * Makes all of a plan or, after a failure, none: also on a full disk, and when a file has changed
 * since the plan (ERR_CONFLICT). After a crash, committing the same plan again finishes it, and
 * removes the drafts that were left among the user's files. A change to a site's item is
 * brought up to date with what WordPress made of it: its id, and the text that it stored. A site
 * may be out of reach halfway; `left` then marks the changes that could not be taken back.
 */
bool apply_commit(const WorkTree *tree, const Changes *plan, GError **error);

/*
 * A hash that changes when a file or link in `folder` or in a writable root does, unless Git
 * ignores it. It is new each time when the roots hold too many files outside `folder` to look at
 * them all.
 */
char *apply_stamp(const WorkTree *tree, const char *folder, GCancellable *cancel);
