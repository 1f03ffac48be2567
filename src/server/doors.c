#include "server/doors.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/lock.h"
#include "base/log.h"
#include "transport/tcp.h"

#define MAX_CONNECTIONS 65536  /* more than there are ever seats */
#define GREETING_SECONDS 30    /* of silence before the first request */
#define STACK_BYTES (15 << 17) /* just too small for the kernel to give it a huge page */
#define BUFFER_BYTES 24576     /* for a request's headers; most of what an open stream costs */
#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

struct Doors {
	Porter porter;
	Events *events;
	Door *first;
	GPtrArray *others; /* Door */
};

struct Door {
	Doors *all;
	char *name, *address;
	bool tls;
	int socket;
	struct MHD_Daemon *daemon; /* NULL while it cannot be opened */
	char *files;		   /* the state of those that `identity` was read from */
	char *complaint;	   /* the last one reported */

	GMutex lock;
	TlsIdentity *identity;
};

const char *door_name(const Door *door)
{
	return door->name;
}

void *door_data(const Door *door)
{
	return door->all->porter.data;
}

TlsIdentity *door_secure(Door *door, struct MHD_Connection *connection)
{
	LOCK(door);
	const union MHD_ConnectionInfo *info =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);

	return door->tls ? tls_present(door->identity, info->tls_session) : NULL;
}

/* libmicrohttpd will not start with neither a certificate nor this. door_secure() overrides it. */
static int offer_no_certificate(void)
{
	return -1;
}

static bool start_daemon(Door *door, GError **error)
{
	const Porter *porter = &door->all->porter;
	struct MHD_OptionItem tls[] = {
		{ MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES },
		{ MHD_OPTION_HTTPS_CERT_CALLBACK, 0, offer_no_certificate },
		{ MHD_OPTION_END },
	};

	/* clang-format off */
	door->daemon = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
			(door->tls ? MHD_USE_TLS : 0),
		0, NULL, NULL, porter->on_request, porter->data,
		MHD_OPTION_LISTEN_SOCKET, door->socket,
		MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, GREETING_SECONDS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)BUFFER_BYTES,
		MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
		MHD_OPTION_NOTIFY_CONNECTION, porter->on_connection, door,
		MHD_OPTION_NOTIFY_COMPLETED, porter->on_completed, porter->data,
		MHD_OPTION_ARRAY, door->tls ? tls : &tls[G_N_ELEMENTS(tls) - 1],
		MHD_OPTION_END);
	/* clang-format on */
	return door->daemon || error_set_errno(error, "cannot start the HTTP server");
}

static Door *door_new(Doors *doors, const ListenerConfig *listener)
{
	Door *door = g_new(Door, 1);

	*door = (Door){ .all = doors,
			.name = g_strdup(listener->name),
			.address = g_strdup(listener->address),
			.tls = listener->key,
			.socket = -1 };
	g_mutex_init(&door->lock);
	return door;
}

/* This also hands the socket back, which stopping would close. */
static void door_shut(Door *door)
{
	if (door->daemon)
		MHD_quiesce_daemon(door->daemon);
}

static void door_free(void *data)
{
	Door *door = data;

	door_shut(door);
	if (door->daemon)
		MHD_stop_daemon(door->daemon);
	if (door->daemon && door->name)
		fd_close(&door->socket);
	g_clear_pointer(&door->identity, tls_unref);
	g_mutex_clear(&door->lock);
	g_free(door->complaint);
	g_free(door->files);
	g_free(door->address);
	g_free(door->name);
	g_free(door);
}

