/* The gateway on TCP: each connection has a thread, a slot, and one request after another. */
#pragma once

#include "dispatch/channel.h"
#include "gateway/gateway.h"

typedef struct Http Http;

/*
 * Serves `listener`, which stays the caller's and open until after http_stop(), and the
 * configuration's `listeners`, which open and close as that changes.
 */
Http *http_start(Gateway *gateway, Channels *channels, int listener, GError **error);

/* After channels_close(): lets the responses under way go out, then ends every connection. */
void http_stop(Http *http);
