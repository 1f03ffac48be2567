#include "setup/remote_access.h"

#include <ifaddrs.h>
#include <netinet/in.h>

#include "base/error.h"
#include "base/tls.h"
#include "setup/host.h"
#include "tools/settings.h"
#include "web/url.h"
#include "json/json.h"

#define PLAIN_PORT 3001
#define TLS_PORT 3443
#define DOCKER_HOST "host.docker.internal"

static const char *const container_hosts[] = { DOCKER_HOST, "host.containers.internal", NULL };

void remote_access_clear(RemoteAccess *route)
{
	g_free(route->url);
	g_free(route->host);
	g_free(route->listen);
	g_free(route->certificate);
	g_free(route->key);
}

/* The first address of an interface of this machine that has this name or this address. */
static char *find_interface(const char *wanted)
{
	struct ifaddrs *all = NULL;
	char *found = NULL;

	getifaddrs(&all);
	for (struct ifaddrs *one = all; one && !found; one = one->ifa_next) {
		int family = one->ifa_addr ? one->ifa_addr->sa_family : AF_UNSPEC;
		g_autoptr(GSocketAddress) address = NULL;

		if (family != AF_INET && family != AF_INET6)
			continue;
		address = g_socket_address_new_from_native(one->ifa_addr,
							   sizeof(struct sockaddr_in6));
		found = g_inet_address_to_string(
			g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(address)));
		if (!g_str_equal(found, wanted) &&
		    !(family == AF_INET && g_str_equal(one->ifa_name, wanted)))
			g_clear_pointer(&found, g_free);
	}
	freeifaddrs(all);
	return found;
}

