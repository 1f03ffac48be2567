/* What is asked of an upstream, and the kinds of message that come back. */
#pragma once

#include <stdbool.h>

/* All but `method` is optional. */
typedef struct {
	const char *method;
	const char *params; /* members without braces and `_meta`, with the upstream's names */
	const char *capabilities; /* the client's object, for a stateless upstream */
	const char *log_level;	  /* log messages of this level and above are wanted */
	bool progress;		  /* progress is wanted; its token is ours */
	bool local_only;	  /* refuse a remote upstream */

	/*
	 * Tells one client from another; NULL is like no other. Where a transport does not say
	 * which request a log message or a question belongs to, a client gets it only if that is
	 * certain.
	 */
	const char *client;
} UpstreamRequest;

typedef enum {
	NEWS_NONE,     /* the deadline passed, or the wait was cancelled */
	NEWS_NOTICE,   /* notifications/progress or notifications/message */
	NEWS_QUESTION, /* a request of a server with a handshake: sampling, elicitation */

	/* These end the call: */
	NEWS_RESULT, /* a stateless server's keeps its `resultType`, `ttlMs`, `cacheScope`, `_meta`
		      */
	NEWS_ERROR,  /* the upstream's error object */
	NEWS_FAILED, /* there will be no reply */
} NewsKind;
