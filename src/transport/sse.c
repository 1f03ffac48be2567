#include "transport/sse.h"

#include "base/lock.h"
#include "dispatch/dispatch.h"
#include "dispatch/notices.h"
#include "transport/streamable.h"

/* Short, since some clients come back as strangers, and miss the responses to POSTs until then. */
#define RETRY_MILLISECONDS 100

/* How long a POST waits for its stream, which after a restart may still be reconnecting. */
#define RECONNECT_WAIT (2 * G_TIME_SPAN_SECOND)

struct SseStreams {
	GMutex lock;
	GCond opened;
	GHashTable *by_scope;
};

typedef struct {
	SseStreams *all;
	Notices *notices;
	char *id, *scope;
	Channel *channel;

	/* Under the lock: */
	char *client;
	Abilities abilities;
} SseStream;

SseStreams *sse_streams_new(void)
{
	SseStreams *streams = g_new(SseStreams, 1);

	g_mutex_init(&streams->lock);
	g_cond_init(&streams->opened);
	streams->by_scope = g_hash_table_new(g_str_hash, g_str_equal);
	return streams;
}

void sse_streams_free(SseStreams *streams)
{
	g_hash_table_unref(streams->by_scope);
	g_cond_clear(&streams->opened);
	g_mutex_clear(&streams->lock);
	g_free(streams);
}

static void append_ticket(SseStream *stream, GString *out)
{
	LOCK(stream->all);
	g_autofree char *ticket =
		session_make_ticket(stream->id, stream->client, stream->abilities);

	g_string_append_printf(out, "id: %s\n", ticket);
}

static void frame(void *stream, const char *message, GString *out)
{
	if (*message)
		append_ticket(stream, out);
	exchange_frame_event(NULL, message, out);
}

static void forget(void *data)
{
	SseStream *stream = data;

	{
		LOCK(stream->all);

		/* Its client may have reconnected already. */
		if (g_hash_table_lookup(stream->all->by_scope, stream->scope) == stream)
			g_hash_table_remove(stream->all->by_scope, stream->scope);
	}
	notices_detach(stream->notices, stream->channel);
	g_free(stream->client);
	g_free(stream->scope);
	g_free(stream->id);
	g_free(stream);
}

static char *choose_id(const char *ticket)
{
	if (ticket && strspn(ticket, G_CSET_a_2_z G_CSET_DIGITS) == SESSION_ID_LENGTH)
		return g_strndup(ticket, SESSION_ID_LENGTH);
	return text_random(SESSION_ID_LENGTH);
}

/* The address is relative, since clients refuse one that seems to be of another origin. */
static char *opening_event(SseStream *stream, const Exchange *exchange, const Session *session)
{
	GString *out = g_string_new("event: endpoint\ndata: ");

	g_string_append_uri_escaped(out, exchange->path, "/", FALSE);
	g_string_append_printf(out, "?session_id=%s", stream->id);
	if (session->wait_seconds != WAIT_UNSTATED)
		g_string_append_printf(out, "&wait_seconds=%d", session->wait_seconds);
	g_string_append_printf(out, "\nretry: %d\n", RETRY_MILLISECONDS);
	append_ticket(stream, out);
	return g_string_free(g_string_append_c(out, '\n'), FALSE);
}

enum MHD_Result sse_open(SseStreams *streams, Exchange *exchange, Session *session)
{
	const char *ticket = exchange->headers.last_event;
	SseStream *stream = g_new(SseStream, 1);
	g_autofree char *opening = NULL;

	stream->all = streams;
	stream->notices = notices_of(session);
	session->id = stream->id = choose_id(ticket);
	stream->scope = session_scope(session);
	stream->client = session_read_ticket(ticket, &stream->abilities);
	stream->channel = session_channel(session);
	/* A client that comes back will not send `initialize` again. */
	if (stream->client)
		notices_attach(session, stream->channel);
	opening = opening_event(stream, exchange, session);

	{
		LOCK(streams);

		g_hash_table_replace(streams->by_scope, stream->scope, stream);
		g_cond_broadcast(&streams->opened);
	}
	return exchange_stream(exchange, &(Stream){ .channel = stream->channel,
						    .type = EVENT_STREAM,
						    .opening = opening,
						    .until_closed = session->channels,
						    .frame = frame,
						    .ended = forget,
						    .data = stream });
}

/* Gives the session its stream's channel and client, if it has a stream. */
static bool join(SseStreams *streams, Session *session)
{
	g_autofree char *scope = session_scope(session);
	LOCK(streams);
	gint64 deadline = g_get_monotonic_time() + RECONNECT_WAIT;
	const SseStream *stream;

	while (!(stream = g_hash_table_lookup(streams->by_scope, scope))) {
		if (!g_cond_wait_until(&streams->opened, &streams->lock, deadline))
			return false;
	}
	session->channel = channel_ref(stream->channel);
	session->client = g_strdup(stream->client);
	session->abilities = stream->abilities;
	session->linger = SHARED_LINGER;
	return true;
}

static void remember_client(SseStreams *streams, Session *session)
{
	g_autofree char *scope = session_scope(session);
	LOCK(streams);
	SseStream *stream = g_hash_table_lookup(streams->by_scope, scope);

	if (stream) {
		g_free(stream->client);
		stream->client = g_steal_pointer(&session->client);
		stream->abilities = session->abilities;
	}
}

static enum MHD_Result answer_on_stream(SseStreams *streams, Exchange *exchange, Session *session)
{
	g_autoptr(GString) out = g_string_new(NULL);

	if (channel_is_clogged(session->channel))
		return exchange_refuse(
			exchange, MHD_HTTP_TOO_MANY_REQUESTS,
			"too many responses are unread; read the event stream first");
	if (dispatch(session, exchange->body->str, exchange->body->len, out) == DISPATCH_MALFORMED)
		return exchange_respond(exchange, MHD_HTTP_BAD_REQUEST, g_steal_pointer(&out));
	if (session->initialized)
		remember_client(streams, session);
	if (out->len)
		channel_send(session->channel, out->str);
	return exchange_respond(exchange, MHD_HTTP_ACCEPTED, NULL);
}

enum MHD_Result sse_post(SseStreams *streams, Exchange *exchange, Session *session)
{
	const char *id = exchange_query(exchange, "session_id");
	enum MHD_Result result;

	session->id = id ? id : session->id;
	if (!id || !join(streams, session))
		return streamable_post(exchange, session);
	result = answer_on_stream(streams, exchange, session);
	g_clear_pointer(&session->channel, channel_unref);
	g_clear_pointer(&session->client, g_free);
	return result;
}
