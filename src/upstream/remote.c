#include "upstream/remote.h"

#include "base/error.h"
#include "base/http.h"
#include "base/sse.h"
#include "web/address.h"
#include "web/url.h"

#define MAX_SPARE_STREAMS 16
#define MAX_QUEUED_POSTS 256
#define MAX_REDIRECTS 3
#define POST_SECONDS 30
#define FAREWELL_SECONDS 1
#define RETRY_MILLISECONDS 1000
#define MAX_RETRY_MILLISECONDS 60000
/* How long the handshake waits for the server's own stream, on which it may ask at once. */
#define LISTEN_SECONDS 0.2

typedef struct Stream Stream;

typedef struct {
	Link link;
	Config *config;
	GUri *origin;
	GStrv headers;
	bool public_only, legacy;

	GCancellable *closing;
	GThreadPool *postmen; /* for notifications and responses, which nobody waits for */
	GThread *listener;
	Stream *inbound; /* the listener's */

	GMutex lock;
	char *url; /* to post to */
	char *session;
	GQueue spare; /* streams, with their connections */
} Remote;

/* One HTTP exchange after another, on one connection. */
struct Stream {
	Remote *remote;
	Exchange *exchange; /* whose request it carries, if any */
	HttpLine *line;
	HttpRequest request;
	HttpResponse response;
	char *url;
	SseReader *events;
	GError *error;
	bool open, in_session;
	int redirects;
	gint64 resume_at; /* 0 when it is not to be resumed */
};

static bool is_loopback(GInetAddress *address)
{
	return address && g_inet_address_get_is_loopback(address);
}

bool remote_is_loopback(const char *url)
{
	g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
	const char *host = uri ? g_uri_get_host(uri) : NULL;
	g_autoptr(GInetAddress) address = host ? g_inet_address_new_from_string(host) : NULL;

	return is_loopback(address) || (host && g_ascii_strcasecmp(host, "localhost") == 0);
}

static bool may_connect(void *data, const struct sockaddr *address)
{
	const Remote *remote = ((Stream *)data)->remote;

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
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&remote->lock);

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

/* ---- Streams ---- */

static bool take_event(void *data, const char *name, const char *text, gsize length)
{
	Stream *stream = data;
	Remote *remote = stream->remote;

	if (remote->legacy && g_str_equal(name, "endpoint")) {
		stream->in_session = move_to(remote, text);
		return stream->in_session ||
		       error_set(&stream->error, ERR_DENIED,
				 "it wants its requests sent to another host; make that its 'url'");
	}
	if (length && (!*name || g_str_equal(name, "message")))
		link_deliver(&remote->link, stream->exchange, text, length);
	return true;
}

static bool is_event_stream(const HttpResponse *response)
{
	return response->status / 100 == 2 && response->content_type &&
	       strcasestr(response->content_type, "text/event-stream");
}

static void learn_session(Stream *stream)
{
	Remote *remote = stream->remote;
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&remote->lock);

	if (!remote->session)
		remote->session = http_header(&stream->response, "Mcp-Session-Id");
}

static bool take_bytes(void *data, const char *bytes, gsize length)
{
	Stream *stream = data;
	gsize limit = stream->request.max_bytes;

	if (stream->exchange && !stream->exchange->version)
		learn_session(stream);
	if (is_event_stream(&stream->response)
		    ? sse_feed(stream->events, bytes, length, NULL)
		    : g_string_append_len(stream->response.body, bytes, length)->len <= limit) {
		if (!stream->exchange)
			link_charge(&stream->remote->link, 0);
		return true;
	}
	return !stream->error &&
	       error_set(&stream->error, ERR_LIMIT,
			 "it sent a message of more than %zu bytes; ask for less, or raise its "
			 "'message_bytes'",
			 limit);
}

/* Ends the HTTP exchange, and keeps what went wrong with it. */
static void stream_end(Stream *stream)
{
	if (stream->open)
		http_end(stream->line, stream->error ? NULL : &stream->error);
	stream->open = false;
}

static void stream_reset(Stream *stream)
{
	stream_end(stream);
	http_response_clear(&stream->response);
	g_clear_error(&stream->error);
	stream->resume_at = 0;
}

static void stream_free(Stream *stream)
{
	stream_reset(stream);
	http_line_free(stream->line);
	g_clear_pointer(&stream->events, sse_free);
	g_free(stream->url);
	g_free(stream);
}

