#include "config/schema/access.h"

#include "base/error.h"
#include "config/schema/rows.h"

GInetSocketAddress *listener_parse_address(const char *text, GError **error)
{
	const char *colon = strrchr(text, ':');
	g_autofree char *host = g_strndup(text, colon ? colon - text : 0);
	GSocketAddress *address = NULL;
	guint64 port;

	g_strstrip(g_strdelimit(host, "[]", ' '));
	if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT16, &port, NULL))
		address = g_inet_socket_address_new_from_string(
			g_str_equal(host, "localhost") ? "127.0.0.1" : host, port);
	if (!address)
		error_set(error, ERR_INVALID,
			  "cannot listen on '%s'; write an IP address and a port, like "
			  "\"127.0.0.1:3000\"",
			  text);
	return (GInetSocketAddress *)address;
}

char *listener_url(const ListenerConfig *listener)
{
	const char *url = listener->url;

	if (url)
		return g_ascii_strdown(url, strlen(url) - g_str_has_suffix(url, "/"));
	return g_strconcat(listener->key ? "https://" : "http://", listener->address, NULL);
}

static bool is_origin(const char *url)
{
	return g_regex_match_simple("^https?://([a-z0-9._-]+|\\[[0-9a-f:.]+])(:[0-9]{1,5})?/?\\z",
				    url, G_REGEX_CASELESS, 0);
}

static bool check_listener(const void *value, GError **error)
{
	const ListenerConfig *listener = value;
	g_autoptr(GInetSocketAddress) address = listener_parse_address(listener->address, error);

	if (!address)
		return false;
	if (!listener->certificate != !listener->key)
		return error_set(error, ERR_INVALID,
				 "TLS takes both 'certificate' and 'key'; add the other");
	if (listener->url && !is_origin(listener->url))
		return error_set(error, ERR_INVALID,
				 "'url' must be a scheme and a host with no path; write it like "
				 "\"https://geselle.example.org\"");
	return listener->key || listener->plain_http ||
	       g_inet_address_get_is_loopback(g_inet_socket_address_get_address(address)) ||
	       error_set(error, ERR_INVALID,
			 "on %s tokens would cross the network unencrypted; set 'certificate' and "
			 "'key', or 'plain_http' if a VPN or a proxy protects the way",
			 listener->address);
}

/* clang-format off */
const Record listener_record = CHECKED_RECORD(ListenerConfig, check_listener,
	FIELD(ListenerConfig, address, STRING, .required = true,
	      .doc = "The IP address and port to listen on, like `0.0.0.0:3443`."),
	FIELD(ListenerConfig, certificate, STRING, .path = true,
	      .doc = "A PEM file with the TLS certificate and its chain; a renewed one is picked up."),
	FIELD(ListenerConfig, key, STRING, .path = true,
	      .doc = "A PEM file with the certificate's private key, which no tool may read."),
	FIELD(ListenerConfig, plain_http, BOOL, .fallback = "false",
	      .doc = "Do without TLS off loopback, because a VPN or a proxy protects the way."),
	FIELD(ListenerConfig, url, STRING, .vet = schema_vet_url,
	      .doc = "Where clients reach it, like `https://geselle.example.org`. That host is "
		     "allowed, and every caller needs a token."),
	FIELD(ListenerConfig, endpoint, STRING,
	      .doc = "Serve this endpoint alone, also at `/mcp`, and neither dashboard nor metrics."));

const Record access_record = RECORD(AccessConfig,
	FIELD(AccessConfig, trust_same_user, BOOL, .fallback = "true",
	      .doc = "Let the gateway's own Unix user in on loopback without a token."),
	FIELD(AccessConfig, oauth, BOOL, .fallback = "true",
	      .doc = "Let clients ask for a token by OAuth; the owner approves each."),
	COUNT(AccessConfig, max_connections, 4, 16384, 2048,
	      .doc = "The most TCP connections of callers that were let in, open streams included."));
/* clang-format on */

bool schema_vet_listen(const char *text, GError **error)
{
	g_autoptr(GInetSocketAddress) address = listener_parse_address(text, error);

	return address;
}
