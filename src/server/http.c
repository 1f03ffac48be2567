#include "server/http.h"

#include "server/access.h"
#include "server/dashboard.h"
#include "server/dispatch.h"
#include "server/metrics.h"
#include "server/sse.h"
#include "server/streamable.h"
#include "server/tcp.h"

#define MAX_CONNECTIONS 400 /* each may take two of the usual 1024 descriptors */
#define SILENCE_SECONDS 600
#define STOP_WAIT (3 * G_TIME_SPAN_SECOND)

struct Http {
	Gateway *gateway;
	Switchboard *board;
	Listeners *listeners;
	Dashboard *dashboard;
	struct MHD_Daemon *daemon;
	gint64 started;
	int unanswered; /* requests; atomic */
};

/* What lasts as long as a TCP connection. */
typedef struct {
	bool asked, own_user;
	/* Of the request under way: */
	Exchange exchange;
	Config *config;
	bool too_large, cut_short;
} Connection;

static enum MHD_Result health(Http *http, Exchange *exchange)
{
	GString *json = g_string_new(NULL);

	g_string_printf(json,
			"{\"status\":\"ok\",\"version\":\"" GESELLE_VERSION
			"\",\"uptime_seconds\":%" G_GINT64_FORMAT ",\"idle\":%s}\n",
			(g_get_monotonic_time() - http->started) / G_TIME_SPAN_SECOND,
			gateway_is_idle(http->gateway) ? "true" : "false");
	return exchange_respond(exchange, MHD_HTTP_OK, json);
}

static bool read_wait(const Exchange *exchange, int *seconds)
{
	const char *text = exchange_query(exchange, "wait_seconds");
	gint64 number = WAIT_UNSTATED;

	if (text && !g_ascii_string_to_signed(text, 10, 0, MAX_WAIT_SECONDS, &number, NULL))
		return false;
	*seconds = number;
	return true;
}

static enum MHD_Result speak_mcp(Http *http, Exchange *exchange, const char *name, bool legacy)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Endpoint) endpoint =
		visitor_endpoint(&exchange->visitor, http->gateway, name, &error);
	Session session = { .board = http->board,
			    .endpoint = endpoint,
			    .id = exchange->headers.session,
			    .agent = exchange->headers.agent };

	if (!endpoint)
		return exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, error->message);
	if (!read_wait(exchange, &session.wait_seconds))
		return exchange_refuse(
			exchange, MHD_HTTP_BAD_REQUEST,
			"'wait_seconds' in the address must be a whole number from 0 "
			"to " G_STRINGIFY(MAX_WAIT_SECONDS));
	if (g_str_equal(exchange->method, "POST"))
		return legacy ? sse_post(http->listeners, exchange, &session)
			      : streamable_post(exchange, &session);
	if (g_str_equal(exchange->method, "DELETE"))
		return streamable_delete(exchange, &session);
	/* A client with a session header speaks Streamable HTTP, whatever the address. */
	if (g_str_equal(exchange->method, "GET") && legacy && !session.id)
		return sse_open(http->listeners, exchange, &session);
	return exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
			       "send MCP messages here with POST");
}

/* The endpoint that "/PREFIX" or "/PREFIX/NAME" names; NULL for other paths. */
static const char *endpoint_in(const char *path, const char *prefix)
{
	if (!g_str_has_prefix(path, prefix))
		return NULL;
	path += strlen(prefix);
	if (!*path || g_str_equal(path, "/"))
		return "default";
	return *path == '/' ? path + 1 : NULL;
}

static enum MHD_Result route(Http *http, Exchange *exchange)
{
	const char *name;

	if (g_str_equal(exchange->method, "OPTIONS"))
		return exchange_respond(exchange, MHD_HTTP_NO_CONTENT, NULL);
	if ((name = endpoint_in(exchange->path, "/mcp")))
		return speak_mcp(http, exchange, name, false);
	if ((name = endpoint_in(exchange->path, "/sse")))
		return speak_mcp(http, exchange, name, true);
	if (g_str_equal(exchange->path, "/health"))
		return health(http, exchange);
	if (g_str_equal(exchange->path, "/metrics"))
		return metrics_answer(http->gateway, exchange);
	exchange->for_browser = true;
	return dashboard_answer(http->dashboard, exchange);
}

static enum MHD_Result refuse_size(const Connection *connection)
{
	GString *json = g_string_new(NULL);

