/* One HTTP request and its response, over libmicrohttpd. The connection's thread owns it. */
#pragma once

#include <microhttpd.h>

#include "server/session.h"

/* The request headers that matter here. Each is NULL when absent. */
typedef struct {
	const char *host, *origin, *accept, *agent, *length, *session, *last_event;
	const char *forwarded; /* the name of a header that only proxies add */
	McpHeaders mcp;
} Headers;

typedef struct {
	struct MHD_Connection *connection;
	const char *method, *path;
	Headers headers;
	GString *body;
	const char *user;   /* whose token or log-in it showed; NULL for none, as in Peer */
	const char *friend; /* the request's origin, if its pages may read the response */
	const char *ticket; /* sent as Mcp-Session-Id, unless NULL */
} Exchange;

/* Fills in `headers`. */
void exchange_read_headers(Exchange *exchange);

/* A parameter of the address, or NULL. */
const char *exchange_query(const Exchange *exchange, const char *name);

int exchange_socket(const Exchange *exchange);

/* Responds with JSON, which it frees, or with no body if that is empty or NULL. */
enum MHD_Result exchange_respond(const Exchange *exchange, guint status, GString *json);

/* Responds with a JSON-RPC error, which is what MCP clients show their users. */
enum MHD_Result exchange_refuse(const Exchange *exchange, guint status, const char *message);

/* A response that lasts, made of what a channel yields. */
typedef struct {
	Channel *channel;
	const char *type;    /* of the content */
	const char *opening; /* the first bytes; never empty, so that the headers go out at once */
	/* Unless NULL, the stream goes on when no call waits, until this closes. */
	Switchboard *until_closed;
	/* Appends a message, or for "" something that the client ignores. */
	void (*frame)(void *data, const char *message, GString *out);
	void (*ended)(void *data); /* may be NULL */
	void *data;
} Stream;

/* Takes over the channel, and ends it, with its calls, as soon as the client hangs up. */
enum MHD_Result exchange_stream(const Exchange *exchange, const Stream *stream);

/* The Stream.frame of server-sent events. It needs no `data`. */
void exchange_frame_event(void *data, const char *message, GString *out);

#define EVENT_STREAM "text/event-stream"
