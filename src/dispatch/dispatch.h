/* The MCP methods, which every transport shares. */
#pragma once

#include "dispatch/session.h"

typedef enum {
	DISPATCH_SERVED,    /* also with an error that concerns only the call */
	DISPATCH_MALFORMED, /* HTTP says 400 */
	DISPATCH_UNKNOWN,   /* HTTP says 404 */
} Dispatched;

/*
 * Answers a message or a batch, and appends what is to be sent at once, which may be nothing.
 * A call that waits is answered later, through the session's channel.
 */
Dispatched dispatch(Session *session, const char *text, gsize length, GString *out);

/*
 * Answers a waiting request that a gateway died over. A call that began a job finds it again and
 * reports it without waiting; one that may have changed something else is not repeated.
 */
void dispatch_again(Session *session, const char *request, GString *out);

/* Appends the error for a message past `limits.request_bytes`. */
void dispatch_refuse_size(const Config *config, GString *out);
