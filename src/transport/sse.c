#include "transport/sse.h"

#include "base/lock.h"
#include "dispatch/dispatch.h"
#include "dispatch/notices.h"
#include "transport/streamable.h"

/* Short, since some clients come back as strangers, and miss the responses to POSTs until then. */
#define RETRY_MILLISECONDS 100

/* How long a POST waits for its stream, which after a restart may still be reconnecting. */
#define RECONNECT_WAIT (2 * G_TIME_SPAN_SECOND)

struct Listeners {
	GMutex lock;
	GCond opened;
	GHashTable *by_scope;
};

typedef struct {
	Listeners *all;
	Notices *notices;
	char *id, *scope;
	Channel *channel;

	/* Under the lock: */
	char *client;
	Abilities abilities;
} Listener;

Listeners *sse_listeners_new(void)
{
	Listeners *listeners = g_new(Listeners, 1);

	g_mutex_init(&listeners->lock);
	g_cond_init(&listeners->opened);
	listeners->by_scope = g_hash_table_new(g_str_hash, g_str_equal);
	return listeners;
}

void sse_listeners_free(Listeners *listeners)
{
	g_hash_table_unref(listeners->by_scope);
	g_cond_clear(&listeners->opened);
	g_mutex_clear(&listeners->lock);
	g_free(listeners);
}

static void append_ticket(Listener *listener, GString *out)
{
	LOCK(listener->all);
	g_autofree char *ticket =
		session_make_ticket(listener->id, listener->client, listener->abilities);

	g_string_append_printf(out, "id: %s\n", ticket);
}

static void frame(void *listener, const char *message, GString *out)
{
	if (*message)
		append_ticket(listener, out);
	exchange_frame_event(NULL, message, out);
}

static void forget(void *data)
{
	Listener *listener = data;

	g_mutex_lock(&listener->all->lock);
	/* Its client may have reconnected already. */
	if (g_hash_table_lookup(listener->all->by_scope, listener->scope) == listener)
		g_hash_table_remove(listener->all->by_scope, listener->scope);
	g_mutex_unlock(&listener->all->lock);
	notices_detach(listener->notices, listener->channel);
	g_free(listener->client);
	g_free(listener->scope);
	g_free(listener->id);
	g_free(listener);
}

static char *choose_id(const char *ticket)
{
	if (ticket && strspn(ticket, G_CSET_a_2_z G_CSET_DIGITS) == SESSION_ID_LENGTH)
		return g_strndup(ticket, SESSION_ID_LENGTH);
	return text_random(SESSION_ID_LENGTH);
}

/* The address is relative, since clients refuse one that seems to be of another origin. */
static char *opening_event(Listener *listener, const Exchange *exchange, const Session *session)
{
	GString *out = g_string_new("event: endpoint\ndata: ");

	g_string_append_uri_escaped(out, exchange->path, "/", FALSE);
	g_string_append_printf(out, "?session_id=%s", listener->id);
	if (session->wait_seconds != WAIT_UNSTATED)
		g_string_append_printf(out, "&wait_seconds=%d", session->wait_seconds);
	g_string_append_printf(out, "\nretry: %d\n", RETRY_MILLISECONDS);
	append_ticket(listener, out);
	return g_string_free(g_string_append_c(out, '\n'), FALSE);
}

enum MHD_Result sse_open(Listeners *listeners, Exchange *exchange, Session *session)
{
	const char *ticket = exchange->headers.last_event;
	Listener *listener = g_new(Listener, 1);
	g_autofree char *opening = NULL;

	listener->all = listeners;
	listener->notices = notices_of(session);
	session->id = listener->id = choose_id(ticket);
	listener->scope = session_scope(session);
	listener->client = session_read_ticket(ticket, &listener->abilities);
	listener->channel = session_channel(session);
	/* A client that comes back will not send `initialize` again. */
	if (listener->client)
		notices_attach(session, listener->channel);
	opening = opening_event(listener, exchange, session);

	g_mutex_lock(&listeners->lock);
	g_hash_table_replace(listeners->by_scope, listener->scope, listener);
	g_cond_broadcast(&listeners->opened);
	g_mutex_unlock(&listeners->lock);
	return exchange_stream(exchange, &(Stream){ .channel = listener->channel,
						    .type = EVENT_STREAM,
						    .opening = opening,
						    .until_closed = session->board,
						    .frame = frame,
						    .ended = forget,
						    .data = listener });
}

/* Gives the session its stream's channel and client, if it has a stream. */
static bool join(Listeners *listeners, Session *session)
{
	g_autofree char *scope = session_scope(session);
	LOCK(listeners);
	gint64 deadline = g_get_monotonic_time() + RECONNECT_WAIT;
	const Listener *listener;

	while (!(listener = g_hash_table_lookup(listeners->by_scope, scope))) {
		if (!g_cond_wait_until(&listeners->opened, &listeners->lock, deadline))
			return false;
	}
	session->channel = channel_ref(listener->channel);
	session->client = g_strdup(listener->client);
	session->abilities = listener->abilities;
	session->linger = SHARED_LINGER;
	return true;
}

static void remember_client(Listeners *listeners, Session *session)
{
	g_autofree char *scope = session_scope(session);
	LOCK(listeners);
	Listener *listener = g_hash_table_lookup(listeners->by_scope, scope);

	if (listener) {
		g_free(listener->client);
		listener->client = g_steal_pointer(&session->client);
		listener->abilities = session->abilities;
	}
}

static enum MHD_Result answer_on_stream(Listeners *listeners, Exchange *exchange, Session *session)
{
	g_autoptr(GString) out = g_string_new(NULL);

	if (channel_is_clogged(session->channel))
		return exchange_refuse(
			exchange, MHD_HTTP_TOO_MANY_REQUESTS,
			"too many responses are unread; read the event stream first");
	if (dispatch(session, exchange->body->str, exchange->body->len, out) == DISPATCH_MALFORMED)
		return exchange_respond(exchange, MHD_HTTP_BAD_REQUEST, g_steal_pointer(&out));
	if (session->initialized)
		remember_client(listeners, session);
	if (out->len)
		channel_send(session->channel, out->str);
	return exchange_respond(exchange, MHD_HTTP_ACCEPTED, NULL);
}

enum MHD_Result sse_post(Listeners *listeners, Exchange *exchange, Session *session)
{
	const char *id = exchange_query(exchange, "session_id");
	enum MHD_Result result;

	session->id = id ? id : session->id;
	if (!id || !join(listeners, session))
		return streamable_post(exchange, session);
	result = answer_on_stream(listeners, exchange, session);
	g_clear_pointer(&session->channel, channel_unref);
	g_clear_pointer(&session->client, g_free);
	return result;
}
