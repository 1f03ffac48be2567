/* Lists of jobs as JSON, under the terms of view_job.h. */
#pragma once

#include "dashboard/view_job.h"
#include "jobs/record/table.h"

/* A page of `jobs`, newest first; `next` if there are more; and `counts` of all, by state. */
json_object *view_jobs(const Viewer *viewer, const JobFilter *filter, GError **error);

/* An array of the first few unfinished jobs, in the order of the queue. */
json_object *view_queue(const Viewer *viewer);

/* An array of what each unfinished job is doing, in the order of the queue. Loads no job. */
json_object *view_board(const Viewer *viewer);
