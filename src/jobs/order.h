/* What a caller asks of a job. Stored with it. */
#pragma once

#include "toolbox/caller.h"

typedef struct {
	char *task;
	char *slave_type;
	GStrv tool_names; /* narrows the type's tools; NULL for all of them */
	int max_tokens;	  /* a round; 0 for the default */
	int timeout;	  /* seconds of running time; 0 for the default */
	char *cwd;
	GStrv files; /* "path" or "path:10-40", for the first message */
	char *check;
	bool stop_on_pass;
	bool background;
	bool confirm;  /* a person allows each write and command */
	char *session; /* the work session that it belongs to; may be NULL */
	char *after;
	char *continue_job; /* `task` is a correction to this ended job */

	/* Without a `slave_type` no model works: the job is one command, or one write to approve.
	 */
	char *command; /* `task` is its start */
	char *host;    /* the SSH system that it runs on */
	GStrv secrets, new_secrets;
	char *revert;

	/* For tools that start jobs of their own: */
	char *material;	    /* follows the task in the first message */
	char *reviewer;	    /* the tool whose `review` gets the material and the answer */
	char *reasoning;    /* in place of the slave's level */
	int context_tokens; /* a ceiling below the model's; 0 for none */
} Order;

extern const Record order_record;

/* The same for the same request from the same caller, however long that is willing to wait. */
char *order_fingerprint(const Order *order, const Caller *caller);

/* `cwd`, unless that lies on another machine. */
const char *order_folder(const Order *order);

void order_clear(Order *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)
