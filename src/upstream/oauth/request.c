#include "upstream/oauth/request.h"

#include "base/error.h"
#include "web/address.h"
#include "web/url.h"

#define TIMEOUT_SECONDS 15
#define MAX_BYTES (256 << 10)
#define MAX_SCOPES 200

typedef struct {
	const OauthScope *scope;
	bool named; /* the owner has named the host */
} Target;

GUri *oauth_parse_address(const OauthScope *scope, const char *address, GError **error)
{
	g_autoptr(GUri) url = url_parse(address, error);
	g_autofree char *text = url ? g_uri_to_string(url) : NULL, *shown = NULL;

	if (!url || g_str_equal(g_uri_get_scheme(url), "https") ||
	    (url_is_loopback(text) && url_is_loopback(scope->upstream)))
		return g_steal_pointer(&url);
	shown = http_redact(text);
	error_set(error, ERR_DENIED, "'%s' is not encrypted; a log-in takes https", shown);
	return NULL;
}

static bool is_named(const OauthScope *scope, GUri *url, const char *text)
{
	g_autoptr(GUri) upstream = url_parse(scope->upstream, NULL);

	return (upstream && g_str_equal(g_uri_get_host(upstream), g_uri_get_host(url))) ||
	       (url_is_loopback(text) && url_is_loopback(scope->upstream)) ||
	       url_is_listed(url, (Strings)scope->config->web.allow_hosts);
}

static bool may_connect(void *data, const struct sockaddr *address)
{
	const Target *target = data;

	return address_is_public(address) ? !target->scope->config->local_only : target->named;
}

bool oauth_send(const OauthScope *scope, const HttpRequest *request, HttpResponse *response,
		GError **error)
{
	g_autoptr(GUri) url = oauth_parse_address(scope, request->url, error);
	g_autofree char *text = url ? g_uri_to_string_partial(url, G_URI_HIDE_FRAGMENT) : NULL;
	g_auto(GStrv) headers = g_strdupv((GStrv)request->headers);
	g_autoptr(GError) problem = NULL;
	HttpRequest bounded = *request;
	Target target = { scope };

	if (!url)
		return false;
	target.named = is_named(scope, url, text);
	strv_add(&headers, URL_VIA_HEADER);
	bounded.url = text;
	bounded.headers = (Strings)headers;
	bounded.timeout_seconds = TIMEOUT_SECONDS;
	bounded.max_bytes = MAX_BYTES;
	bounded.may_connect = may_connect;
	bounded.data = &target;
	if (http_send(&bounded, response, &problem))
		return true;
	if (error_is(problem, ERR_DENIED))
		return error_set(error, ERR_DENIED, "%s; %s", problem->message,
				 scope->config->local_only
					 ? "'local_only' forbids public ones"
					 : "if you trust that host, add it to web.allow_hosts");
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

json_object *oauth_read_json(const HttpResponse *response)
{
	const char *text = response->body->str;
	g_autoptr(json_object) json = json_parse_typed(text, (gssize)response->body->len, NULL);

	return json_object_is_type(json, json_type_object) ? g_steal_pointer(&json) : NULL;
}

char *oauth_describe_refusal(const HttpResponse *response)
{
	g_autoptr(json_object) json = oauth_read_json(response);
	const char *code = json_get_string(json, "error");
	const char *why = json_get_string(json, "error_description");
	g_autofree char *said = NULL;

	if (!code)
		return g_strdup_printf("HTTP %d", response->status);
	said = g_strconcat(code, why ? ": " : "", why, NULL);
	text_take(&said, text_excerpt(said, 300));
	return g_strdup_printf("HTTP %d (%s)", response->status, said);
}

void oauth_add_field(GString *form, const char *name, const char *value)
{
	if (!value)
		return;
	g_string_append_printf(form, "%s%s=", form->len ? "&" : "", name);
	g_string_append_uri_escaped(form, value, NULL, FALSE);
}

/* A token or a quoted string. Moves `*at` past it. */
static char *take_value(const char **at)
{
	GString *value = g_string_new(NULL);
	bool quoted = **at == '"';

	for (*at += quoted; **at && !strchr(quoted ? "\"" : ", \t", **at); ++*at) {
		*at += quoted && **at == '\\' && (*at)[1];
		g_string_append_c(value, **at);
	}
	*at += quoted && **at;
	return g_string_free(value, FALSE);
}

char *oauth_read_challenge(const HttpResponse *response, const char *parameter)
{
	g_autofree char *header = http_header(response, "WWW-Authenticate");

	for (const char *at = header; at && *at;) {
		const char *name = at + strspn(at, ", \t");
		gsize length = strcspn(name, "=, \t");
		g_autofree char *value = NULL;

		at = name + length + strspn(name + length, " \t");
		if (*at != '=')
			continue;
		at += 1 + strspn(at + 1, " \t");
		value = take_value(&at);
		if (length == strlen(parameter) &&
		    g_ascii_strncasecmp(name, parameter, length) == 0)
			return g_steal_pointer(&value);
	}
	return NULL;
}

void oauth_add_scopes(GStrv *scopes, const char *words)
{
	g_auto(GStrv) list = g_strsplit(words ? words : "", " ", -1);

	strv_foreach(word, list) {
		if (**word && g_str_is_ascii(*word) &&
		    (!*scopes || g_strv_length(*scopes) < MAX_SCOPES))
			strv_add(scopes, *word);
	}
}
