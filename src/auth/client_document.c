#include "auth/client_document.h"

#include "base/error.h"
#include "base/http.h"
#include "base/log.h"
#include "web/address.h"
#include "web/url.h"

#define MAX_ID_BYTES 2048
#define MAX_DOCUMENT_BYTES (16 << 10)
#define TIMEOUT_SECONDS 5

bool client_document_is_named(const char *client_id)
{
	return client_id && g_str_has_prefix(client_id, "https://");
}

/* Only an id in its plain spelling, so that the owner is shown the very host that is asked. */
static GUri *parse_id(const char *client_id, GError **error)
{
	g_autoptr(GUri) url = url_parse(client_id, NULL);
	g_autofree char *again = url ? g_uri_to_string_partial(url, G_URI_HIDE_FRAGMENT) : NULL;

	if (g_strcmp0(again, client_id) == 0 && strlen(client_id) <= MAX_ID_BYTES &&
	    !g_str_equal(g_uri_get_path(url), "/"))
		return g_steal_pointer(&url);
	error_set(error, ERR_INVALID,
		  "'client_id' must be a plain https address with a path, and without a password, "
		  "a fragment or '..'");
	return NULL;
}

static bool may_connect(void *listed, const struct sockaddr *address)
{
	return *(bool *)listed || address_is_public(address);
}

static json_object *fetch(const Config *config, GUri *url, const char *client_id, GError **error)
{
	bool listed = url_is_listed(url, (Strings)config->web.allow_hosts);
	const HttpRequest request = {
		.url = client_id,
		.headers = STRINGS("Accept: application/json", listed ? URL_VIA_HEADER : NULL),
		.timeout_seconds = TIMEOUT_SECONDS,
		.max_bytes = MAX_DOCUMENT_BYTES,
		.may_connect = may_connect,
		.data = &listed,
	};
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(json_object) json = NULL;

	if (!http_send(&request, &response, error))
		return NULL;
	json = json_parse_typed(response.body->str, (gssize)response.body->len, NULL);
	if (response.status != 200)
		error_set(error, ERR_FAILED, "%s answered HTTP %d", client_id, response.status);
	else if (g_strcmp0(json_get_string(json, "client_id"), client_id) != 0)
		error_set(error, ERR_INVALID, "%s does not name itself as 'client_id'", client_id);
	else
		return g_steal_pointer(&json);
	return NULL;
}

static bool is_public_client(json_object *json)
{
	const char *method = json_get_string(json, "token_endpoint_auth_method");
	g_auto(GStrv) others = json_get_strings(json, "token_endpoint_auth_methods_supported");

	return !method || g_str_equal(method, "none") || strv_has((Strings)others, "none");
}

bool client_document_read(OauthClient *oauth_client, const Config *config, const char *client_id,
			  const char *redirect, GError **error)
{
	g_autoptr(GUri) url = parse_id(client_id, error);
	g_autoptr(GError) problem = NULL;
	g_autoptr(json_object) json = url ? fetch(config, url, client_id, &problem) : NULL;
	g_auto(GStrv) redirects = json_get_strings(json, "redirect_uris");

	if (!url)
		return false;
	if (!json) {
		log_line("cannot use a client's metadata document: %s", problem->message);
		return error_set(error, ERR_UNAVAILABLE,
				 "the client's metadata document cannot be used; the gateway's log "
				 "says why");
	}
	if (!is_public_client(json))
		return error_set(error, ERR_INVALID,
				 "the client's 'token_endpoint_auth_method' must be \"none\"");
	if (!redirect)
		return error_set(error, ERR_INVALID, "the client must send a 'redirect_uri'");
	oauth_client->publisher = g_strdup(g_uri_get_host(url));
	return oauth_client_admit(oauth_client, json_get_string(json, "client_name"),
				  (Strings)redirects, redirect, error);
}
