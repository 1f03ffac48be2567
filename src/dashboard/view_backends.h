/* The model servers as JSON, under the terms of view_job.h. */
#pragma once

#include "dashboard/view_job.h"

/* An array of the backends, each with the model that it would run. Asks every server. */
json_object *view_backends(const Viewer *viewer);