static Stream *stream_take(Remote *remote, Exchange *exchange)
{
	Stream *stream;

	g_mutex_lock(&remote->lock);
	stream = g_queue_pop_head(&remote->spare);
	g_mutex_unlock(&remote->lock);
	if (!stream) {
		stream = g_new(Stream, 1);
		*stream = (Stream){ .remote = remote, .line = http_line_new() };
	}
	/* The end of an event stream often comes just after the reply; unread, it costs the line.
	 */
	if (stream->open)
		http_advance(stream->line, 0, -1, -1);
	stream_reset(stream);
	g_clear_pointer(&stream->events, sse_free);
	stream->events = sse_new(remote->link.owner.settings->message_bytes, take_event, stream);
	stream->exchange = exchange;
	stream->redirects = 0;
	return stream;
}

static void stream_return(Stream *stream)
{
	Remote *remote = stream->remote;
	bool kept;

	stream->exchange = NULL;
	g_mutex_lock(&remote->lock);
	kept = remote->spare.length < MAX_SPARE_STREAMS;
	if (kept)
		g_queue_push_head(&remote->spare, stream);
	g_mutex_unlock(&remote->lock);
	if (!kept)
		stream_free(stream);
}

static void add_header(GPtrArray *headers, const char *name, const char *value)
{
	if (value)
		g_ptr_array_add(headers, g_strconcat(name, ": ", value, NULL));
}

/* `method` is NULL for a POST of `body`, which must last, and for a GET. */
static void stream_begin(Stream *stream, const char *method, const char *body)
{
	Remote *remote = stream->remote;
	const Exchange *exchange = stream->exchange;
	g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);

	stream_reset(stream);
	sse_restart(stream->events);
	if (exchange && exchange->headers)
		g_ptr_array_extend(headers, exchange->headers, (GCopyFunc)(GCallback)g_strdup,
				   NULL);
	strv_foreach(header, remote->headers)
		g_ptr_array_add(headers, g_strdup(*header));
	add_header(headers, "Accept",
		   body ? "application/json, text/event-stream" : "text/event-stream");
	add_header(headers, "MCP-Protocol-Version",
		   exchange ? exchange->version : g_atomic_pointer_get(&remote->link.version));
	add_header(headers, "Last-Event-ID", sse_last_id(stream->events));
	g_mutex_lock(&remote->lock);
	add_header(headers, "Mcp-Session-Id", remote->session);
	stream->in_session = remote->session;
	text_set(&stream->url, remote->url);
	g_mutex_unlock(&remote->lock);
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

/* Waits once. Returns false when the exchange is over. */
static bool stream_advance(Stream *stream, Wait wait)
{
	const HttpResponse *response = &stream->response;

	if (stream->open && http_advance(stream->line, wait.milliseconds, wait.bell, wait.cancel)) {
		if (wait.bell >= 0)
			bell_silence(wait.bell);
		return true;
	}
	stream_end(stream);
	if ((response->status != 307 && response->status != 308) || !response->location ||
	    stream->redirects++ == MAX_REDIRECTS || !move_to(stream->remote, response->location))
		return false;
	stream_begin(stream, stream->request.method, stream->request.body);
	return true;
}

/* Advances until it is over, `enough` says so, the time is up or `cancel` is. */
static void stream_run(Stream *stream, bool (*enough)(const Stream *stream), double seconds,
		       GCancellable *cancel)
{
	Wait wait = { -1, g_cancellable_get_fd(cancel) };
	gint64 deadline = deadline_in(seconds);

	while (!(enough && enough(stream)) && !g_cancellable_is_cancelled(cancel) &&
	       (wait.milliseconds = milliseconds_until(deadline)) && stream_advance(stream, wait))
		bell_wait((Wait){ -1, wait.cancel, link_rest_milliseconds(&stream->remote->link) },
			  -1);
	g_cancellable_release_fd(cancel);
}

/* ---- What went wrong ---- */

static char *advise(const HttpResponse *response)
{
	g_autofree char *challenge = http_header(response, "WWW-Authenticate");
	g_autofree char *target = response->location ? http_redact(response->location) : NULL;
	int status = response->status;

	if (status == 401 || status == 403)
		return g_strdup_printf(
			"it wants authorisation%s%s%s, so store a token with 'geselle "
			"secret set NAME' and name that in its 'headers'",
			challenge ? " (" : "", challenge ? challenge : "", challenge ? ")" : "");
	if (target)
		return g_strdup_printf("it points to %s, which is not opened for you", target);
	return g_strdup(status == 429 || status >= 500 ? "try again later" : "check its 'url'");
}

/* Why a stream that is over brought no reply. */
static GError *explain(const Stream *stream)
{
	const HttpResponse *response = &stream->response;
	g_autofree char *url = http_redact(stream->url), *advice = advise(response);
	g_autofree char *body = mask_text(stream->remote->config->masker, response->body->str);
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
	if (is_event_stream(response))
		return g_error_new(ERR_DOMAIN, ERR_UNAVAILABLE, "%s ended its stream; try again",
				   url);
	return g_error_new(ERR_DOMAIN, ERR_UNAVAILABLE, "%s answered HTTP %d%s%s%s; %s", url,
			   response->status,
			   response->status / 100 == 2 ? " without an MCP reply" : "",
			   *said ? ": " : "", said, advice);
}