static char *describe_files(const ListenerConfig *listener)
{
	GString *state = g_string_new(NULL);

	strv_foreach(path, STRINGS(listener->certificate, listener->key)) {
		struct stat status = { 0 };

		stat(*path, &status);
		g_string_append_printf(state, "%s %ju %jd %jd.%ld\n", *path,
				       (uintmax_t)status.st_ino, (intmax_t)status.st_size,
				       (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
	}
	return g_string_free(state, FALSE);
}

static bool renew_certificate(Door *door, const ListenerConfig *listener, GError **error)
{
	g_autofree char *files = describe_files(listener);
	g_autoptr(TlsIdentity) old = NULL;
	TlsIdentity *identity;

	if (g_strcmp0(files, door->files) == 0)
		return true;
	identity = tls_load(listener->certificate, listener->key, error);
	if (!identity)
		return false;
	text_take(&door->files, g_steal_pointer(&files));
	g_mutex_lock(&door->lock);
	old = door->identity;
	door->identity = identity;
	g_mutex_unlock(&door->lock);
	if (old)
		log_line("listener '%s' has a new certificate", door->name);
	return true;
}

static bool open_door(Door *door, GError **error)
{
	g_autofree char *address = NULL;
	bool absent = false;

	door->socket = tcp_listen_beside(door->address, door->all->first->socket, &absent, error);
	if (door->socket < 0 || !start_daemon(door, error))
		return false;
	address = tcp_address(door->socket);
	log_line("listener '%s' is at %s://%s%s", door->name, door->tls ? "https" : "http", address,
		 absent ? ", once an interface has that address" : "");
	return true;
}

static bool tend_door(Door *door, const ListenerConfig *listener, GError **error)
{
	if ((!door->tls || renew_certificate(door, listener, error)) &&
	    (door->daemon || open_door(door, error)))
		return true;
	g_prefix_error(error, "listener '%s': ", door->name);
	return false;
}

static Door *door_for(Doors *doors, const ListenerConfig *listener)
{
	for (guint i = 0; i < doors->others->len; i++) {
		if (g_str_equal(door_name(doors->others->pdata[i]), listener->name))
			return doors->others->pdata[i];
	}
	g_ptr_array_add(doors->others, door_new(doors, listener));
	return doors->others->pdata[doors->others->len - 1];
}

Doors *doors_open(const Config *config, int first, const Porter *porter, Events *events,
		  GError **error)
{
	Doors *doors = g_new(Doors, 1);
	bool open;

	*doors = (Doors){ *porter, events, door_new(doors, &(ListenerConfig){ 0 }),
			  g_ptr_array_new_with_free_func(door_free) };
	doors->first->socket = first;
	open = start_daemon(doors->first, error);
	for (guint i = 0; open && i < config->listeners->len; i++) {
		const ListenerConfig *listener = config->listeners->pdata[i];

		open = tend_door(door_for(doors, listener), listener, error);
	}
	if (!open)
		g_clear_pointer(&doors, doors_free);
	return doors;
}

static void close_outdated(Doors *doors, const Config *config)
{
	for (guint i = doors->others->len; i-- > 0;) {
		const Door *door = doors->others->pdata[i];
		const ListenerConfig *listener = record_find(config->listeners, door->name);
		g_autofree char *name = g_strdup(door->name);

		if (listener && g_str_equal(listener->address, door->address) &&
		    door->tls == (listener->key != NULL))
			continue;
		g_ptr_array_remove_index(doors->others, i);
		log_line("listener '%s' is closed", name);
	}
}

static void complain(Door *door, const char *complaint)
{
	if (complaint && g_strcmp0(complaint, door->complaint) != 0) {
		log_line("%s", complaint);
		events_publish(
			door->all->events,
			&(Event){ .kind = EVENT_ERROR, .subject = door->name, .text = complaint });
	}
	text_set(&door->complaint, complaint);
}

void doors_tend(Doors *doors, const Config *config)
{
	close_outdated(doors, config);
	for (guint i = 0; i < config->listeners->len; i++) {
		const ListenerConfig *listener = config->listeners->pdata[i];
		Door *door = door_for(doors, listener);
		g_autoptr(GError) error = NULL;

		if (tend_door(door, listener, &error) && door->tls &&
		    tls_expiry(door->identity) < time(NULL))
			error_set(&error, ERR_INVALID,
				  "listener '%s': the certificate '%s' has expired; renew it",
				  door->name, listener->certificate);
		complain(door, error ? error->message : NULL);
	}
}

void doors_shut(Doors *doors)
{
	door_shut(doors->first);
	for (guint i = 0; i < doors->others->len; i++)
		door_shut(doors->others->pdata[i]);
}

void doors_free(Doors *doors)
{
	g_ptr_array_unref(doors->others);
	door_free(doors->first);
	g_free(doors);
}
