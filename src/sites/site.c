#include "sites/site.h"

#include "base/error.h"
#include "base/textfile.h"

const SiteRequest site_user_request = { "/wp/v2/users/me",
					"context=edit&_fields=id,roles,capabilities",
					"read its own profile" };

Site *site_open(const Config *config, const char *name, GCancellable *cancel, GError **error)
{
	const SiteConfig *settings = record_find(config->sites, name);
	g_autofree char *pair = NULL, *encoded = NULL;
	const char *password;
	Site *site;

	if (!settings) {
		error_set(error, ERR_INVALID, "site '%s' is no longer under 'sites'; put it back",
			  name);
		return NULL;
	}
	if (config->local_only && !site_config_is_local(settings)) {
		error_set(error, ERR_DENIED,
			  "site '%s' is on another machine, and this work is local_only; do "
			  "without it",
			  name);
		return NULL;
	}
	password = config_secret(config, settings->password_secret, error);
	if (!password)
		return NULL;
	pair = g_strconcat(settings->user, ":", password, NULL);
	encoded = g_base64_encode((const guchar *)pair, strlen(pair));
	site = g_new(Site, 1);
	*site = (Site){ settings, settings->name,
			password, g_strconcat("Authorization: Basic ", encoded, NULL),
			cancel,	  settings->timeout_seconds };
	return site;
}

static bool check_grant(const Caller *caller, const char *name, GError **error)
{
	Strings granted = (Strings)caller->sites;
	g_autofree char *names = strv_join(granted, ", ");

	if (strv_is_empty(granted))
		return error_set(
			error, ERR_DENIED,
			"this connection has no site; that takes 'endpoints.%s.sites', and "
			"over HTTP a token",
			caller->endpoint);
	if (text_is_blank(name))
		return !granted[1] ||
		       error_set(error, ERR_INVALID, "'site' is missing; choose from: %s", names);
	return strv_has(granted, name) || error_set_unknown(error, "site", name, granted);
}

Site *site_open_for(const Config *config, const Caller *caller, const char *name,
		    GCancellable *cancel, GError **error)
{
	if (!check_grant(caller, name, error))
		return NULL;
	return site_open(config, text_is_blank(name) ? caller->sites[0] : name, cancel, error);
}

void site_free(Site *site)
{
	g_clear_pointer(&site->types, g_ptr_array_unref);
	json_object_put(site->user);
	g_free(site->authorization);
	g_free(site);
}

/* `rest_route` works with and without permalinks. */
static char *make_path(const SiteRequest *request)
{
	g_autofree char *route = g_uri_escape_string(request->route, "/", FALSE);

	return g_strconcat("?rest_route=", route, request->query ? "&" : NULL, request->query,
			   NULL);
}

/* The header has no way to escape, and WordPress would drop these characters anyway. */
static char *make_disposition(const char *file_name)
{
	g_autofree char *name = g_strdelimit(g_strdup(file_name), "\"\\;=\r\n", '-');

	return g_strdup_printf("Content-Disposition: attachment; filename=\"%s\"", name);
}

/* A name such as "localhost" must really lead to this machine before the password goes bare. */
static bool is_loopback(void *unused, const struct sockaddr *native)
{
	g_autoptr(GSocketAddress) address =
		g_socket_address_new_from_native((void *)native, sizeof(struct sockaddr_storage));

	return G_IS_INET_SOCKET_ADDRESS(address) &&
	       g_inet_address_get_is_loopback(
		       g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(address)));
}

/* A PHP file that was saved with a byte order mark puts that before every reply. */
static json_object *parse_reply(const GString *body)
{
	const char *text = body->str;

	while (g_str_has_prefix(text, UTF8_MARK))
		text += strlen(UTF8_MARK);
	return json_parse(text, body->str + body->len - text, NULL);
}

bool site_send(const Site *site, const char *path, HttpRequest request, HttpResponse *response,
	       GError **error)
{
	const char *home = site->config->url;
	g_autofree char *url =
		g_strconcat(home, g_str_has_suffix(home, "/") ? "" : "/", path, NULL);

	request.url = url;
	request.timeout_seconds = site->timeout_seconds;
	request.cancel = site->cancel;
	request.may_connect = site_config_is_local(site->config) ? is_loopback : NULL;
	return http_send(&request, response, error);
}

bool site_exchange(Site *site, const SiteRequest *request, HttpResponse *response,
		   json_object **reply, GError **error)
{
	g_autofree char *path = make_path(request);
	g_autofree char *disposition = request->file ? make_disposition(request->file_name) : NULL;
	HttpRequest http = {
		.headers = STRINGS(site->authorization, "Accept: application/json",
				   "Cache-Control: no-cache", disposition),
		.body = request->fields ? json_text(request->fields) : NULL,
	};

	if (request->file) {
		http.body = g_bytes_get_data(request->file, &http.body_bytes);
		http.content_type = "application/octet-stream";
	}
	if (!site_send(site, path, http, response, error))
		return false;
	*reply = parse_reply(response->body);
	return true;
}

char *site_describe_user(const Site *site, json_object *user)
{
	g_auto(GStrv) roles = json_get_strings(user, "roles");
	g_autofree char *joined = strv_join((Strings)roles, ", ");
	g_autofree char *shown = text_excerpt(*joined ? joined : "none", 80);

	return g_strdup_printf("user '%s' (role: %s)", site->config->user, shown);
}
