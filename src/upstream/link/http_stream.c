#include "upstream/link/http_stream.h"

#include "base/error.h"
#include "mcp/rpc.h"
#include "web/address.h"
#include "web/url.h"

#define MAX_SPARE_STREAMS 16
#define MAX_REDIRECTS 3
#define PING_SECONDS 5

static bool may_connect(void *data, const struct sockaddr *address)
{
	const Remote *remote = ((ReplyStream *)data)->remote;

	if (remote->config->local_only && address_is_public(address))
		return false;
	return !remote->public_only || address_is_public(address) ||
	       url_is_listed(remote->origin, (Strings)remote->config->web.allow_hosts);
}

/* Our headers hold secrets, so no other host, port or scheme gets a request. */
static bool move_to(Remote *remote, const char *reference)
{
	const GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE;
	GUri *from = remote->origin;
	g_autoptr(GUri) to = g_uri_parse_relative(from, reference, flags, NULL);
	LOCK(remote);

	if (!to || !g_uri_get_host(to) || g_uri_get_port(to) != g_uri_get_port(from) ||
	    !g_str_equal(g_uri_get_scheme(to), g_uri_get_scheme(from)) ||
	    g_ascii_strcasecmp(g_uri_get_host(to), g_uri_get_host(from)) != 0)
		return false;
	/* Built from the parts that were judged, whatever another parser makes of the reference. */
	text_take(&remote->url, g_uri_join(flags, g_uri_get_scheme(from), g_uri_get_userinfo(from),
					   g_uri_get_host(from), g_uri_get_port(from),
					   g_uri_get_path(to), g_uri_get_query(to), NULL));
	return true;
}

void stream_deliver(const ReplyStream *stream, const char *text, gsize length)
{
	g_autoptr(GString) masked = credentials_hide(stream->remote->credentials, text, length);

	link_deliver(&stream->remote->link, stream->outgoing, masked ? masked->str : text,
		     masked ? masked->len : length);
}

static bool take_event(void *data, const char *name, const char *text, gsize length)
{
	ReplyStream *stream = data;
	Remote *remote = stream->remote;

	if (remote->legacy && g_str_equal(name, "endpoint")) {
		stream->in_session = move_to(remote, text);
		return stream->in_session ||
		       error_set(&stream->error, ERR_DENIED,
				 "it wants its requests sent to another host; make that its 'url'");
	}
	if (length && (!*name || g_str_equal(name, "message")))
		stream_deliver(stream, text, length);
	return true;
}

bool stream_has_events(const ReplyStream *stream)
{
	const HttpResponse *response = &stream->response;

	return response->status / 100 == 2 && response->content_type &&
	       strcasestr(response->content_type, "text/event-stream");
}

static void learn_session(ReplyStream *stream)
{
	Remote *remote = stream->remote;
	LOCK(remote);

	if (!remote->session)
		remote->session = http_header(&stream->response, "Mcp-Session-Id");
}

static bool take_bytes(void *data, const char *bytes, gsize length)
{
	ReplyStream *stream = data;
	gsize limit = stream->request.max_bytes;
	bool fits;

	if (stream->outgoing && !stream->outgoing->version)
		learn_session(stream);
	fits = stream_has_events(stream)
		       ? sse_feed(stream->events, bytes, length, NULL)
		       : g_string_append_len(stream->response.body, bytes, length)->len <= limit;
	if (!stream->outgoing || !outgoing_has_ended(stream->outgoing))
		link_charge(&stream->remote->link, 0);
	if (fits)
		return true;
	return !stream->error && link_refuse_size(&stream->remote->link, &stream->error);
}

/* Ends the HTTP exchange, and keeps what went wrong with it. */
static void stream_end(ReplyStream *stream)
{
	if (stream->open)
		http_end(stream->line, stream->error ? NULL : &stream->error);
	stream->open = false;
}

void stream_reset(ReplyStream *stream)
{
	stream_end(stream);
	http_response_clear(&stream->response);
	g_clear_error(&stream->error);
	g_clear_pointer(&stream->sent, g_free);
	stream->resume_at = 0;
}

void stream_free(ReplyStream *stream)
{
	stream_reset(stream);
	http_line_free(stream->line);
	g_clear_pointer(&stream->events, sse_free);
	g_free(stream->url);
	g_free(stream->token);
	g_free(stream);
}

