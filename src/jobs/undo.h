/* Taking back exactly one job's changes. */
#pragma once

#include "jobs/job.h"

/*
 * Reverts what the job's tools changed or, given `names` (files and folders, by commas or lines),
 * all that the job and its check did to those. Later edits by others survive through a three-way
 * merge; on a conflict nothing is touched. Marks the changes as undone; the caller stores the job.
 * Running it again after a crash finishes the work.
 */
bool undo_apply(Job *job, const char *names, GError **error);
