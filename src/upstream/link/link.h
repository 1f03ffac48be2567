/*
 * One live connection to an upstream: a child process, or a session over HTTP. It numbers the
 * requests, and sorts what arrives into their inboxes. A transport moves the bytes. Thread-safe.
 */
#pragma once

#include <gio/gio.h>

#include "base/lock.h"
#include "base/wakeup.h"
#include "config/config.h"
#include "upstream/link/request.h"
#include "json/raw.h"

#define CLIENT_INFO "{\"name\":\"geselle\",\"version\":\"" GESELLE_VERSION "\"}"

typedef struct Link Link;
typedef struct Outgoing Outgoing;

/* A message in an inbox. */
typedef struct {
	NewsKind kind;
	char *method, *id, *json;
	gsize length;
	GError *error;
} Incoming;

void incoming_free(Incoming *incoming);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Incoming, incoming_free)

static inline Raw incoming_json(const Incoming *incoming)
{
	return (Raw){ incoming->json, incoming->length };
}

/* The result in a final message; or why there is none, an error object as ERR_FAILED. */
Raw incoming_result(const Incoming *incoming, GError **error);

typedef struct {
	const char *name;
	/* Sends the request the first time. Waits once, and hands what comes to link_deliver(). */
	void (*pump)(Outgoing *outgoing, Wait wait);
	/* Lets go of `outgoing->stream`. May be NULL. */
	void (*release)(Outgoing *outgoing);
	/* Sends a notification or a response; `in_order`, it waits until later requests follow
	 * it.
	 */
	void (*post)(Link *link, const char *text, bool in_order);
	/* After the handshake: listens for what belongs to no request. May be NULL. */
	void (*listen)(Link *link);
	/* What the server last said beside the protocol, or NULL. May be NULL. */
	char *(*stderr_tail)(Link *link);
	/* Ends the connection and its threads. Other threads may still pump, in vain. */
	void (*close)(Link *link);
	void (*free)(Link *link);
} Transport;

/* Whom a link serves. It outlives the link; `notify` runs on any thread, with no lock held. */
typedef struct {
	const UpstreamConfig *settings;
	GCancellable *stop;
	int wakeup; /* sent when the link is retired */
	void (*notify)(void *data, const char *method, Raw params);
	void *data;
} LinkOwner;

/* The first member of a transport's own struct. */
struct Link {
	const Transport *transport;
	LinkOwner owner;
	const char *version; /* static; NULL until it is agreed. Atomic. */
	char *capabilities;  /* the server's object; NULL when it did not say */

	GMutex lock;
	GError *retired;  /* why it takes no more requests */
	bool broken;	  /* and open ones get no reply either */
	GQueue outgoings; /* those that await a reply, oldest first */
	GQueue unclaimed; /* questions that may belong to several clients */
	gint64 last_id;
	gint64 quiet_at;    /* when the output so far no longer counts as a flood */
	char *abandoned_by; /* the client that last gave up a request, which may still be running */
	gint64 abandoned_until; /* and for how long we think so */
};

/* A request and its inbox. */
struct Outgoing {
	Link *link;
	gint64 id;
	char *text;
	GPtrArray *headers; /* that repeat parts of a stateless request; NULL for others */
	const char *version;
	int wakeup;
	bool of_client; /* not the gateway's own */
	char *client;
	int log_level;

	/* The transport's: */
	bool sent;
	int status; /* of HTTP */
	void *stream;

	/* Under the link's lock: */
	GQueue inbox;
	GPtrArray *questions; /* the ids of those without an answer */
	GThread *pumper;      /* needs no wakeup for what it reads itself */
	bool ended;
};

/* ---- For transports ---- */

/* A zeroed struct of `size` bytes that begins with a Link. */
void *link_new(gsize size, const Transport *transport, const LinkOwner *owner);

/* Takes a message with a NUL after it. `on` is the request whose stream carried it, if any. */
void link_deliver(Link *link, Outgoing *on, const char *text, gsize length);

/* Counts bytes that answer no request; and says for how long a flood of them should go unread. */
void link_charge(Link *link, gsize bytes);
int link_rest_milliseconds(Link *link);

/* Sets the error for a message past `message_bytes`. Returns false. */
bool link_refuse_size(const Link *link, GError **error);

/* Ends a request without a reply, unless it has ended. */
void outgoing_fail(Outgoing *outgoing, const GError *error);
bool outgoing_has_ended(Outgoing *outgoing);

/* The link takes no more requests. If `broken`, the open ones fail too. The first reason counts. */
void link_retire(Link *link, const GError *why, bool broken);

/* ---- For owners ---- */

Link *link_ref(Link *link);
void link_unref(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_unref)

/* Ends the connection, which may take seconds, and drops a reference. */
void link_close(Link *link);

/* Why it was retired; else NULL. */
const GError *link_retired(Link *link);
bool link_is_stateless(Link *link);

/* What a child last wrote to its standard error, or NULL; and a copy of `error` with that. */
char *link_stderr_tail(Link *link);
GError *link_explain(Link *link, const GError *error);

/* `schema` is that of the tool being called, or NULL. News is signalled on `wakeup`. */
Outgoing *outgoing_open(Link *link, const UpstreamRequest *request, const char *schema, int wakeup);

/* A request of the gateway's own, whose news sends the owner's wakeup. */
Outgoing *outgoing_open_own(Link *link, const char *method, const char *params);

/* The next message, after at most one wait, which the wakeup ends; or NULL. */
Incoming *outgoing_step(Outgoing *outgoing, gint64 deadline, GCancellable *cancel);

/* The final message of an own request; NULL after `seconds`, or when the owner stops. */
Incoming *outgoing_await(Outgoing *outgoing, double seconds);

void outgoing_answer(Outgoing *outgoing, const char *id, const char *json, bool is_error);
bool outgoing_awaits_answer(Outgoing *outgoing);

/* Tells the server if the request has not ended. */
void outgoing_free(Outgoing *outgoing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outgoing, outgoing_free)

/* One own request from start to end. Always returns a message: silence is ERR_LIMIT. */
Incoming *link_ask(Link *link, const char *method, const char *params, int seconds);

/* ---- Between link.c and inbox.c ---- */

Incoming *incoming_new_failure(const GError *error);

/* A log level's place from "debug" up; G_MAXINT for none. */
int link_rank_level(const char *level);

/* Responds to a request of the server. */
void link_respond(Link *link, const char *id, const char *json, bool is_error);
void link_refuse(Link *link, const char *id, const char *why);

/* Hands over the unclaimed questions whose client has become clear, and refuses overdue ones. */
void link_settle_questions(Link *link);
void link_drop_questions(Link *link);