ReplyStream *stream_take(Remote *remote, Outgoing *outgoing)
{
	ReplyStream *stream;

	{
		LOCK(remote);

		stream = g_queue_pop_head(&remote->spare);
	}
	if (!stream) {
		stream = g_new(ReplyStream, 1);
		*stream = (ReplyStream){ .remote = remote, .line = http_line_new() };
	}
	/* The end of an event stream often comes just after the reply; unread, it costs the line.
	 */
	if (stream->open)
		http_advance(stream->line, 0, -1, -1);
	stream_reset(stream);
	g_clear_pointer(&stream->events, sse_free);
	stream->events = sse_new(remote->link.owner.settings->message_bytes, take_event, stream);
	stream->outgoing = outgoing;
	stream->redirects = 0;
	stream->renewed = false;
	return stream;
}

void stream_return(ReplyStream *stream)
{
	Remote *remote = stream->remote;
	bool kept;

	stream->outgoing = NULL;
	{
		LOCK(remote);

		kept = remote->spare.length < MAX_SPARE_STREAMS;
		if (kept)
			g_queue_push_head(&remote->spare, stream);
	}
	if (!kept)
		stream_free(stream);
}

static void add_header(GPtrArray *headers, const char *name, const char *value)
{
	if (value)
		g_ptr_array_add(headers, g_strconcat(name, ": ", value, NULL));
}

/* A link that is closing refreshes nothing. */
static void add_token(ReplyStream *stream, GPtrArray *headers)
{
	Remote *remote = stream->remote;

	text_take(&stream->token, credentials_token(remote->credentials,
						    !g_cancellable_is_cancelled(remote->closing)));
	if (stream->token)
		g_ptr_array_add(headers,
				g_strconcat("Authorization: Bearer ", stream->token, NULL));
}

void stream_begin(ReplyStream *stream, const char *method, const char *body)
{
	Remote *remote = stream->remote;
	const Outgoing *outgoing = stream->outgoing;
	g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);

	stream_reset(stream);
	sse_restart(stream->events);
	if (outgoing && outgoing->headers)
		g_ptr_array_extend(headers, outgoing->headers, (GCopyFunc)(GCallback)g_strdup,
				   NULL);
	strv_foreach(header, remote->headers)
		g_ptr_array_add(headers, g_strdup(*header));
	add_token(stream, headers);
	add_header(headers, "Accept",
		   body ? "application/json, text/event-stream" : "text/event-stream");
	add_header(headers, "MCP-Protocol-Version",
		   outgoing ? outgoing->version : g_atomic_pointer_get(&remote->link.version));
	add_header(headers, "Last-Event-ID", sse_last_id(stream->events));
	{
		LOCK(remote);

		add_header(headers, "Mcp-Session-Id", remote->session);
		stream->in_session = remote->session;
		text_set(&stream->url, remote->url);
	}
	g_ptr_array_add(headers, NULL);
	stream->request = (HttpRequest){ .url = stream->url,
					 .headers = (Strings)headers->pdata,
					 .body = body,
					 .method = method,
					 .max_bytes = remote->link.owner.settings->message_bytes,
					 .on_data = take_bytes,
					 .may_connect = may_connect,
					 .data = stream };
	stream->open =
		http_begin(stream->line, &stream->request, &stream->response, &stream->error);
	stream->request.headers = NULL;
}

static bool takes_redirect(ReplyStream *stream)
{
	const HttpResponse *response = &stream->response;

	return (response->status == 307 || response->status == 308) && response->location &&
	       stream->redirects++ < MAX_REDIRECTS && move_to(stream->remote, response->location);
}

/* A request that was refused for its token was not carried out, and gets one more try. */
static bool takes_new_token(ReplyStream *stream)
{
	Remote *remote = stream->remote;
	bool spent = stream->response.status == 401 && stream->renewed;

	if (spent || g_cancellable_is_cancelled(remote->closing))
		return false;
	stream->renewed = credentials_answer(remote->credentials, stream->token, &stream->response);
	return stream->renewed;
}

