/* The door on TCP: admission, then the routes. A thread serves each connection. */
#pragma once

#include "gateway/gateway.h"
#include "server/channel.h"

typedef struct Http Http;

/* `listener` stays the caller's, and open until after http_stop(). */
Http *http_start(Gateway *gateway, Switchboard *board, int listener, GError **error);

/* After switchboard_close(): lets the responses under way go out, then ends every connection. */
void http_stop(Http *http);
