#include "transport/streamable.h"

#include "dispatch/dispatch.h"
#include "dispatch/notices.h"

/* A POST has its connection to itself. A reply within this time needs no stream and no thread. */
#define LINGER G_TIME_SPAN_SECOND

typedef struct {
	Notices *notices;
	Channel *channel;
} Listening;

static void stop_listening(void *data)
{
	Listening *listening = data;

	notices_detach(listening->notices, listening->channel);
	g_free(listening);
}

/* JSON may begin with any amount of white space, and that keeps the connection alive. */
static void frame_json(void *data, const char *message, GString *out)
{
	g_string_append(out, *message ? message : " ");
}

static bool accepts_only_json(const char *accept)
{
	return accept && strstr(accept, "application/json") && !strstr(accept, EVENT_STREAM);
}

static enum MHD_Result stream_responses(const Exchange *exchange, const Session *session,
					const char *first)
{
	g_autoptr(GString) opening = g_string_new(NULL);
	Stream stream = {
		.channel = session->channel,
		.type = session->no_progress ? "application/json" : EVENT_STREAM,
		.frame = session->no_progress ? frame_json : exchange_frame_event,
	};

	if (session->listens) {
		Listening listening = { notices_of(session), session->channel };

		stream.until_closed = session->channels;
		stream.ended = stop_listening;
		stream.data = g_memdup2(&listening, sizeof listening);
	}
	stream.frame(NULL, first, opening);
	stream.opening = opening->str;
	return exchange_stream(exchange, &stream);
}

static const char *find_header(const void *exchange, const char *name)
{
	return exchange_header(exchange, name);
}

enum MHD_Result streamable_post(Exchange *exchange, Session *session)
{
	static const guint statuses[] = {
		[DISPATCH_SERVED] = MHD_HTTP_OK,
		[DISPATCH_MALFORMED] = MHD_HTTP_BAD_REQUEST,
		[DISPATCH_UNKNOWN] = MHD_HTTP_NOT_FOUND,
	};
	g_autoptr(GString) out = g_string_sized_new(500);
	g_autofree char *ticket = NULL;
	guint status;

	session->client = session_read_ticket(session->id, &session->abilities);
	session->linger = LINGER;
	exchange->headers.mcp.find = find_header;
	exchange->headers.mcp.request = exchange;
	session->headers = &exchange->headers.mcp;
	session->no_progress = accepts_only_json(exchange->headers.accept);
	status = statuses[dispatch(session, exchange->body->str, exchange->body->len, out)];
	if (session->initialized) {
		g_autofree char *id = text_random(SESSION_ID_LENGTH);

		exchange->ticket = ticket =
			session_make_ticket(id, session->client, session->abilities);
	}
	g_clear_pointer(&session->client, g_free);
	if (session->listens || (session->channel && !channel_is_idle(session->channel)))
		return stream_responses(exchange, session, out->str);
	g_clear_pointer(&session->channel, channel_end);
	status = out->len ? status : MHD_HTTP_ACCEPTED;
	return exchange_respond(exchange, status, g_steal_pointer(&out));
}

enum MHD_Result streamable_get(Exchange *exchange, Session *session)
{
	notices_attach(session, session_channel(session));
	session->listens = true;
	return stream_responses(exchange, session, "");
}

enum MHD_Result streamable_delete(Exchange *exchange, Session *session)
{
	g_autofree char *scope = session_scope(session);

	channels_cancel(session->channels, scope, NULL);
	notices_forget(notices_of(session), scope);
	return exchange_respond(exchange, MHD_HTTP_OK, NULL);
}
