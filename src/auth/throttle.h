/* Lets each name do something ten times at once, and then ten times a minute. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/lock.h"

#define THROTTLE_SECONDS 6 /* until the next time */

/* Of a fixed size, so that names may share their allowance. Starts zeroed. */
typedef struct {
	GMutex lock;
	gint64 rested[4096]; /* when each allowance is whole again */
} Throttle;

bool throttle_allows(Throttle *throttle, const char *name);
