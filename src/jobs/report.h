/* For jobs/ alone: what a call that has acted on a job answers with. */
#pragma once

#include "jobs/record/job.h"

/* The receipt after an action. A question in it does not count as seen. */
bool report_recount(const Call *call, const char *id, GString *out, GError **error);

/*
 * Makes the job the one that the call has reported on. `report` says what the call's text is: a
 * value of `show`, or a deed such as "applied".
 */
void report_note(const Call *call, const Job *job, const char *report);
