#include "server/listeners.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/lock.h"
#include "base/log.h"
#include "transport/tcp.h"

#define MAX_CONNECTIONS 65536  /* more than any limit allows */
#define GREETING_SECONDS 30    /* of silence before the first request */
#define STACK_BYTES (15 << 17) /* just too small for the kernel to give it a huge page */
#define BUFFER_BYTES 24576     /* for a request's headers */
#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

struct Listeners {
	ConnectionHandlers handlers;
	Events *events;
	Listener *first;
	GPtrArray *others; /* Listener */
};

struct Listener {
	Listeners *all;
	char *name, *address;
	bool tls;
	int socket;
	struct MHD_Daemon *daemon; /* NULL while it cannot be opened */
	char *files;		   /* the state of those that `identity` was read from */
	char *complaint;	   /* the last one reported */

	GMutex lock;
	TlsIdentity *identity;
};

const char *listener_name(const Listener *listener)
{
	return listener->name;
}

void *listener_data(const Listener *listener)
{
	return listener->all->handlers.data;
}

TlsIdentity *listener_secure(Listener *listener, struct MHD_Connection *connection)
{
	LOCK(listener);
	const union MHD_ConnectionInfo *info =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);

	return listener->tls ? tls_present(listener->identity, info->tls_session) : NULL;
}

/* libmicrohttpd will not start with neither a certificate nor this. listener_secure() overrides it.
 */
static int offer_no_certificate(void)
{
	return -1;
}

static bool start_daemon(Listener *listener, GError **error)
{
	const ConnectionHandlers *handlers = &listener->all->handlers;
	struct MHD_OptionItem tls[] = {
		{ MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES },
		{ MHD_OPTION_HTTPS_CERT_CALLBACK, 0, offer_no_certificate },
		{ MHD_OPTION_END },
	};

	/* clang-format off */
	listener->daemon = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
			(listener->tls ? MHD_USE_TLS : 0),
		0, NULL, NULL, handlers->on_request, handlers->data,
		MHD_OPTION_LISTEN_SOCKET, listener->socket,
		MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, GREETING_SECONDS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)BUFFER_BYTES,
		MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
		MHD_OPTION_NOTIFY_CONNECTION, handlers->on_connection, listener,
		MHD_OPTION_NOTIFY_COMPLETED, handlers->on_completed, handlers->data,
		MHD_OPTION_ARRAY, listener->tls ? tls : &tls[G_N_ELEMENTS(tls) - 1],
		MHD_OPTION_END);
	/* clang-format on */
	return listener->daemon || error_set_errno(error, "cannot start the HTTP server");
}

static Listener *listener_new(Listeners *listeners, const ListenerConfig *wanted)
{
	Listener *listener = g_new(Listener, 1);

	*listener = (Listener){ .all = listeners,
				.name = g_strdup(wanted->name),
				.address = g_strdup(wanted->address),
				.tls = wanted->key,
				.socket = -1 };
	g_mutex_init(&listener->lock);
	return listener;
}

/* This also hands the socket back, which stopping would close. */
static void listener_shut(Listener *listener)
{
	if (listener->daemon)
		MHD_quiesce_daemon(listener->daemon);
}

static void listener_free(void *data)
{
	Listener *listener = data;

	listener_shut(listener);
	if (listener->daemon)
		MHD_stop_daemon(listener->daemon);
	if (listener->daemon && listener->name)
		fd_close(&listener->socket);
	g_clear_pointer(&listener->identity, tls_unref);
	g_mutex_clear(&listener->lock);
	g_free(listener->complaint);
	g_free(listener->files);
	g_free(listener->address);
	g_free(listener->name);
	g_free(listener);
}

