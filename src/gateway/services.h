/* The long-lived parts behind the tools, opened and closed in the order in which they depend. */
#pragma once

#include "toolbox/toolbox.h"

/* With the state directory's lock held, and `events` set. Resumes unfinished jobs. */
bool services_open(Services *services, const Config *config, const Toolbox *toolbox,
		   GError **error);

/* Tells those that work in the background of another configuration. Does not block. */
void services_configure(Services *services, const Config *config);

/* Stops the jobs, as queue_stop() does, and ends the waits. Calls are still answered. */
void services_stop(Services *services, bool finish_rounds);

/* When no call is under way any more. Also after services_open() has failed. */
void services_close(Services *services);
