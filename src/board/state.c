#include "board/state.h"

#include <glib.h>

static const char *const names[] = {
	[JOB_QUEUED] = "queued", [JOB_RUNNING] = "running", [JOB_PAUSED] = "paused",
	[JOB_DONE] = "done",	 [JOB_FAILED] = "failed",   [JOB_CANCELLED] = "cancelled",
};

const char *state_name(JobState state)
{
	return names[state];
}

JobState state_parse(const char *name)
{
	for (JobState state = JOB_QUEUED; state <= JOB_CANCELLED; state++) {
		if (g_str_equal(names[state], name))
			return state;
	}
	return JOB_UNKNOWN;
}