static bool is_loopback(const char *host)
{
	return strv_matches(STRINGS("localhost", "*.localhost", "[::1]"), host) ||
	       (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
}

/* Whether a request to it stays on this machine, or is encrypted by Tailscale. */
static bool is_sheltered(const RemoteOptions *options, const char *host)
{
	return is_loopback(host) || g_str_equal(host, "::1") || strv_has(container_hosts, host) ||
	       g_str_has_suffix(host, ".ts.net") ||
	       (options->containers && strv_has(STRINGS("0.0.0.0", "::"), host));
}

static char *bracket(const char *host)
{
	return strchr(host, ':') ? g_strdup_printf("[%s]", host) : g_strdup(host);
}

/* Docker's name for the host leads to the bridge's address, which no other machine reaches. */
static char *choose_ip(const char *host)
{
	char *bridge = g_str_equal(host, DOCKER_HOST) ? find_interface("docker0") : NULL;

	if (bridge)
		return bridge;
	if (g_hostname_is_ip_address(host))
		return bracket(host);
	return g_strdup(is_loopback(host) ? "127.0.0.1" : "0.0.0.0");
}

static GUri *read_address(const RemoteOptions *options, GError **error)
{
	g_autoptr(GUri) url = url_parse_host(options->address, NULL);
	bool stated = strstr(options->address, "://");
	g_autofree char *shown = text_excerpt(options->address, 200);

	if (!url || !g_str_equal(g_uri_get_path(url), "/") || g_uri_get_query(url) ||
	    g_uri_get_port(url) == 0)
		error_set(error, ERR_INVALID,
			  "'%s' is not an address for --remote; write where the client reaches "
			  "this machine, with no path and a port other than 0: 192.168.1.5:3001, "
			  "host.docker.internal, https://geselle.example.org",
			  shown);
	else if (!options->certificate != !options->key)
		error_set(error, ERR_INVALID, "TLS takes both --certificate and --key");
	else if (options->key && g_str_equal(g_uri_get_scheme(url), "http"))
		error_set(error, ERR_INVALID, "with a certificate the address begins https://");
	else if (!stated && !options->key && !is_sheltered(options, g_uri_get_host(url)))
		error_set(error, ERR_DENIED,
			  "'%s' is reached over a network, where the token must not travel "
			  "unencrypted; add --certificate and --key, or write https://%s if a "
			  "proxy adds TLS, or http://%s if a VPN protects the way",
			  shown, shown, shown);
	else
		return g_steal_pointer(&url);
	return NULL;
}

static char *make_absolute(const char *path)
{
	g_autofree char *expanded = path_expand(path);

	return g_canonicalize_filename(expanded, NULL);
}

static bool adopt_certificate(const RemoteOptions *options, RemoteAccess *route, GError **error)
{
	g_autoptr(TlsIdentity) identity = NULL;

	route->certificate = make_absolute(options->certificate);
	route->key = make_absolute(options->key);
	identity = tls_load(route->certificate, route->key, error);
	return identity;
}

static bool judge_listen(RemoteAccess *route, bool proxied, GError **error)
{
	g_autoptr(GInetSocketAddress) address = listener_parse_address(route->listen, error);
	GInetAddress *ip = address ? g_inet_socket_address_get_address(address) : NULL;
	g_autofree char *text = ip ? g_inet_address_to_string(ip) : NULL;
	g_autofree char *own = ip ? find_interface(text) : NULL;

	if (!ip)
		return false;
	route->forwarded =
		proxied || (g_inet_address_get_is_loopback(ip) && !is_loopback(route->host));
	route->exposed = !route->key && !g_inet_address_get_is_loopback(ip);
	route->absent =
		!own && !g_inet_address_get_is_any(ip) && !g_inet_address_get_is_loopback(ip);
	return g_inet_socket_address_get_port(address) ||
	       error_set(error, ERR_INVALID, "port 0 is another at each start; choose a fixed one");
}

bool remote_access_plan(const RemoteOptions *options, RemoteAccess *route, GError **error)
{
	g_autoptr(GUri) url = read_address(options, error);
	g_autofree char *ip = NULL;
	const char *host;
	bool proxied, secure;
	int port;

	if (!url)
		return false;
	host = g_uri_get_host(url);
	port = g_uri_get_port(url);
	proxied = !options->key && g_ascii_strncasecmp(options->address, "https:", 6) == 0;
	secure = proxied || options->key;
	if (port < 0 && !proxied)
		port = secure ? TLS_PORT : PLAIN_PORT;
	ip = proxied ? g_strdup("127.0.0.1") : choose_ip(host);
	route->listen = options->listen ? g_strdup(options->listen)
					: g_strdup_printf("%s:%d", ip, proxied ? PLAIN_PORT : port);
	if (strv_has(STRINGS("0.0.0.0", "::"), host))
		host = options->containers ? DOCKER_HOST : g_get_host_name();
	route->host = bracket(host);
	route->url = g_uri_join(G_URI_FLAGS_NONE, secure ? "https" : "http", NULL, host,
				secure && port == 443 ? -1 : port, "", NULL, NULL);
	return (!options->key || adopt_certificate(options, route, error)) &&
	       judge_listen(route, proxied, error);
}

bool remote_access_covers(const char *outer, const char *inner)
{
	g_autoptr(GInetSocketAddress) a = listener_parse_address(outer, NULL);
	g_autoptr(GInetSocketAddress) b = listener_parse_address(inner, NULL);
	GInetAddress *ip = a ? g_inet_socket_address_get_address(a) : NULL;

	return a && b && g_inet_socket_address_get_port(a) == g_inet_socket_address_get_port(b) &&
	       (g_inet_address_get_is_any(ip) ||
		g_inet_address_equal(ip, g_inet_socket_address_get_address(b)));
}

/* One with no `url` trusts its own Unix user, and so would trust whatever a proxy forwards. */
static bool can_share(const ListenerConfig *listener, const RemoteAccess *route)
{
	return !listener->endpoint && g_strcmp0(listener->certificate, route->certificate) == 0 &&
	       g_strcmp0(listener->key, route->key) == 0 && (listener->url || !route->forwarded);
}

/* Sets `shared` to the listener that serves the listener already, if one does. */
static bool find_listener(const Config *config, const RemoteAccess *route,
			  const ListenerConfig **shared, GError **error)
{
	for (guint i = 0; i < config->listeners->len; i++) {
		const ListenerConfig *listener = config->listeners->pdata[i];
		bool serves = remote_access_covers(listener->address, route->listen);

		if (serves && can_share(listener, route))
			*shared = listener;
		else if (serves || remote_access_covers(route->listen, listener->address))
			return error_set(error, ERR_CONFLICT,
					 "the listener '%s' has %s, with other settings; choose "
					 "another port, or remove it from %s",
					 listener->name, listener->address, config->path);
	}
	return true;
}

static json_object *describe_listener(const RemoteAccess *route)
{
	json_object *listener = json_object_new_object();

	json_set_string(listener, "address", route->listen);
	json_set_string(listener, "url", route->url);
	json_set_string(listener, "certificate", route->certificate);
	json_set_string(listener, "key", route->key);
	if (route->exposed)
		json_set_bool(listener, "plain_http", true);
	return listener;
}

/* `allowed_hosts` with what the listener's `url` does not allow; NULL when nothing is missing. */
static json_object *widen_hosts(const Config *config, const RemoteOptions *options,
				const RemoteAccess *route, const char *listener_url)
{
	g_auto(GStrv) wanted = options->containers ? g_strdupv((GStrv)container_hosts) : NULL;
	json_object *hosts = json_object_new_array();
	gsize known;

	if (g_strcmp0(listener_url, route->url) != 0)
		strv_add(&wanted, route->host);
	strv_foreach(host, config->allowed_hosts)
		json_object_array_add(hosts, json_object_new_string(*host));
	known = json_length(hosts);
	strv_foreach(host, wanted) {
		if (!strv_matches((Strings)config->allowed_hosts, *host))
			json_object_array_add(hosts, json_object_new_string(*host));
	}
	if (json_length(hosts) == known)
		g_clear_pointer(&hosts, json_object_put);
	return hosts;
}

bool remote_access_open(const Config *config, const RemoteOptions *options,
			const RemoteAccess *route, GError **error)
{
	const ListenerConfig main = { .address = config->listen }, *shared = NULL;
	g_autoptr(json_object) listener = describe_listener(route);
	g_autoptr(json_object) hosts = NULL;
	g_autofree char *name = NULL, *key = NULL;
	g_autoptr(Config) changed = NULL;
	ConfigEdit edits[3] = { 0 }, *edit = edits;

	if (remote_access_covers(main.address, route->listen)) {
		if (route->exposed || !can_share(&main, route))
			return error_set(
				error, ERR_CONFLICT,
				"'listen' has %s, for this machine alone; choose another port",
				main.address);
		shared = &main;
	}
	if (!find_listener(config, route, &shared, error))
		return false;
	for (int number = 1; !name || record_find(config->listeners, name); number++)
		text_take(&name, host_number_name("remote", number));
	key = g_strconcat("listeners.", name, NULL);
	hosts = widen_hosts(config, options, route, shared ? shared->url : route->url);
	if (!shared)
		*edit++ = (ConfigEdit){ key, json_text(listener) };
	if (hosts)
		*edit++ = (ConfigEdit){ "allowed_hosts", json_text(hosts) };
	if (edit > edits)
		changed = settings_change(config->path, NULL, &(ConfigChange){ edits }, error);
	return edit == edits || changed;
}
