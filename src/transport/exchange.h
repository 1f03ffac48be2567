/* One HTTP request and its response, over libmicrohttpd. The connection's thread owns it. */
#pragma once

#include <microhttpd.h>

#include "auth/visitor.h"
#include "dispatch/session.h"

/* The request headers that matter here. Each is NULL when absent. */
typedef struct {
	const char *host, *origin, *accept, *agent, *length, *session, *last_event;
	const char *authorization;
	const char *forwarded; /* the name of a header that only proxies add */
	McpHeaders mcp;
} Headers;

typedef struct Exchange {
	struct MHD_Connection *connection;
	const char *method, *path;
	Headers headers;
	GString *body;
	Visitor visitor;
	bool for_browser;	    /* the response gets the content security policy and its kin */
	const char *allowed_origin; /* the request's origin, if its pages may read the response */
	const char *ticket;	    /* sent as Mcp-Session-Id, unless NULL */
	/* Asked before each message of a stream, which ends on a no. */
	bool (*is_welcome)(const struct Exchange *exchange);
} Exchange;

/* Fills in `headers`. */
void exchange_read_headers(Exchange *exchange);

/* Any request header, or NULL. */
const char *exchange_header(const Exchange *exchange, const char *name);

/* A parameter of the address, or NULL. */
const char *exchange_query(const Exchange *exchange, const char *name);

/* The fields of a form in the body, by name; none if the body is no form. */
GHashTable *exchange_form(const Exchange *exchange);

bool exchange_is(const Exchange *exchange, const char *method);

int exchange_socket(const Exchange *exchange);

typedef struct {
	guint status;
	const char *type; /* of the content; NULL when there is none */
	GBytes *body;	  /* the reference is taken over; may be NULL */
	Strings headers;  /* more of them: a name, its value, a name, ... */
} Response;

/* Unless its headers say otherwise, no browser stores a response. */
enum MHD_Result exchange_send(const Exchange *exchange, const Response *response);

/* Responds with JSON, which it frees, or with no body if that is empty or NULL. */
enum MHD_Result exchange_respond(const Exchange *exchange, guint status, GString *json);

/* Responds with a JSON-RPC error, which is what MCP clients show their users. */
enum MHD_Result exchange_refuse(const Exchange *exchange, guint status, const char *message);

/* The same with more headers, as in Response. */
enum MHD_Result exchange_refuse_with(const Exchange *exchange, guint status, const char *message,
				     Strings headers);

/* A response that lasts, made of what a channel yields. */
typedef struct {
	Channel *channel;
	const char *type;    /* of the content */
	const char *opening; /* the first bytes; never empty, so that the headers go out at once */
	/* Unless NULL, the stream goes on when no call waits, until this closes. */
	Channels *until_closed;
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
