#include "server/access.h"

#include "base/log.h"

#define BEARER "Bearer"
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

static const char *authority_of(const char *origin)
{
	const char *slashes = strstr(origin, "://");

	return slashes ? slashes + 3 : origin;
}

bool access_is_https(const Arrival *arrival)
{
	return g_str_has_prefix(arrival->site, "https:");
}

/* Spelled as browsers spell an origin: in lower case, and without the scheme's usual port. */
static char *find_site(const Arrival *arrival)
{
	const char *scheme = arrival->entrance->tls ? "https://" : "http://";
	char *site = arrival->listener->url
			     ? listener_url(arrival->listener)
			     : g_strconcat(scheme, arrival->exchange.headers.host, NULL);
	char *port = (char *)find_port(authority_of(site));

	for (char *letter = site; *letter; letter++)
		*letter = g_ascii_tolower(*letter);
	if (g_str_equal(port, g_str_has_prefix(site, "https:") ? ":443" : ":80"))
		*port = '\0';
	return site;
}

static const ListenerConfig unnamed, removed;

static const ListenerConfig *find_listener(const Config *config, const Entrance *entrance)
{
	const ListenerConfig *listener =
		entrance->listener ? record_find(config->listeners, entrance->listener) : &unnamed;

	return listener ? listener : &removed;
}

const char *access_endpoint(const Arrival *arrival, const char *path)
{
	const char *tied = arrival->listener->endpoint;

	if (!g_str_has_prefix(path, "/mcp") && !g_str_has_prefix(path, "/sse"))
		return NULL;
	path += strlen("/mcp");
	if (!*path || g_str_equal(path, "/"))
		return tied ? tied : "default";
	return *path == '/' && (!tied || g_str_equal(path + 1, tied)) ? path + 1 : NULL;
}

bool access_is_private(const Arrival *arrival)
{
	return arrival->entrance->tls || arrival->entrance->peer.loopback ||
	       arrival->listener->plain_http;
}

/* What comes through a listener with a `url` has passed something else first, which may be ours. */
static bool is_exempt(const Arrival *arrival, const Config *config)
{
	const ListenerConfig *listener = find_listener(config, arrival->entrance);

	return arrival->entrance->peer.own_user && !arrival->exchange.headers.forwarded &&
	       config->access.trust_same_user && listener != &removed && !listener->url;
}

bool access_is_exempt(const Arrival *arrival)
{
	return is_exempt(arrival, arrival->config);
}

bool access_offers_oauth(const Arrival *arrival)
{
	return arrival->config->access.oauth && access_is_private(arrival) &&
	       (access_is_https(arrival) || is_loopback(authority_of(arrival->site)));
}

static bool is_welcome(const Exchange *exchange)
{
	const Arrival *arrival = (const Arrival *)exchange;
	g_autoptr(Config) config = gateway_config(arrival->entrance->gateway);

	if (!arrival->key)
		return is_exempt(arrival, config);
	return keyring_holds(arrival->entrance->keyring, arrival->key) &&
	       (arrival->key->kind != KEY_ACCESS || config->access.oauth);
}

void arrival_begin(Arrival *arrival, const Entrance *entrance, struct MHD_Connection *connection,
		   const char *method, const char *path)
{
	*arrival = (Arrival){
		.exchange = { connection, method, path, .headers.host = "",
			      .is_welcome = is_welcome },
		.entrance = entrance,
		.config = gateway_config(entrance->gateway),
	};
	exchange_read_headers(&arrival->exchange);
	arrival->listener = find_listener(arrival->config, entrance);
	arrival->site = find_site(arrival);
}

void arrival_clear(Arrival *arrival)
{
	if (arrival->exchange.body)
		g_string_free(arrival->exchange.body, TRUE);
	g_clear_pointer(&arrival->key, key_unref);
	g_clear_pointer(&arrival->config, config_unref);
	g_free(arrival->site);
}

static guint refuse(guint status, const char *message, GError **error)
{
	error_set(error, ERR_DENIED, "%s", message);
	return status;
}