	dispatch_refuse_size(connection->config, json);
	return exchange_respond(&connection->exchange, MHD_HTTP_CONTENT_TOO_LARGE, json);
}

/* Decides on the headers alone, so that no stranger's body is ever stored. */
static enum MHD_Result admit(Http *http, Connection *connection)
{
	Exchange *exchange = &connection->exchange;
	g_autoptr(GError) error = NULL;
	guint64 length;
	guint refusal;

	if (!connection->asked)
		connection->own_user = tcp_peer_is_own_user(exchange_socket(exchange));
	connection->asked = true;
	connection->config = gateway_config(http->gateway);
	exchange_read_headers(exchange);
	refusal = access_check(connection->config, exchange, connection->own_user, &error);
	length =
		exchange->headers.length ? g_ascii_strtoull(exchange->headers.length, NULL, 10) : 0;
	connection->cut_short =
		refusal || length > (guint64)connection->config->limits.request_bytes;
	if (connection->cut_short)
		return refusal ? exchange_refuse(exchange, refusal, error->message)
			       : refuse_size(connection);
	exchange->visitor.user = OWNER;
	exchange->body = g_string_sized_new(length);
	return MHD_YES;
}

/* A body of unstated length can be refused only at its end. */
static void collect_body(Connection *connection, const char *bytes, gsize length)
{
	GString *body = connection->exchange.body;

	connection->too_large |=
		body->len + length > (gsize)connection->config->limits.request_bytes;
	if (!connection->too_large)
		g_string_append_len(body, bytes, length);
}

/* Runs once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *handle, const char *path,
				  const char *method, const char *version, const char *bytes,
				  size_t *length, void **context)
{
	Connection *connection = *context;
	Http *http = data;

	if (!connection) {
		connection = *context =
			MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
				->socket_context;
		connection->exchange =
			(Exchange){ .connection = handle, .method = method, .path = path };
		g_atomic_int_inc(&http->unanswered);
		return admit(http, connection);
	}
	if (connection->cut_short)
		return MHD_NO;
	if (!*length)
		return connection->too_large ? refuse_size(connection)
					     : route(http, &connection->exchange);
	collect_body(connection, bytes, *length);
	*length = 0;
	return MHD_YES;
}

static void on_completed(void *data, struct MHD_Connection *handle, void **context,
			 enum MHD_RequestTerminationCode code)
{
	Connection *connection = g_steal_pointer(context);
	Http *http = data;

	if (!connection)
		return;
	if (connection->cut_short && code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
		tcp_linger(exchange_socket(&connection->exchange));
	if (connection->exchange.body)
		g_string_free(connection->exchange.body, TRUE);
	g_clear_pointer(&connection->config, config_unref);
	connection->too_large = false;
	g_atomic_int_add(&http->unanswered, -1);
}

static void on_connection(void *data, struct MHD_Connection *handle, void **context,
			  enum MHD_ConnectionNotificationCode code)
{
	g_free(*context);
	*context = code == MHD_CONNECTION_NOTIFY_STARTED ? g_new0(Connection, 1) : NULL;
}

static void http_free(Http *http)
{
	dashboard_free(http->dashboard);
	sse_listeners_free(http->listeners);
	g_free(http);
}

Http *http_start(Gateway *gateway, Switchboard *board, int listener, GError **error)
{
	Http *http = g_new(Http, 1);

	*http = (Http){ .gateway = gateway,
			.board = board,
			.listeners = sse_listeners_new(),
			.dashboard = dashboard_new(gateway, board),
			.started = g_get_monotonic_time() };
	/* clang-format off */
	http->daemon = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
		0, NULL, NULL, on_request, http,
		MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, SILENCE_SECONDS,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, NULL,
		MHD_OPTION_NOTIFY_COMPLETED, on_completed, http,
		MHD_OPTION_END);
	/* clang-format on */
	if (http->daemon)
		return http;
	error_set_errno(error, "cannot start the HTTP server");
	http_free(http);
	return NULL;
}

void http_stop(Http *http)
{
	gint64 deadline = g_get_monotonic_time() + STOP_WAIT;

	MHD_quiesce_daemon(http->daemon);
	while (g_atomic_int_get(&http->unanswered) && g_get_monotonic_time() < deadline)
		g_usleep(G_TIME_SPAN_MILLISECOND);
	MHD_stop_daemon(http->daemon);
	http_free(http);
}
