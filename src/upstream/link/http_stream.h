/* The HTTP exchanges of a remote link: their headers, connections, events and failures. */
#pragma once

#include "base/http.h"
#include "base/lock.h"
#include "base/sse.h"
#include "upstream/link/credentials.h"
#include "upstream/link/link.h"

typedef struct ReplyStream ReplyStream;

typedef struct {
	Link link;
	Config *config;
	GUri *origin;
	GStrv headers;
	Credentials *credentials;
	bool public_only, legacy;

	GCancellable *closing;
	GThreadPool *senders; /* for notifications and responses, which nobody waits for */
	GThread *listener;
	ReplyStream *inbound; /* the listener's */

	GMutex lock;
	char *url; /* to post to */
	char *session;
	GQueue spare; /* streams, with their connections */
} Remote;

/* One HTTP exchange after another, on one connection. It belongs to one thread at a time. */
struct ReplyStream {
	Remote *remote;
	Outgoing *outgoing; /* whose request it carries, if any */
	HttpLine *line;
	HttpRequest request;
	HttpResponse response;
	char *url;
	char *token; /* of the log-in, as it was sent; or NULL */
	char *sent;  /* a request's text that has outlived its exchange */
	SseReader *events;
	GError *error;
	bool open, in_session;
	bool renewed; /* the request has had its second try, with a new token */
	int redirects;
	gint64 resume_at; /* 0 when it is not to be resumed */
};

/* A stream with a kept connection if there is one; and the reverse. `outgoing` may be NULL. */
ReplyStream *stream_take(Remote *remote, Outgoing *outgoing);
void stream_return(ReplyStream *stream);
void stream_free(ReplyStream *stream);

/* `method` is NULL for a POST of `body`, which must last, and for a GET. */
void stream_begin(ReplyStream *stream, const char *method, const char *body);

/* Waits once, and delivers the events that come. Returns false when the exchange is over. */
bool stream_advance(ReplyStream *stream, Wait wait);

/* Advances until it is over, `enough` (may be NULL) says so, the time is up or `cancel` is. */
void stream_run(ReplyStream *stream, bool (*enough)(const ReplyStream *stream), double seconds,
		GCancellable *cancel);

/* Hangs up unless it is over, and forgets the response. */
void stream_reset(ReplyStream *stream);

/* Hands a message to the link, without the credentials that it may repeat. */
void stream_deliver(const ReplyStream *stream, const char *text, gsize length);

bool stream_has_events(const ReplyStream *stream);

/* Of one that is over: whether the server no longer knows our session. May ask the server. */
bool stream_has_expired(const ReplyStream *stream);

/* Why one that is over brought no reply. */
GError *stream_explain(const ReplyStream *stream);
