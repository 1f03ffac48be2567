/*
 * The MCP server that one run of an agent gets: a port on loopback, open to whoever has its key.
 * It is served by the job's own thread, so a call is a step of that job like any other, and nothing
 * is left of it once it is freed.
 */
#pragma once

#include "toolbox/toolbox.h"

/* Not the name that `geselle connect` writes: an agent would prefer that entry to this one. */
#define ACP_SERVER_NAME "geselle-job"

/*
 * Where the key lies within the cage. It is not in the server's entry, which an agent may put on a
 * command line for all users of the machine to see.
 */
#define ACP_KEY_FILE "/dev/shm/geselle-job-key"

/* All is borrowed. */
typedef struct {
	const Toolbox *toolbox;
	Strings names;
	Audience audience;
	/* Fills the empty `out`, and returns whether that is a result rather than an error. */
	bool (*call)(void *data, const char *name, json_object *args, GString *out);
	void *data;
} AcpTools;

typedef struct AcpEndpoint AcpEndpoint;

/* `limit` is the largest message that it takes. */
AcpEndpoint *acp_endpoint_new(const AcpTools *tools, gsize limit, GError **error);
void acp_endpoint_free(AcpEndpoint *endpoint);

/* What ACP_KEY_FILE must hold; borrowed. */
const char *acp_endpoint_key(const AcpEndpoint *endpoint);

/* Appends its entry of `mcpServers`. */
void acp_endpoint_describe(const AcpEndpoint *endpoint, GString *out);

/* As line_pipe_watch(). */
void acp_endpoint_watch(const AcpEndpoint *endpoint, GArray *polls);

/* Answers what has come. Returns whether a tool was called. */
bool acp_endpoint_serve(AcpEndpoint *endpoint);

/* Whether `title` is how some agent names one of its tools. */
bool acp_endpoint_has_title(const AcpEndpoint *endpoint, const char *title);
