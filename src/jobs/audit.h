/* What a master should know of a job's changes before it trusts them, computed from the ledger. */
#pragma once

#include "jobs/job.h"

/* Whether the job changed an existing test or the check's own script, so that a pass proves less.
 */
bool audit_touches_check(const Job *job);

/* Whether a file is a test, or the check's script. */
bool audit_is_test(const Job *job, const char *path);

/* The receipt's warnings: those stored with the job, then the computed ones. May be NULL. */
GStrv audit_warnings(const Job *job);