static guint forbid(const char *header, const char *value, const char *advice, GError **error)
{
	g_autofree char *shown = text_excerpt(value, SHOWN_BYTES);

	error_set(error, ERR_DENIED, "the %s '%s' is not allowed; if it is yours, %s", header,
		  shown, advice);
	return MHD_HTTP_FORBIDDEN;
}

static guint check_way(const Arrival *arrival, Zone zone, GError **error)
{
	if (arrival->listener == &removed)
		return refuse(MHD_HTTP_SERVICE_UNAVAILABLE, "this listener is closing", error);
	if (!access_is_private(arrival))
		return refuse(MHD_HTTP_UNAUTHORIZED,
			      "this address is plain HTTP, and serves only its own machine; add an "
			      "entry to 'listeners' with TLS, or with 'plain_http' behind a VPN",
			      error);
	if (arrival->listener->endpoint && !(zone & ZONE_TIED_TOO))
		return refuse(MHD_HTTP_NOT_FOUND, "this listener serves only /mcp and /sse", error);
	return 0;
}

/* Any port will do, since a tunnel may begin at another. A rebound name is what gives itself away.
 */
static bool host_is_allowed(const Arrival *arrival)
{
	static const char legal[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-:[]";
	const char *host = arrival->exchange.headers.host;
	Strings patterns = (Strings)arrival->config->allowed_hosts;

	if (host[strspn(host, legal)])
		return false;
	return is_loopback(host) || same_host(host, arrival->entrance->peer.dialled) ||
	       same_host(host, arrival->config->listen) ||
	       (arrival->listener->url && same_host(host, authority_of(arrival->site))) ||
	       matches_any(patterns, host, -1) ||
	       matches_any(patterns, host, find_port(host) - host);
}

/* A page from another port of this machine is another program's. */
static bool is_loopback_twin(const char *origin, const char *site)
{
	const char *theirs = authority_of(origin), *ours = authority_of(site);

	return theirs - origin == ours - site && strncmp(origin, site, ours - site) == 0 &&
	       is_loopback(theirs) && is_loopback(ours) &&
	       g_str_equal(find_port(theirs), find_port(ours));
}

static guint check_origin(Arrival *arrival, Zone zone, GError **error)
{
	const char *origin = arrival->exchange.headers.origin;

	if (!origin || g_str_equal(origin, arrival->site))
		return 0;
	if (!(zone & ZONE_SHARED))
		return forbid("Origin", origin, "make it a listener's 'url'", error);
	if (is_loopback_twin(origin, arrival->site))
		return 0;
	if (!matches_any((Strings)arrival->config->allowed_origins, origin, -1))
		return forbid("Origin", origin, "add it to 'allowed_origins'", error);
	arrival->exchange.allowed_origin = origin;
	return 0;
}

/* Another origin's page cannot send a header of its choice without asking, and we never agree. */
static guint check_forgery(const Exchange *exchange, GError **error)
{
	if (exchange_is(exchange, "GET") || exchange_is(exchange, "HEAD") ||
	    exchange_header(exchange, "X-Geselle"))
		return 0;
	return refuse(MHD_HTTP_FORBIDDEN,
		      "a change through the dashboard needs the header X-Geselle; MCP is at /mcp",
		      error);
}

guint access_count_failure(const Arrival *arrival, guint status, const char *message,
			   GError **error)
{
	const Entrance *entrance = arrival->entrance;

	if (!throttle_allows(entrance->throttle, entrance->peer.network))
		return refuse(MHD_HTTP_TOO_MANY_REQUESTS,
			      "too many failed log-ins from this address; get a valid token",
			      error);
	if (throttle_allows(entrance->throttle, "the log"))
		log_line("failed log-in from %s", entrance->peer.network);
	return refuse(status, message, error);
}

/* Clients with an empty field for the token send the scheme alone. */
static bool shows_token(const char *authorization)
{
	return !text_is_blank(authorization) &&
	       (g_ascii_strncasecmp(authorization, BEARER, strlen(BEARER)) != 0 ||
		!text_is_blank(authorization + strlen(BEARER)));
}

/* A key that has run out is no guess, and its client needs the 401 to know that it must refresh. */
static guint check_token(Arrival *arrival, const char *scope, GError **error)
{
	const char *header = arrival->exchange.headers.authorization;
	g_autofree char *secret = NULL;
	g_autoptr(Key) key = NULL;

	if (g_ascii_strncasecmp(header, BEARER " ", strlen(BEARER " ")) == 0) {
		secret = g_strstrip(g_strdup(header + strlen(BEARER)));
		key = keyring_find(arrival->entrance->keyring, secret);
	}
	if (!key)
		return access_count_failure(arrival, MHD_HTTP_UNAUTHORIZED,
					    "the token is wrong or revoked; make one with 'geselle "
					    "token create', and send 'Authorization: Bearer TOKEN'",
					    error);
	if (!key_is_good(key, KEY_BEARER, NULL) &&
	    !(key_is_good(key, KEY_ACCESS, arrival->site) && access_offers_oauth(arrival) &&
	      (!scope || strv_has((Strings)key->token.scopes, scope))))
		return refuse(MHD_HTTP_UNAUTHORIZED,
			      "the token has expired, or is not for this address; get a new one",
			      error);
	arrival->key = g_steal_pointer(&key);
	return 0;
}

/* Browsers share cookies among the ports of a host. */
char *access_cookie_name(const Arrival *arrival)
{
	const char *port = find_port(authority_of(arrival->site));

	return g_strconcat(access_is_https(arrival) ? "__Host-" : "", "geselle",
			   *port ? port + 1 : "", NULL);
}

/* So another user's server on this machine may be sent the cookie, but has no use for it. */
char *access_cookie_bound(const Arrival *arrival)
{
	return g_strconcat(arrival->site, arrival->entrance->peer.own_user ? " own" : "", NULL);
}

static Key *find_cookie(const Arrival *arrival)
{
	g_autofree char *name = access_cookie_name(arrival), *bound = access_cookie_bound(arrival);
	const char *secret =
		MHD_lookup_connection_value(arrival->exchange.connection, MHD_COOKIE_KIND, name);
	g_autoptr(Key) key = secret ? keyring_find(arrival->entrance->keyring, secret) : NULL;

	return key_is_good(key, KEY_COOKIE, bound) ? g_steal_pointer(&key) : NULL;
}

static guint ask_for_token(const Arrival *arrival, GError **error)
{
	const char *reason = "this gateway wants a token";

	if (arrival->exchange.headers.forwarded)
		reason = "the request came through a proxy";
	else if (!arrival->entrance->peer.own_user)
		reason = "the connection is another user's, another machine's, a tunnel's or a "
			 "caged command's";
	error_set(error, ERR_DENIED,
		  "%s; make a token with 'geselle token create', and send 'Authorization: Bearer "
		  "TOKEN'",
		  reason);
	return MHD_HTTP_UNAUTHORIZED;
}

static guint identify(Arrival *arrival, Zone zone, const char *scope, GError **error)
{
	Visitor *visitor = &arrival->exchange.visitor;
	guint refusal = 0;

	if (shows_token(arrival->exchange.headers.authorization))
		refusal = check_token(arrival, scope, error);
	else if (zone & ZONE_BROWSER)
		arrival->key = find_cookie(arrival);
	if (refusal)
		return refusal;
	if (arrival->key) {
		const Token *token = &arrival->key->token;

		keyring_touch(arrival->entrance->keyring, arrival->key);
		*visitor = (Visitor){ token->user, token->name, (Strings)token->scopes };
	} else if (access_is_exempt(arrival)) {
		*visitor = (Visitor){ .user = OWNER };
	} else {
		return ask_for_token(arrival, error);
	}
	return !scope || visitor_check(visitor, scope, error) ? 0 : MHD_HTTP_FORBIDDEN;
}

guint access_check(Arrival *arrival, Zone zone, const char *scope, GError **error)
{
	guint refusal = check_way(arrival, zone, error);

	if (!refusal && !host_is_allowed(arrival))
		refusal = forbid("Host", arrival->exchange.headers.host,
				 "add it to 'allowed_hosts'", error);
	if (!refusal)
		refusal = check_origin(arrival, zone, error);
	if (!refusal && !(zone & ZONE_OPEN))
		refusal = identify(arrival, zone, scope, error);
	if (!refusal && (zone & ZONE_BROWSER))
		refusal = check_forgery(&arrival->exchange, error);
	return refusal;
}
