/* Watching a job from a terminal until it ends, and answering its questions. */
#pragma once

#include "cli/client/gateway_link.h"

/* How a job ended, beside 0 for done and 1 for any other failure. */
#define EXIT_CHECK_FAILED 3
#define EXIT_CANCELLED 130

typedef enum {
	FOLLOW_WATCHING = 0,
	FOLLOW_OWN = 1 << 0,	 /* Ctrl-C cancels the job, where it would only stop the watching */
	FOLLOW_QUIETLY = 1 << 1, /* without the log */
} FollowFlags;

/* Prints the job's log as it grows, then its receipt, and returns the exit status. */
int follow_job(GatewayLink *link, const char *id, FollowFlags flags);

/*
 * Calls a tool that starts a job, and returns its id. It runs in the background, so that it queues
 * behind others and survives a restart of the gateway.
 */
char *follow_submit(GatewayLink *link, const char *tool, json_object *args, GError **error);

/* Calls a tool whose text is a receipt, also that of a failed job. NULL for any other error. */
char *follow_call(GatewayLink *link, const char *tool, json_object *args, GError **error);

/* Prints the job's "answer", "diff" or "log" from `*offset` to its end, and moves `*offset` there.
 */
bool follow_print(GatewayLink *link, const char *id, const char *show, gsize *offset,
		  GError **error);

/* All of such a text. */
char *follow_read(GatewayLink *link, const char *id, const char *show, GError **error);

/* The exit status that a receipt stands for; -1 while the job has not ended. */
int follow_exit_status(const char *receipt);

/* job_control; `text` may be NULL. */
char *follow_control(GatewayLink *link, const char *id, const char *action, const char *text,
		     GError **error);

/* The job's receipt as it is now. */
char *follow_receipt(GatewayLink *link, const char *id, GError **error);