static char *describe_files(const ListenerConfig *wanted)
{
	GString *state = g_string_new(NULL);

	strv_foreach(path, STRINGS(wanted->certificate, wanted->key)) {
		struct stat status = { 0 };

		stat(*path, &status);
		g_string_append_printf(state, "%s %ju %jd %jd.%ld\n", *path,
				       (uintmax_t)status.st_ino, (intmax_t)status.st_size,
				       (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
	}
	return g_string_free(state, FALSE);
}

static bool renew_certificate(Listener *listener, const ListenerConfig *wanted, GError **error)
{
	g_autofree char *files = describe_files(wanted);
	g_autoptr(TlsIdentity) old = NULL;
	TlsIdentity *identity;

	if (g_strcmp0(files, listener->files) == 0)
		return true;
	identity = tls_load(wanted->certificate, wanted->key, error);
	if (!identity)
		return false;
	text_take(&listener->files, g_steal_pointer(&files));
	{
		LOCK(listener);

		old = listener->identity;
		listener->identity = identity;
	}
	if (old)
		log_line("listener '%s' has a new certificate", listener->name);
	return true;
}

static bool open_listener(Listener *listener, GError **error)
{
	g_autofree char *address = NULL;
	bool absent = false;

	listener->socket =
		tcp_listen_beside(listener->address, listener->all->first->socket, &absent, error);
	if (listener->socket < 0 || !start_daemon(listener, error))
		return false;
	address = tcp_address(listener->socket);
	log_line("listener '%s' is at %s://%s%s", listener->name, listener->tls ? "https" : "http",
		 address, absent ? ", once an interface has that address" : "");
	return true;
}

static bool refresh_listener(Listener *listener, const ListenerConfig *wanted, GError **error)
{
	if ((!listener->tls || renew_certificate(listener, wanted, error)) &&
	    (listener->daemon || open_listener(listener, error)))
		return true;
	g_prefix_error(error, "listener '%s': ", listener->name);
	return false;
}

static Listener *listener_for(Listeners *listeners, const ListenerConfig *wanted)
{
	for (guint i = 0; i < listeners->others->len; i++) {
		if (g_str_equal(listener_name(listeners->others->pdata[i]), wanted->name))
			return listeners->others->pdata[i];
	}
	g_ptr_array_add(listeners->others, listener_new(listeners, wanted));
	return listeners->others->pdata[listeners->others->len - 1];
}

Listeners *listeners_open(const Config *config, int first, const ConnectionHandlers *handlers,
			  Events *events, GError **error)
{
	Listeners *listeners = g_new(Listeners, 1);
	bool open;

	*listeners =
		(Listeners){ *handlers, events, listener_new(listeners, &(ListenerConfig){ 0 }),
			     g_ptr_array_new_with_free_func(listener_free) };
	listeners->first->socket = first;
	open = start_daemon(listeners->first, error);
	for (guint i = 0; open && i < config->listeners->len; i++) {
		const ListenerConfig *wanted = config->listeners->pdata[i];

		open = refresh_listener(listener_for(listeners, wanted), wanted, error);
	}
	if (!open)
		g_clear_pointer(&listeners, listeners_free);
	return listeners;
}

static void close_outdated(Listeners *listeners, const Config *config)
{
	for (guint i = listeners->others->len; i-- > 0;) {
		const Listener *listener = listeners->others->pdata[i];
		const ListenerConfig *wanted = record_find(config->listeners, listener->name);
		g_autofree char *name = g_strdup(listener->name);

		if (wanted && g_str_equal(wanted->address, listener->address) &&
		    listener->tls == (wanted->key != NULL))
			continue;
		g_ptr_array_remove_index(listeners->others, i);
		log_line("listener '%s' is closed", name);
	}
}

static void complain(Listener *listener, const char *complaint)
{
	if (complaint && g_strcmp0(complaint, listener->complaint) != 0) {
		log_line("%s", complaint);
		events_publish(listener->all->events, &(Event){ .kind = EVENT_ERROR,
								.subject = listener->name,
								.text = complaint });
	}
	text_set(&listener->complaint, complaint);
}

void listeners_refresh(Listeners *listeners, const Config *config)
{
	close_outdated(listeners, config);
	for (guint i = 0; i < config->listeners->len; i++) {
		const ListenerConfig *wanted = config->listeners->pdata[i];
		Listener *listener = listener_for(listeners, wanted);
		g_autoptr(GError) error = NULL;

		if (refresh_listener(listener, wanted, &error) && listener->tls &&
		    tls_expiry(listener->identity) < time(NULL))
			error_set(&error, ERR_INVALID,
				  "listener '%s': the certificate '%s' has expired; renew it",
				  listener->name, wanted->certificate);
		complain(listener, error ? error->message : NULL);
	}
}

void listeners_shut(Listeners *listeners)
{
	listener_shut(listeners->first);
	for (guint i = 0; i < listeners->others->len; i++)
		listener_shut(listeners->others->pdata[i]);
}

void listeners_free(Listeners *listeners)
{
	g_ptr_array_unref(listeners->others);
	listener_free(listeners->first);
	g_free(listeners);
}