/* The protocol says 404, but many servers say 400. Either way the request was not carried out. */
static bool has_expired(const Stream *stream)
{
	const HttpResponse *response = &stream->response;

	return stream->in_session &&
	       (response->status == 404 ||
		(response->status == 400 && strcasestr(response->body->str, "session")));
}

static GError *expire(Remote *remote)
{
	GError *error = g_error_new(ERR_DOMAIN, ERR_CONFLICT, "it ended the session; try again");

	link_retire(&remote->link, error, false);
	return error;
}

/* ---- Requests ---- */

static bool is_reply_to(const Exchange *exchange, const GString *body)
{
	return raw_int(raw_get(raw_parse(body->str, body->len), "id"), 0) == exchange->id;
}

static void conclude(Stream *stream)
{
	Exchange *exchange = stream->exchange;
	const HttpResponse *response = &stream->response;
	bool accepted = response->status / 100 == 2;
	g_autoptr(GError) error = NULL;

	exchange->status = response->status;
	if (has_expired(stream) && stream->request.body) {
		exchange_fail(exchange, error = expire(stream->remote));
		return;
	}
	if (!stream->error && is_event_stream(response))
		sse_flush(stream->events);
	else if (!stream->error && response->body->len &&
		 (accepted || ((response->status == 400 || response->status == 404) &&
			       is_reply_to(exchange, response->body))))
		link_deliver(exchange->link, exchange, response->body->str, response->body->len);
	if (exchange_has_ended(exchange) || (accepted && stream->remote->legacy))
		return;
	if (is_event_stream(response) && sse_last_id(stream->events) && !exchange->headers &&
	    !error_is(stream->error, ERR_LIMIT))
		stream->resume_at = deadline_in(
			sse_retry_milliseconds(stream->events, RETRY_MILLISECONDS) / 1e3);
	else
		exchange_fail(exchange, error = explain(stream));
}

static void remote_pump(Exchange *exchange, Wait wait)
{
	Stream *stream = exchange->carrier;

	if (!exchange->sent) {
		exchange->sent = true;
		stream = exchange->carrier = stream_take((Remote *)exchange->link, exchange);
		stream_begin(stream, NULL, exchange->text);
	} else if (stream->resume_at && !milliseconds_until(stream->resume_at)) {
		stream_begin(stream, NULL, NULL);
	} else if (!stream->open) {
		if (stream->resume_at)
			wait.milliseconds =
				MIN(wait.milliseconds, milliseconds_until(stream->resume_at));
		bell_wait(wait, -1);
		return;
	}
	if (!stream_advance(stream, wait))
		conclude(stream);
}

/* Hanging up is how a stateless request is cancelled. */
static void remote_release(Exchange *exchange)
{
	Stream *stream = exchange->carrier;

	/* Only a response that has begun is sure to have no more use for the request's text. */
	if (!exchange_has_ended(exchange) || !stream->response.status)
		stream_reset(stream);
	stream_return(stream);
}

static void send_now(Remote *remote, const char *method, const char *text, int seconds,
		     GCancellable *cancel)
{
	Stream *stream = stream_take(remote, NULL);

	stream_begin(stream, method, text);
	stream_run(stream, NULL, seconds, cancel);
	stream_reset(stream);
	stream_return(stream);
}

static void deliver_post(void *text, void *data)
{
	Remote *remote = data;

	send_now(remote, NULL, text, POST_SECONDS, remote->closing);
	g_free(text);
}

static void remote_post(Link *link, const char *text, bool in_order)
{
	Remote *remote = (Remote *)link;

	if (link_is_stateless(link) && !remote->legacy)
		return;
	if (in_order) {
		send_now(remote, NULL, text, POST_SECONDS, link->owner.stop);
		return;
	}
	g_mutex_lock(&remote->lock);
	if (remote->postmen && g_thread_pool_unprocessed(remote->postmen) < MAX_QUEUED_POSTS)
		g_thread_pool_push(remote->postmen, g_strdup(text), NULL);
	g_mutex_unlock(&remote->lock);
}

/* ---- The server's own stream ---- */

static void *listen_legacy(void *data)
{
	Remote *remote = data;
	g_autoptr(GError) error = NULL;

	stream_run(remote->inbound, NULL, G_MAXINT, remote->closing);
	link_retire(&remote->link, error = explain(remote->inbound), true);
	return NULL;
}

