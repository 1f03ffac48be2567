#include "upstream/link/http.h"

#include "base/error.h"
#include "upstream/link/http_stream.h"
#include "web/url.h"

#define MAX_QUEUED_POSTS 256
#define POST_SECONDS 30
#define DELETE_SECONDS 1
#define RETRY_MILLISECONDS 1000
#define MAX_RETRY_MILLISECONDS 60000
/* How long the handshake waits for the server's own stream, on which it may ask at once. */
#define LISTEN_SECONDS 0.2

static GError *expire(Remote *remote)
{
	GError *error = g_error_new(ERR_DOMAIN, ERR_CONFLICT, "it ended the session; try again");

	link_retire(&remote->link, error, false);
	return error;
}

/* ---- Requests ---- */

static bool is_reply_to(const Outgoing *outgoing, const GString *body)
{
	return raw_int(raw_get(raw_parse(body->str, body->len), "id"), 0) == outgoing->id;
}

static void conclude(ReplyStream *stream)
{
	Outgoing *outgoing = stream->outgoing;
	const HttpResponse *response = &stream->response;
	bool accepted = response->status / 100 == 2;
	g_autoptr(GError) error = NULL;

	outgoing->status = response->status;
	if (stream->request.body && stream_has_expired(stream)) {
		outgoing_fail(outgoing, error = expire(stream->remote));
		return;
	}
	if (!stream->error && stream_has_events(stream))
		sse_flush(stream->events);
	else if (!stream->error && response->body->len &&
		 (accepted || ((response->status == 400 || response->status == 404) &&
			       is_reply_to(outgoing, response->body))))
		stream_deliver(stream, response->body->str, response->body->len);
	if (outgoing_has_ended(outgoing) || (accepted && stream->remote->legacy))
		return;
	if (stream_has_events(stream) && sse_last_id(stream->events) && !outgoing->headers &&
	    !error_is(stream->error, ERR_LIMIT))
		stream->resume_at = deadline_in(
			sse_retry_milliseconds(stream->events, RETRY_MILLISECONDS) / 1e3);
	else
		outgoing_fail(outgoing, error = stream_explain(stream));
}

static void remote_pump(Outgoing *outgoing, Wait wait)
{
	ReplyStream *stream = outgoing->stream;

	if (!outgoing->sent) {
		outgoing->sent = true;
		stream = outgoing->stream = stream_take((Remote *)outgoing->link, outgoing);
		stream_begin(stream, NULL, outgoing->text);
	} else if (stream->resume_at && !milliseconds_until(stream->resume_at)) {
		stream_begin(stream, NULL, NULL);
	} else if (!stream->open) {
		if (stream->resume_at)
			wait.milliseconds =
				MIN(wait.milliseconds, milliseconds_until(stream->resume_at));
		wakeup_wait(wait, -1);
		return;
	}
	if (!stream_advance(stream, wait))
		conclude(stream);
}

/* Hanging up is how a stateless request is cancelled. */
static void remote_release(Outgoing *outgoing)
{
	ReplyStream *stream = outgoing->stream;

	if (!outgoing_has_ended(outgoing))
		stream_reset(stream);
	stream->sent = g_steal_pointer(&outgoing->text);
	stream_return(stream);
}

static void send_now(Remote *remote, const char *method, const char *text, int seconds,
		     GCancellable *cancel)
{
	ReplyStream *stream = stream_take(remote, NULL);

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
	LOCK(remote);
	if (remote->senders && g_thread_pool_unprocessed(remote->senders) < MAX_QUEUED_POSTS)
		g_thread_pool_push(remote->senders, g_strdup(text), NULL);
}

/* ---- The server's own stream ---- */

static void *listen_legacy(void *data)
{
	Remote *remote = data;
	g_autoptr(GError) error = NULL;

	stream_run(remote->inbound, NULL, G_MAXINT, remote->closing);
	link_retire(&remote->link, error = stream_explain(remote->inbound), true);
	return NULL;
}

/* A server need not offer this stream, and may end it at any time. */
static void *listen_streamable(void *data)
{
	Remote *remote = data;
	ReplyStream *stream = remote->inbound;
	Wait wait = { -1, g_cancellable_get_fd(remote->closing) };

	for (bool offered = false;; stream_begin(stream, NULL, NULL)) {
		stream_run(stream, NULL, G_MAXINT, remote->closing);
		if (offered && stream_has_expired(stream))
			g_error_free(expire(remote));
		if (stream_has_events(stream)) {
			offered = true;
			wait.milliseconds =
				sse_retry_milliseconds(stream->events, RETRY_MILLISECONDS);
		} else if (stream->response.status && stream->response.status < 500) {
			break;
		}
		wait.milliseconds = CLAMP(wait.milliseconds, 100, MAX_RETRY_MILLISECONDS);
		wakeup_wait(wait, -1);
		wait.milliseconds *= 2;
		if (g_cancellable_is_cancelled(remote->closing))
			break;
	}
	g_cancellable_release_fd(remote->closing);
	return NULL;
}

static bool has_begun(const ReplyStream *stream)
{
	return stream->response.status;
}

static bool has_endpoint(const ReplyStream *stream)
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
	ReplyStream *stream = remote->inbound = stream_take(remote, NULL);

	stream_begin(stream, NULL, NULL);
	stream_run(stream, has_endpoint, owner->settings->start_seconds, owner->stop);
	if (!stream->open) {
		g_propagate_error(error, stream_explain(stream));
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
	GThreadPool *senders;

	g_cancellable_cancel(remote->closing);
	g_clear_pointer(&remote->listener, g_thread_join);
	g_clear_pointer(&remote->inbound, stream_free);
	{
		LOCK(remote);

		senders = g_steal_pointer(&remote->senders);
	}
	g_thread_pool_free(senders, FALSE, TRUE);
	if (remote->session && !error_is(link_retired(link), ERR_CONFLICT))
		send_now(remote, "DELETE", NULL, DELETE_SECONDS, NULL);
}

static void remote_free(Link *link)
{
	Remote *remote = (Remote *)link;

	g_queue_clear_full(&remote->spare, (GDestroyNotify)stream_free);
	g_object_unref(remote->closing);
	config_unref(remote->config);
	g_uri_unref(remote->origin);
	g_strfreev(remote->headers);
	credentials_free(remote->credentials);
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

Link *http_link_open(const LinkOwner *owner, const RemoteSetup *setup, GError **error)
{
	const char *url = owner->settings->url;
	g_autoptr(GUri) origin =
		g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
	Credentials *credentials;
	Remote *remote;

	if (!origin || text_is_blank(g_uri_get_host(origin))) {
		error_set(error, ERR_INVALID, "its 'url' is malformed; check it");
		return NULL;
	}
	credentials = credentials_new(setup->config, owner->settings, setup->public_only, error);
	if (!credentials)
		return NULL;
	remote = link_new(sizeof(Remote), setup->legacy ? &legacy : &streamable, owner);
	remote->config = config_ref(setup->config);
	remote->origin = g_steal_pointer(&origin);
	remote->headers = g_strdupv((GStrv)setup->headers);
	if (setup->public_only)
		strv_add(&remote->headers, URL_VIA_HEADER);
	remote->public_only = setup->public_only;
	remote->credentials = credentials;
	remote->legacy = setup->legacy;
	remote->closing = g_cancellable_new();
	remote->senders = g_thread_pool_new(deliver_post, remote, 4, FALSE, NULL);
	remote->url = g_strdup(url);
	g_mutex_init(&remote->lock);
	if (!setup->legacy || open_legacy(remote, error))
		return &remote->link;
	link_close(&remote->link);
	return NULL;
}
