#include "server/http.h"

#include "dispatch/dispatch.h"
#include "server/connection_limits.h"
#include "server/listeners.h"
#include "server/routes.h"

#define SILENCE_SECONDS 600  /* on a connection that was let in */
#define STRANGER_BYTES 16384 /* of a body for a route that is open to all */
#define ROUND_WAIT G_TIME_SPAN_SECOND
#define STOP_WAIT (3 * G_TIME_SPAN_SECOND)

struct Http {
	Gateway *gateway;
	Keyring *keyring;
	Throttle throttle;
	ConnectionLimits *limits;
	Routes *routes;
	Listeners *listeners;
	GThread *refresher;
	GAsyncQueue *stop; /* anything in it ends the refresher */
	int unanswered;	   /* requests of visitors; atomic */
};

/* What lasts as long as a TCP connection. */
typedef struct {
	Entrance entrance;
	TlsIdentity *identity;
	ConnectionSlot *slot;
	bool patient; /* it has the time limit of those that were let in */

	/* Of the request under way: */
	Arrival arrival;
	const HttpRoute *route; /* NULL once it is refused */
	bool too_large;
} Connection;

static bool is_stranger(const Connection *connection)
{
	return !connection->arrival.exchange.visitor.user;
}

static gsize body_limit(const Connection *connection)
{
	return is_stranger(connection) ? STRANGER_BYTES
				       : connection->arrival.config->limits.request_bytes;
}

static enum MHD_Result refuse_size(const Connection *connection)
{
	const Exchange *exchange = &connection->arrival.exchange;
	GString *json;

	if (is_stranger(connection))
		return exchange_refuse(
			exchange, MHD_HTTP_CONTENT_TOO_LARGE,
			"a request here has at most " G_STRINGIFY(STRANGER_BYTES) " bytes");
	json = g_string_new(NULL);
	dispatch_refuse_size(connection->arrival.config, json);
	return exchange_respond(exchange, MHD_HTTP_CONTENT_TOO_LARGE, json);
}

static bool claim_slot(Connection *connection)
{
	const Exchange *exchange = &connection->arrival.exchange;

	if (!connection_slot_claim(connection->slot, exchange->visitor.user))
		return false;
	if (!connection->patient)
		MHD_set_connection_option(exchange->connection, MHD_CONNECTION_OPTION_TIMEOUT,
					  SILENCE_SECONDS);
	return connection->patient = true;
}

static enum MHD_Result admit(Http *http, Connection *connection)
{
	Exchange *exchange = &connection->arrival.exchange;
	const HttpRoute *route = routes_admit(&connection->arrival);
	const char *stated = exchange->headers.length;
	guint64 length = stated ? g_ascii_strtoull(stated, NULL, 10) : 0;

	if (!is_stranger(connection))
		g_atomic_int_inc(&http->unanswered);
	if (!route)
		return MHD_YES;
	if (length > body_limit(connection))
		return refuse_size(connection);
	if (!is_stranger(connection) && !claim_slot(connection))
		return exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
				       "too many connections are open; close some, or raise "
				       "'access.max_connections'");
	exchange->body = g_string_sized_new(length);
	connection->route = route;
	return MHD_YES;
}

/* A body of unstated length can be refused only at its end. */
static void collect_body(Connection *connection, const char *bytes, gsize length)
{
	GString *body = connection->arrival.exchange.body;

	connection->too_large |= body->len + length > body_limit(connection);
	if (!connection->too_large)
		g_string_append_len(body, bytes, length);
}

/* A body may take any time to come, and its sender's token may have been revoked meanwhile. */
static enum MHD_Result answer(Http *http, Connection *connection)
{
	Arrival *arrival = &connection->arrival;

	if (connection->too_large)
		return refuse_size(connection);
	if (arrival->key && !keyring_holds(http->keyring, arrival->key))
		return exchange_refuse(&arrival->exchange, MHD_HTTP_UNAUTHORIZED,
				       "the token has just been revoked; get a new one");
	connection_slot_set_busy(connection->slot, !is_stranger(connection));
	return routes_answer(http->routes, connection->route, arrival);
}

