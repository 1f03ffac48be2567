/* What a transport knows about the client whose message is being answered. One thread's own. */
#pragma once

#include "dispatch/channel.h"
#include "gateway/endpoint.h"
#include "mcp/abilities.h"
#include "mcp/revision.h"

#define SERVER_INFO "{\"name\":\"geselle\",\"version\":\"" GESELLE_VERSION "\"}"
#define SESSION_ID_LENGTH 24
#define WAIT_UNSTATED (-1)
#define MAX_WAIT_SECONDS 86400

/* The Session.linger of a connection on which another request may come at any time. */
#define SHARED_LINGER G_TIME_SPAN_MILLISECOND

typedef struct {
	Channels *channels;
	const Endpoint *endpoint;
	const char *id;		   /* NULL when the client has none */
	const char *agent;	   /* its User-Agent, or NULL */
	const McpHeaders *headers; /* NULL unless the transport is Streamable HTTP */
	int wait_seconds;	   /* what the client said it waits, or WAIT_UNSTATED */
	bool no_progress;	   /* the transport can carry nothing but the response */
	gint64 linger;		   /* microseconds for which a relayed call may hold this thread */
	bool awaited;		   /* the upstreams have had their time to tell what they offer */

	/* The transport owns these, and may set them. Answering a message may too: */
	char *client;	     /* its name, which `initialize` tells */
	Abilities abilities; /* likewise */
	bool initialized;    /* set by `initialize` */
	bool resubscribed;   /* set when it changes what it wants to be notified of */
	bool listens;	     /* set when its channel has to stay open for that */
	Channel *channel;    /* opened when a call has to wait */
} Session;

/* A request on its way to a handler. */
typedef struct {
	RpcMessage message;
	bool stateless;
} Request;

/* Keeps what the parameters of `initialize` tell. */
void session_learn_client(Session *session, Raw params);

/*
 * A ticket is a session id that carries the client's name and abilities, so that a gateway which
 * never saw `initialize` still knows them. `client` and `ticket` may be NULL.
 */
char *session_make_ticket(const char *id, const char *client, Abilities abilities);
char *session_read_ticket(const char *ticket, Abilities *abilities);

/* The key of all that is kept for a session, which no other user can name. NULL without an id. */
char *session_scope(const Session *session);

/* Its channel, opened if need be. */
Channel *session_channel(Session *session);

/* What the client calls itself, or NULL. */
char *session_name_client(const Session *session, const Request *request);

/* How many seconds a call may be held. */
int session_patience(const Session *session, const Request *request, bool with_progress);

/* rpc_begin_result(), and the members that the request's era wants in a result of this type. */
void request_begin_result(const Request *request, const char *type, GString *out);

/* Appends an empty result. */
RpcCode request_acknowledge(const Request *request, GString *out);

/* Appends the error for a resource that is not offered. `uri` may be NULL. */
RpcCode request_refuse_resource(const Request *request, const char *uri, GString *out);

/* Appends the last members of a tool's result. */
void request_append_content(const GString *text, bool is_error, GString *out);
