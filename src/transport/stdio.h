/* The stdio transport: MCP as lines, on descriptors that were passed or on the socket itself. */
#pragma once

#include "dispatch/channel.h"
#include "gateway/gateway.h"
#include "transport/hello.h"

typedef struct {
	int input, output;
	int socket;  /* the client is gone when this hangs up */
	int journal; /* what the next gateway needs to carry on; -1 for the command line */
} StdioFds;

/*
 * Serves one client until it leaves, which returns true, or until the switchboard closes.
 * `endpoint` is what `hello` gets under the configuration in force.
 */
bool stdio_serve(Gateway *gateway, Channels *channels, const Hello *hello, const Endpoint *endpoint,
		 const StdioFds *fds);
