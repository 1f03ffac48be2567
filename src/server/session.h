/* What a transport knows about the client whose message is being answered. One thread's own. */
#pragma once

#include "gateway/endpoint.h"
#include "mcp/revision.h"
#include "server/channel.h"

#define SERVER_INFO "{\"name\":\"geselle\",\"version\":\"" GESELLE_VERSION "\"}"
#define SESSION_ID_LENGTH 24
#define WAIT_UNSTATED (-1)
#define MAX_WAIT_SECONDS 86400

typedef struct {
	Switchboard *board;
	const Endpoint *endpoint;
	const char *id;		   /* scopes cancellations; NULL when the client has none */
	const char *agent;	   /* its User-Agent, or NULL */
	const McpHeaders *headers; /* NULL unless the transport is Streamable HTTP */
	int wait_seconds;	   /* what the client said it waits, or WAIT_UNSTATED */
	bool no_progress;	   /* the transport can carry nothing but the response */

	/* The transport owns these, and may set them. Answering a message may too: */
	char *client;	  /* its name, which `initialize` tells */
	bool initialized; /* set by `initialize` */
	Channel *channel; /* opened when a call has to wait */
} Session;

/* A request on its way to a handler. */
typedef struct {
	RpcMessage message;
	bool stateless;
} Request;

/* Keeps the name from a `clientInfo`, in a form that is fit for a header. */
void session_learn_client(Session *session, json_object *info);

/*
 * A ticket is a session id that carries the client's name, so that a gateway which never saw
 * `initialize` still knows how long the client waits. `client` and `ticket` may be NULL.
 */
char *session_make_ticket(const char *id, const char *client);
char *session_client_of_ticket(const char *ticket);

/* How many seconds a call may be held. */
int session_patience(const Session *session, const Request *request, bool with_progress);

/* rpc_begin_result(), and the members that the request's era wants in a result of this type. */
void request_begin_result(const Request *request, const char *type, GString *out);

/* Appends the last members of a tool's result. */
void request_append_content(const GString *text, bool is_error, GString *out);
