/* For view.c alone. */
#pragma once

#include "dashboard/view.h"
#include "jobs/inside.h"

/* Appends what a list shows of a job, unless it is another user's or cannot be read. */
void view_add_summary(const Viewer *viewer, const char *id, json_object *list);
