#include "server/access.h"

#define SHOWN_BYTES 100

static const char *const loopback_names[] = { "127.0.0.1", "localhost", "[::1]", NULL };

/* Where ":PORT" begins in "HOST:PORT", or else its end. */
static const char *find_port(const char *authority)
{
	const char *colon = strrchr(authority, ':');

	return colon && !colon[1 + strspn(colon + 1, G_CSET_DIGITS)] ? colon
								     : strchr(authority, '\0');
}

static bool same_host(const char *a, const char *b)
{
	gsize length = find_port(a) - a;

	return length == (gsize)(find_port(b) - b) && g_ascii_strncasecmp(a, b, length) == 0;
}

static bool is_loopback(const char *authority)
{
	strv_foreach(name, loopback_names) {
		if (same_host(authority, *name))
			return true;
	}
	return false;
}

static bool matches_any(Strings patterns, const char *text, gssize length)
{
	g_autofree char *lower = g_ascii_strdown(text, length);

	strv_foreach(pattern, patterns) {
		g_autofree char *wanted = g_ascii_strdown(*pattern, -1);

		/* An origin copied from the address bar ends in a slash. */
		if (g_str_has_suffix(wanted, "/"))
			wanted[strlen(wanted) - 1] = '\0';
		if (strv_matches(STRINGS(wanted), lower))
			return true;
	}
	return false;
}

/* Any port will do, since a tunnel may begin at another. A rebound name is what gives itself away.
 */
static bool host_is_allowed(const Config *config, const char *host)
{
	return is_loopback(host) || same_host(host, config->listen) ||
	       matches_any((Strings)config->allowed_hosts, host, -1) ||
	       matches_any((Strings)config->allowed_hosts, host, find_port(host) - host);
}

/* A page from another port of this machine is another program's. */
static bool is_own_origin(const char *origin, const char *host)
{
	const char *authority =
		g_str_has_prefix(origin, "http://") ? strchr(origin, '/') + 2 : NULL;

	return authority && g_str_equal(find_port(authority), find_port(host)) &&
	       (same_host(authority, host) || (is_loopback(authority) && is_loopback(host)));
}

static guint forbid(const char *header, const char *value, const char *key, GError **error)
{
	g_autofree char *shown = text_excerpt(value, SHOWN_BYTES);

	error_set(error, ERR_DENIED, "the %s '%s' is not allowed; if it is yours, add it to '%s'",
		  header, shown, key);
	return MHD_HTTP_FORBIDDEN;
}

guint access_check(const Config *config, Exchange *exchange, bool own_user, GError **error)
{
	const Headers *headers = &exchange->headers;
	const char *host = headers->host ? headers->host : "";

	if (!own_user || headers->forwarded) {
		error_set(error, ERR_DENIED,
			  "%s; this gateway serves only its own Unix user, directly on loopback. "
			  "From elsewhere, run 'geselle stdio' as that user, through ssh",
			  own_user ? "the request came through a proxy"
				   : "the connection is another user's or another machine's");
		return MHD_HTTP_UNAUTHORIZED;
	}
	if (!host_is_allowed(config, host))
		return forbid("Host", host, "allowed_hosts", error);
	if (!headers->origin || is_own_origin(headers->origin, host))
		return 0;
	if (!matches_any((Strings)config->allowed_origins, headers->origin, -1))
		return forbid("Origin", headers->origin, "allowed_origins", error);
	exchange->friend = headers->origin;
	return 0;
}