/* Runs once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *handle, const char *path,
				  const char *method, const char *version, const char *bytes,
				  size_t *length, void **context)
{
	Connection *connection = *context;

	if (!connection) {
		connection = *context =
			MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
				->socket_context;
		arrival_begin(&connection->arrival, &connection->entrance, handle, method, path);
		return admit(data, connection);
	}
	if (!connection->route)
		return MHD_NO;
	if (!*length)
		return answer(data, connection);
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
	connection_slot_set_busy(connection->slot, false);
	if (!connection->route && code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
		tcp_linger(exchange_socket(&connection->arrival.exchange));
	if (!is_stranger(connection))
		g_atomic_int_add(&http->unanswered, -1);
	arrival_clear(&connection->arrival);
	connection->route = NULL;
	connection->too_large = false;
}

static Connection *connection_new(Listener *listener, struct MHD_Connection *handle)
{
	int socket = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	Connection *connection = g_new0(Connection, 1);
	Http *http = listener_data(listener);

	connection->identity = listener_secure(listener, handle);
	connection->entrance = (Entrance){ .gateway = http->gateway,
					   .keyring = http->keyring,
					   .throttle = &http->throttle,
					   .listener = listener_name(listener),
					   .tls = connection->identity,
					   .peer = tcp_peer(socket) };
	connection->slot =
		connection_limits_take(http->limits, socket, connection->entrance.peer.network);
	return connection;
}

static void connection_free(Connection *connection)
{
	connection_slot_free(connection->slot);
	g_clear_pointer(&connection->identity, tls_unref);
	g_free(connection);
}

static void on_connection(void *listener, struct MHD_Connection *handle, void **context,
			  enum MHD_ConnectionNotificationCode code)
{
	if (code == MHD_CONNECTION_NOTIFY_STARTED)
		*context = connection_new(listener, handle);
	else
		connection_free(g_steal_pointer(context));
}

/* Does what no request should wait for. */
static void *refresh_listeners(void *data)
{
	Http *http = data;

	while (!g_async_queue_timeout_pop(http->stop, ROUND_WAIT)) {
		g_autoptr(Config) config = gateway_config(http->gateway);

		connection_limits_resize(http->limits, config->access.max_connections);
		listeners_refresh(http->listeners, config);
		keyring_flush(http->keyring);
	}
	return NULL;
}

static void http_free(Http *http)
{
	g_clear_pointer(&http->listeners, listeners_free);
	routes_free(http->routes);
	connection_limits_free(http->limits);
	keyring_flush(http->keyring);
	keyring_free(http->keyring);
	g_async_queue_unref(http->stop);
	g_free(http);
}

Http *http_start(Gateway *gateway, Channels *channels, int listener, GError **error)
{
	g_autoptr(Config) config = gateway_config(gateway);
	Keyring *keyring = keyring_open(config->state_dir, error);
	Http *http = keyring ? g_new0(Http, 1) : NULL;
	const ConnectionHandlers handlers = { on_connection, on_request, on_completed, http };

	if (!http)
		return NULL;
	http->gateway = gateway;
	http->keyring = keyring;
	http->limits = connection_limits_new();
	http->routes = routes_new(gateway, channels);
	http->stop = g_async_queue_new();
	connection_limits_resize(http->limits, config->access.max_connections);
	http->listeners = listeners_open(config, listener, &handlers,
					 gateway_services(gateway)->events, error);
	if (http->listeners)
		http->refresher = g_thread_new("listeners", refresh_listeners, http);
	else
		g_clear_pointer(&http, http_free);
	return http;
}

void http_stop(Http *http)
{
	gint64 deadline = g_get_monotonic_time() + STOP_WAIT;

	g_async_queue_push(http->stop, http);
	g_thread_join(http->refresher);
	listeners_shut(http->listeners);
	while (g_atomic_int_get(&http->unanswered) && g_get_monotonic_time() < deadline)
		g_usleep(G_TIME_SPAN_MILLISECOND);
	http_free(http);
}