/* A server need not offer this stream, and may end it at any time. */
static void *listen_streamable(void *data)
{
	Remote *remote = data;
	Stream *stream = remote->inbound;
	Wait wait = { -1, g_cancellable_get_fd(remote->closing) };

	for (bool offered = false;; stream_begin(stream, NULL, NULL)) {
		stream_run(stream, NULL, G_MAXINT, remote->closing);
		if (offered && has_expired(stream))
			g_error_free(expire(remote));
		if (is_event_stream(&stream->response)) {
			offered = true;
			wait.milliseconds =
				sse_retry_milliseconds(stream->events, RETRY_MILLISECONDS);
		} else if (stream->response.status && stream->response.status < 500) {
			break;
		}
		wait.milliseconds = CLAMP(wait.milliseconds, 100, MAX_RETRY_MILLISECONDS);
		bell_wait(wait, -1);
		wait.milliseconds *= 2;
		if (g_cancellable_is_cancelled(remote->closing))
			break;
	}
	g_cancellable_release_fd(remote->closing);
	return NULL;
}

static bool has_begun(const Stream *stream)
{
	return stream->response.status;
}

static bool has_endpoint(const Stream *stream)
{
	return stream->in_session;
}

static void remote_listen(Link *link)
{
	Remote *remote = (Remote *)link;

	remote->inbound = stream_take(remote, NULL);
	stream_begin(remote->inbound, NULL, NULL);
	stream_run(remote->inbound, has_begun, LISTEN_SECONDS, link->owner.stop);
	remote->listener = g_thread_try_new("listener", listen_streamable, remote, NULL);
}

static bool open_legacy(Remote *remote, GError **error)
{
	const LinkOwner *owner = &remote->link.owner;
	Stream *stream = remote->inbound = stream_take(remote, NULL);

	stream_begin(stream, NULL, NULL);
	stream_run(stream, has_endpoint, owner->settings->start_seconds, owner->stop);
	if (!stream->open) {
		g_propagate_error(error, explain(stream));
		return false;
	}
	if (!has_endpoint(stream))
		return error_set(error, ERR_LIMIT, "it named no address for requests within %d s",
				 owner->settings->start_seconds);
	remote->listener = g_thread_try_new("listener", listen_legacy, remote, error);
	return remote->listener;
}

/* ---- The link ---- */

static void remote_close(Link *link)
{
	Remote *remote = (Remote *)link;
	GThreadPool *postmen;

	g_cancellable_cancel(remote->closing);
	g_clear_pointer(&remote->listener, g_thread_join);
	g_clear_pointer(&remote->inbound, stream_free);
	g_mutex_lock(&remote->lock);
	postmen = g_steal_pointer(&remote->postmen);
	g_mutex_unlock(&remote->lock);
	g_thread_pool_free(postmen, FALSE, TRUE);
	if (remote->session && !error_is(link_retired(link), ERR_CONFLICT))
		send_now(remote, "DELETE", NULL, FAREWELL_SECONDS, NULL);
}

static void remote_free(Link *link)
{
	Remote *remote = (Remote *)link;

	g_queue_clear_full(&remote->spare, (GDestroyNotify)stream_free);
	g_object_unref(remote->closing);
	config_unref(remote->config);
	g_uri_unref(remote->origin);
	g_strfreev(remote->headers);
	g_free(remote->session);
	g_free(remote->url);
	g_mutex_clear(&remote->lock);
}

static const Transport streamable = { .name = "http",
				      .pump = remote_pump,
				      .release = remote_release,
				      .post = remote_post,
				      .listen = remote_listen,
				      .close = remote_close,
				      .free = remote_free };

static const Transport legacy = { .name = "sse",
				  .pump = remote_pump,
				  .release = remote_release,
				  .post = remote_post,
				  .close = remote_close,
				  .free = remote_free };

Link *remote_open(const LinkOwner *owner, const RemoteSetup *setup, GError **error)
{
	const char *url = owner->settings->url;
	g_autoptr(GUri) origin =
		g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
	Remote *remote;

	if (!origin || text_is_blank(g_uri_get_host(origin))) {
		error_set(error, ERR_INVALID, "its 'url' is malformed; check it");
		return NULL;
	}
	remote = link_new(sizeof(Remote), setup->legacy ? &legacy : &streamable, owner);
	remote->config = config_ref(setup->config);
	remote->origin = g_steal_pointer(&origin);
	remote->headers = g_strdupv((GStrv)setup->headers);
	remote->public_only = setup->public_only;
	remote->legacy = setup->legacy;
	remote->closing = g_cancellable_new();
	remote->postmen = g_thread_pool_new(deliver_post, remote, 4, FALSE, NULL);
	remote->url = g_strdup(url);
	g_mutex_init(&remote->lock);
	if (!setup->legacy || open_legacy(remote, error))
		return &remote->link;
	link_close(&remote->link);
	return NULL;
}
