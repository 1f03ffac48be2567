/* For jobs/ alone: a job's long texts, a page at a time. */
#pragma once

#include "jobs/inside.h"

/* Appends as much of its "log", "journal", "answer", "output" or "diff" from `offset` on as the
 * call takes.
 */
void page_append(const Call *call, const Job *job, const char *show, gsize offset, GString *out);
