/* The states of a job. They are stored and shown by name. */
#pragma once

typedef enum {
	JOB_UNKNOWN,
	JOB_QUEUED,
	JOB_RUNNING,
	JOB_PAUSED,
	JOB_DONE,
	JOB_FAILED,
	JOB_CANCELLED,
} JobState;

/* Static; NULL for JOB_UNKNOWN. */
const char *state_name(JobState state);
JobState state_parse(const char *name);
