#include "auth/discovery.h"

#include "base/error.h"
#include "web/url.h"

#define RESOURCE_METADATA "/.well-known/oauth-protected-resource"
#define SERVER_METADATA "/.well-known/oauth-authorization-server"
#define OPENID_METADATA "/.well-known/openid-configuration"

/* Some servers let anybody shake hands, so the probe asks for something that they guard. */
#define PROBE "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}"

static char *origin_of(GUri *url)
{
	int usual = g_str_equal(g_uri_get_scheme(url), "https") ? 443 : 80;
	int port = g_uri_get_port(url);

	return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(url), NULL, g_uri_get_host(url),
			  port == usual ? -1 : port, "", NULL, NULL);
}

static char *without_last_slash(const char *text)
{
	return g_strndup(text, strlen(text) - g_str_has_suffix(text, "/"));
}

static bool hang_up(void *data, const char *bytes, gsize length)
{
	return false;
}

/* The response to a request without a token. A legacy SSE server takes only GET. */
static bool probe(const OauthScope *scope, HttpResponse *response, GError **error)
{
	HttpRequest request = { .url = scope->upstream,
				.headers = STRINGS("Accept: application/json, text/event-stream"),
				.body = PROBE,
				.on_data = hang_up };

	if (!oauth_send(scope, &request, response, error))
		return false;
	if (response->status != 404 && response->status != 405)
		return true;
	http_response_clear(response);
	request.body = NULL;
	return oauth_send(scope, &request, response, error);
}

/* Sets `*json` to the first of these documents that is there and has the member `key`, if any. */
static bool fetch_first(const OauthScope *scope, Strings addresses, const char *key,
			json_object **json, GError **error)
{
	strv_foreach(address, addresses) {
		g_auto(HttpResponse) response = { 0 };
		const HttpRequest request = { .url = *address,
					      .headers = STRINGS("Accept: application/json") };

		if (!oauth_send(scope, &request, &response, error))
			return false;
		*json = response.status == 200 ? oauth_read_json(&response) : NULL;
		if (json_get_string(*json, key))
			break;
		g_clear_pointer(json, json_object_put);
	}
	return true;
}

static void add_address(GStrv *addresses, const char *origin, const char *first, const char *second)
{
	g_autofree char *address = g_strconcat(origin, first, second, NULL);

	strv_add(addresses, address);
}

static bool fetch_resource(const OauthScope *scope, GUri *upstream, const HttpResponse *refusal,
			   json_object **json, GError **error)
{
	g_autofree char *named = oauth_read_challenge(refusal, "resource_metadata");
	g_autofree char *origin = origin_of(upstream);
	g_autofree char *path = without_last_slash(g_uri_get_path(upstream));
	g_auto(GStrv) addresses = NULL;

	if (named)
		strv_add(&addresses, named);
	add_address(&addresses, origin, RESOURCE_METADATA, path);
	add_address(&addresses, origin, RESOURCE_METADATA, "");
	return fetch_first(scope, (Strings)addresses, "resource", json, error);
}

/* Else a server could have us fetch a token for another one, and hand it over. */
static bool covers(const char *resource, GUri *upstream)
{
	g_autoptr(GUri) url = url_parse(resource, NULL);
	g_autofree char *origin = url ? origin_of(url) : NULL, *own = origin_of(upstream);
	g_autofree char *path = url ? without_last_slash(g_uri_get_path(url)) : NULL;
	const char *whole = g_uri_get_path(upstream);

	return url && g_str_equal(origin, own) && g_str_has_prefix(whole, path) &&
	       strchr("/", whole[strlen(path)]);
}

