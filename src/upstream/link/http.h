/* The HTTP transports: Streamable HTTP in both eras, and the older pair of SSE and POST. */
#pragma once

#include "upstream/link/link.h"

typedef struct {
	const Config *config; /* for `local_only`, and the hosts that are allowed */
	Strings headers;      /* "Name: value" */
	bool public_only; /* a session's: addresses obey the rules of web_fetch, and no log-in is
			     used */
	bool legacy;	  /* SSE and POST */
} RemoteSetup;

/* Only the legacy transport connects at once, and may fail. */
Link *http_link_open(const LinkOwner *owner, const RemoteSetup *setup, GError **error);
