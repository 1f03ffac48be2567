/* What the gateway measured of a job, in few words. */
#pragma once

#include "board/board.h"
#include "jobs/job.h"

/* "job ID: STATE", with the reason in brackets, and no line end. */
void receipt_append_head(GString *out, const Job *job);

/*
 * All that follows the head, each line after a line end, within about `limit` bytes. `standing` is
 * the job's, whose state the job has been given. `chain` tells of earlier jobs, and may be empty.
 */
void receipt_append_body(GString *out, const Job *job, const Standing *standing, const char *chain,
			 gsize limit);

/* The head, the check, the changes and the start of the answer: for a job that follows this one. */
void receipt_append_brief(GString *out, const Job *job);