bool stream_advance(ReplyStream *stream, Wait wait)
{
	if (stream->open &&
	    http_advance(stream->line, wait.milliseconds, wait.wakeup, wait.cancel)) {
		if (wait.wakeup >= 0)
			wakeup_clear(wait.wakeup);
		return true;
	}
	stream_end(stream);
	if (!takes_redirect(stream) && !takes_new_token(stream))
		return false;
	stream_begin(stream, stream->request.method, stream->request.body);
	return true;
}

void stream_run(ReplyStream *stream, bool (*enough)(const ReplyStream *stream), double seconds,
		GCancellable *cancel)
{
	Wait wait = { -1, g_cancellable_get_fd(cancel) };
	gint64 deadline = deadline_in(seconds);

	while (!(enough && enough(stream)) && !g_cancellable_is_cancelled(cancel) &&
	       (wait.milliseconds = milliseconds_until(deadline)) && stream_advance(stream, wait))
		wakeup_wait(
			(Wait){ -1, wait.cancel, link_rest_milliseconds(&stream->remote->link) },
			-1);
	g_cancellable_release_fd(cancel);
}

/* ---- What went wrong ---- */

static char *advise(const ReplyStream *stream)
{
	const HttpResponse *response = &stream->response;
	g_autofree char *target = response->location ? http_redact(response->location) : NULL;
	int status = response->status;

	if (status == 401 || status == 403)
		return credentials_advise(stream->remote->credentials, response);
	if (target)
		return g_strdup_printf("it points to %s, which is not opened for you", target);
	return g_strdup(status == 429 || status >= 500 ? "try again later" : "check its 'url'");
}

static char *mask_all(const ReplyStream *stream, const char *text)
{
	const Remote *remote = stream->remote;
	g_autoptr(GString) masked = credentials_hide(remote->credentials, text, strlen(text));

	return mask_text(remote->config->masker, masked ? masked->str : text);
}

GError *stream_explain(const ReplyStream *stream)
{
	const HttpResponse *response = &stream->response;
	g_autofree char *url = http_redact(stream->url), *hint = advise(stream);
	g_autofree char *advice = mask_all(stream, hint),
			*body = mask_all(stream, response->body->str);
	g_autofree char *said = text_excerpt(*body == '<' ? "" : body, 300);

	if (error_is(stream->error, ERR_DENIED) && !response->status)
		return g_error_new(
			ERR_DOMAIN, ERR_DENIED,
			"%s leads to a private, local or reserved address; only the owner "
			"can allow its host, in web.allow_hosts",
			url);
	if (error_is(stream->error, ERR_UNAVAILABLE))
		return g_error_new(ERR_DOMAIN, ERR_UNAVAILABLE, "%s; check that it runs",
				   stream->error->message);
	if (stream->error)
		return g_error_copy(stream->error);
	if (stream_has_events(stream))
		return g_error_new(ERR_DOMAIN, ERR_UNAVAILABLE, "%s ended its stream; try again",
				   url);
	return g_error_new(ERR_DOMAIN, ERR_UNAVAILABLE, "%s answered HTTP %d%s%s%s; %s", url,
			   response->status,
			   response->status / 100 == 2 ? " without an MCP reply" : "",
			   *said ? ": " : "", said, advice);
}

/* For a session that it does not know, the protocol says 404, but many servers say 400. */
static bool may_have_expired(const ReplyStream *stream)
{
	int status = stream->response.status;

	return stream->in_session && (status == 400 || status == 404);
}

static bool lacks_method(const GString *body)
{
	Raw error = raw_get(raw_parse(body->str, body->len), "error");

	return raw_int(raw_get(error, "code"), 0) == RPC_UNKNOWN_METHOD;
}

/* A bad request gets the same statuses. So a ping tells: nothing can be wrong with that. */
bool stream_has_expired(const ReplyStream *stream)
{
	ReplyStream *ping;
	bool expired;

	if (!may_have_expired(stream))
		return false;
	ping = stream_take(stream->remote, NULL);
	stream_begin(ping, NULL, "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"ping\"}");
	stream_run(ping, stream_has_events, PING_SECONDS, NULL);
	expired = may_have_expired(ping) && !lacks_method(ping->response.body);
	stream_reset(ping);
	stream_return(ping);
	return expired;
}