static bool read_resource(json_object *json, GUri *upstream, Discovery *found, GError **error)
{
	const char *resource = json_get_string(json, "resource");
	g_auto(GStrv) servers = json_get_strings(json, "authorization_servers");
	g_auto(GStrv) scopes = json_get_strings(json, "scopes_supported");
	g_autofree char *shown = text_excerpt(resource, 200);

	if (!covers(resource, upstream))
		return error_set(
			error, ERR_DENIED,
			"it asks for a token for '%s', which is another server; if that is "
			"the one you mean, make it the 'url'",
			shown);
	if (strv_is_empty((Strings)servers))
		return error_set(
			error, ERR_INVALID,
			"it names no authorisation server; put a token into its 'headers'");
	found->resource = g_strdup(resource);
	found->issuer = g_strdup(*servers);
	strv_foreach(word, found->scopes ? NULL : scopes)
		oauth_add_scopes(&found->scopes, *word);
	return true;
}

static bool fetch_server(const OauthScope *scope, Discovery *found, GError **error)
{
	g_autoptr(GUri) issuer = oauth_parse_address(scope, found->issuer, error);
	g_autofree char *origin = issuer ? origin_of(issuer) : NULL;
	g_autofree char *path = issuer ? without_last_slash(g_uri_get_path(issuer)) : NULL;
	g_auto(GStrv) addresses = NULL;

	if (!issuer)
		return false;
	add_address(&addresses, origin, SERVER_METADATA, path);
	add_address(&addresses, origin, OPENID_METADATA, path);
	add_address(&addresses, origin, path, OPENID_METADATA);
	if (!fetch_first(scope, (Strings)addresses, "issuer", &found->server, error))
		return false;
	return found->server ||
	       error_set(
		       error, ERR_NOT_FOUND,
		       "%s offers no OAuth log-in; check the 'url', or store a token with 'geselle "
		       "secret set NAME' and name that in the upstream's 'headers'",
		       origin);
}

/* A slash at the end leads to the same document, and servers are careless about it. */
static bool check_server(Discovery *found, GError **error)
{
	const char *claimed = json_get_string(found->server, "issuer");
	g_autofree char *own = without_last_slash(claimed);
	g_autofree char *expected = without_last_slash(found->issuer);
	g_autofree char *shown = text_excerpt(claimed, 200);

	if (!g_str_equal(own, expected))
		return error_set(
			error, ERR_DENIED,
			"its authorisation server passes itself off as '%s'; tell its operator",
			shown);
	text_set(&found->issuer, claimed);
	if (!json_get_string(found->server, "authorization_endpoint") ||
	    !json_get_string(found->server, "token_endpoint") ||
	    !discovery_offers(found, "code_challenge_methods_supported", "S256"))
		return error_set(
			error, ERR_DENIED,
			"'%s' offers no log-in with PKCE (S256), which MCP requires; put a "
			"token into the upstream's 'headers'",
			shown);
	return true;
}

bool discovery_run(const OauthScope *scope, Discovery *found, GError **error)
{
	g_autoptr(GUri) upstream = oauth_parse_address(scope, scope->upstream, error);
	g_auto(HttpResponse) refusal = { 0 };
	g_autoptr(json_object) resource = NULL;
	g_autofree char *wanted = NULL;

	if (!upstream || !probe(scope, &refusal, error) ||
	    !fetch_resource(scope, upstream, &refusal, &resource, error))
		return false;
	wanted = oauth_read_challenge(&refusal, "scope");
	oauth_add_scopes(&found->scopes, wanted);
	if (!resource) {
		/* In revision 2025-03-26, a server was its own authorisation server. */
		found->resource =
			g_uri_to_string_partial(upstream, G_URI_HIDE_QUERY | G_URI_HIDE_FRAGMENT);
		found->issuer = origin_of(upstream);
	}
	return (!resource || read_resource(resource, upstream, found, error)) &&
	       fetch_server(scope, found, error) && check_server(found, error);
}

bool discovery_offers(const Discovery *found, const char *list, const char *value)
{
	g_auto(GStrv) values = json_get_strings(found->server, list);

	return strv_has((Strings)values, value);
}

void discovery_clear(Discovery *found)
{
	g_free(found->resource);
	g_strfreev(found->scopes);
	g_free(found->issuer);
	json_object_put(found->server);
}
