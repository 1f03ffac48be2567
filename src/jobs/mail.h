/*
 * Storing a message. It happens here, beside the jobs, because a message to a job and the job's
 * amendment are one transaction, which must not cross the job's end.
 */
#pragma once

#include "jobs/queue.h"
#include "store/store.h"

typedef struct {
	const char *user; /* whose conversation it is */
	const char *sender;
	const char *recipient; /* a session or OWNER; NULL for the job itself */
	const char *job;       /* that it refers to; may be NULL beside a recipient */
	const char *text;
	const char *origin; /* unless NULL, a second letter with this origin is dropped */
	bool local_only;    /* the owner is not told of it elsewhere */
} Letter;

/* The clock of sessions, messages and journals: Unix milliseconds. */
gint64 mail_now(void);

/* How long ago a time on that clock was, such as "5s". */
char *mail_age(gint64 time);

/*
 * Stores a letter, masked, and appends "message ID: received" and what becomes of it. `caller`
 * needs the rights of a job that it writes to; NULL is the owner.
 */
bool mail_post(Queue *queue, const Config *config, const Caller *caller, const Letter *letter,
	       GString *out, GError **error);

/* A part of job_save(): messages that the agent was told are delivered, and done when the job is.
 */
bool mail_settle(Store *store, const char *job, int amendments, bool done, GError **error);
