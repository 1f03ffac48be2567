/*
 * Storing a message. A message to a job and the job's amendment are one transaction, which
 * must not cross the job's end.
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
	const char *origin; /* unless NULL, a second message with this origin is dropped */
	bool local_only;    /* the owner is not told of it elsewhere */
} Mail;

/* How long ago a time of store_now() was, such as "5s". */
char *mail_age(gint64 time);

/*
 * Stores a message, masked, and appends "message ID: received" and what becomes of it. `caller`
 * needs the rights of a job that it writes to; NULL is the owner.
 */
bool mail_post(Queue *queue, const Config *config, const Caller *caller, const Mail *mail,
	       GString *out, GError **error);

/* Tells of changed messages. Each of `rows`, which may be NULL, begins with a message's user. */
void mail_announce(Events *events, const GPtrArray *rows);
