/* The checks of ports and certificates, for health.h. */
#include <sys/socket.h>

#include "base/tls.h"
#include "config/schema/rows.h"
#include "tools/health/health.h"

#define RENEWAL_DAYS 14

GStrv health_list_listening(void)
{
	g_autoptr(GDir) open = g_dir_open("/proc/self/fd", 0, NULL);
	GStrv addresses = NULL;

	for (const char *name; open && (name = g_dir_read_name(open));) {
		int fd = (int)g_ascii_strtoll(name, NULL, 10), listens = 0;
		struct sockaddr_storage native = { 0 };
		socklen_t size = sizeof listens, length = sizeof native;
		g_autoptr(GSocketAddress) address = NULL;
		g_autofree char *text = NULL;

		getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size);
		if (!listens || getsockname(fd, (struct sockaddr *)&native, &length) < 0 ||
		    native.ss_family == AF_UNIX)
			continue;
		address = g_socket_address_new_from_native(&native, length);
		text = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(address));
		strv_add(&addresses, text);
	}
	return addresses;
}

bool health_try_binding(GInetSocketAddress *address, GError **error)
{
	GSocketAddress *any = G_SOCKET_ADDRESS(address);
	g_autoptr(GSocket) socket =
		g_socket_new(g_socket_address_get_family(any), G_SOCKET_TYPE_STREAM, 0, error);

	return socket && g_socket_bind(socket, any, TRUE, error);
}

void health_check_certificate(const Checkup *checkup, const ListenerConfig *listener)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(TlsIdentity) identity = tls_load(listener->certificate, listener->key, &error);
	gint64 left = identity ? tls_expiry(identity) - g_get_real_time() / G_USEC_PER_SEC : 0;
	int days = (int)(left / DAY);

	if (!identity)
		health_say(checkup, HEALTH_BROKEN, "certificate of %s: %s", listener->name,
			   error->message);
	else if (left <= 0)
		health_say(checkup, HEALTH_BROKEN, "certificate of %s: expired; renew %s",
			   listener->name, listener->certificate);
	else
		health_say(checkup, days < RENEWAL_DAYS ? HEALTH_NOTE : HEALTH_OK,
			   "certificate of %s: good for %d more day%s%s", listener->name, days,
			   text_plural(days), days < RENEWAL_DAYS ? "; renew it" : "");
}

static void check_address(const Checkup *checkup, const ListenerConfig *listener, Strings held)
{
	g_autoptr(GInetSocketAddress) address = listener_parse_address(listener->address, NULL);
	g_autofree char *text = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(address));
	g_autoptr(GError) error = NULL;

	if (g_inet_socket_address_get_port(address) == 0)
		health_say(checkup, HEALTH_NOTE,
			   "port %s: another at each start, so no client can know it; give it a "
			   "fixed one",
			   text);
	else if (strv_has(held, text))
		health_say(checkup, HEALTH_OK, "port %s: the gateway listens", text);
	else if (health_try_binding(address, &error))
		health_say(checkup, HEALTH_NOTE,
			   "port %s: free, and not open yet; test again in a second", text);
	else
		health_say(checkup, HEALTH_BROKEN,
			   "port %s: %s; choose a free port, and an address of this machine", text,
			   error->message);
}

void health_check_listeners(const Checkup *checkup)
{
	const GPtrArray *listeners = checkup->config->listeners;
	g_auto(GStrv) held = health_list_listening();

	for (guint i = 0; i < listeners->len; i++) {
		const ListenerConfig *listener = listeners->pdata[i];

		if (!health_covers(checkup, listener->name))
			continue;
		check_address(checkup, listener, (Strings)held);
		if (listener->key)
			health_check_certificate(checkup, listener);
	}
}
