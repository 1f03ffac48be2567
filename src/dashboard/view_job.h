/*
 * A job as JSON, for people to look at. Looking steers nothing and delivers no receipt. The caller
 * masks what it gets. Thread-safe.
 */
#pragma once

#include "jobs/queue.h"

typedef struct {
	Queue *queue;
	const Config *config;
	const char *user; /* whose jobs are seen; NULL for everyone's */
} Viewer;

/* One job: with a NULL `part` all but "diff", "attempts" and "log", which are asked by name. */
json_object *view_job(const Viewer *viewer, const char *id, const char *part, GError **error);

/* Appends what a list shows of a job, unless it is another user's or cannot be read. */
void view_add_summary(const Viewer *viewer, const char *id, json_object *list);
