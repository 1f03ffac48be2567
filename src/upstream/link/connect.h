/* From an upstream's settings to a link that is ready: finds its transport and its era. */
#pragma once

#include "upstream/link/link.h"

typedef struct {
	const Config *config;
	Strings roots;	  /* writable, beside those of `config` */
	bool public_only; /* a session's: addresses obey the rules of web_fetch, and no log-in is
			     used */

	/* Sees each link before its greeting, and NULL before that link is closed. */
	void (*trying)(void *data, Link *link);

	/* What an earlier connection found out, and this one may add to: */
	bool skips_discovery; /* the child exits when asked for `server/discover` */
} ConnectOptions;

/* Takes `start_seconds` at most for each way that it tries. The error is not masked. */
Link *connect_upstream(const LinkOwner *owner, ConnectOptions *options, GError **error);

/* Changes with all that may change what the upstream is: settings, secrets, log-in, program files.
 */
char *connect_fingerprint(const Config *config, const UpstreamConfig *settings);
