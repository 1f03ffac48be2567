/* From an upstream's settings to a link that is ready: finds its transport and its era. */
#pragma once

#include "upstream/link.h"

typedef struct {
	const Config *config;
	Strings roots;	  /* writable, beside those of `config` */
	bool public_only; /* a session's: addresses obey the rules of web_fetch, and no log-in is
			     used */

	/* Sees each link before its greeting, and NULL before that link is closed. */
	void (*trying)(void *data, Link *link);

	/* What an earlier connection found out, and this one may add to: */
	bool shuns_discovery; /* the child exits when asked for `server/discover` */
} Dial;

/* Takes `start_seconds` at most for each way that it tries. The error is not masked. */
Link *dial_upstream(const LinkOwner *owner, Dial *dial, GError **error);

/* Changes with all that may change what the upstream is: settings, secrets, log-in, program files.
 */
char *dial_fingerprint(const Config *config, const UpstreamConfig *settings);
