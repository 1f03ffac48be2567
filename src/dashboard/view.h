/*
 * Jobs as JSON, for people to look at. Looking steers nothing and delivers no receipt. The caller
 * masks what it gets. Thread-safe.
 */
#pragma once

#include "jobs/queue.h"
#include "jobs/table.h"

typedef struct {
	Queue *queue;
	const Config *config;
	const char *user; /* whose jobs are seen; NULL for everyone's */
} Viewer;

/* A page of `jobs`, newest first; `next` if there are more; and `counts` of all, by state. */
json_object *view_jobs(const Viewer *viewer, const JobFilter *filter, GError **error);

/* An array of the first few unfinished jobs, in the order of the queue. */
json_object *view_queue(const Viewer *viewer);

/* An array of what each unfinished job is doing, in the order of the queue. Loads no job. */
json_object *view_board(const Viewer *viewer);

/* One job: with a NULL `part` all but "diff", "attempts" and "log", which are asked by name. */
json_object *view_job(const Viewer *viewer, const char *id, const char *part, GError **error);

/* An array of the backends, each with the model that it would run. Asks every server. */
json_object *view_backends(const Viewer *viewer);
