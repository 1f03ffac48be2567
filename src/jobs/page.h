/* For jobs/ alone: a job's long texts, a page at a time. */
#pragma once

#include "jobs/record/job.h"

/* Appends as much of its "log", "journal", "answer", "output" or "diff" from `offset` on as the
 * call takes.
 */
void page_append(const Call *call, const Job *job, const char *show, gsize offset, GString *out);

/*
 * For a subcommand, which needs no pages: all from `offset` on as "text", and the next offset as
 * "end". With a diff, "held" has the "name" and "diff" of each file that an ended job holds.
 */
void page_add_facts(const Call *call, const Job *job, const char *show, gsize offset);
