#include "server/oauth.h"

#include "auth/client_document.h"
#include "base/error.h"
#include "base/log.h"
#include "server/page.h"

#define CHALLENGE_LENGTH 43
#define MIN_VERIFIER 43
/* A refresh token that comes again within this time is a retry or a race, and later a theft. */
#define RETRY_SECONDS 60
#define NOT_OFFERED "there is no OAuth here; it takes https, and 'access.oauth'"

#define GRANT_TYPES STRINGS("authorization_code", "refresh_token")

static enum MHD_Result send_json(const Arrival *arrival, guint status, json_object *json)
{
	const char *text = json_text(json);

	return exchange_send(&arrival->exchange,
			     &(Response){ status, "application/json",
					  g_bytes_new(text, strlen(text)),
					  STRINGS("Cache-Control", "no-store") });
}

static enum MHD_Result send_error(const Arrival *arrival, guint status, const char *code,
				  const char *description)
{
	g_autoptr(json_object) json = json_object_new_object();

	json_set_string(json, "error", code);
	json_set_string(json, "error_description", description);
	return send_json(arrival, status, json);
}

static enum MHD_Result send_absence(const Arrival *arrival)
{
	return send_error(arrival, MHD_HTTP_NOT_FOUND, "invalid_request", NOT_OFFERED);
}

static void set_address(json_object *json, const char *key, const Arrival *arrival,
			const char *path)
{
	g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
	g_autofree char *address = g_strconcat(arrival->site, escaped, NULL);

	json_set_string(json, key, address);
}

char *oauth_challenge(const Arrival *arrival)
{
	g_autofree char *path = g_uri_escape_string(arrival->exchange.path, "/", FALSE);

	if (!access_offers_oauth(arrival))
		return NULL;
	return g_strdup_printf("Bearer %sresource_metadata=\"%s" OAUTH_RESOURCE "%s\"",
			       arrival->exchange.headers.authorization ? "error=\"invalid_token\", "
								       : "",
			       arrival->site, path);
}

/* Some clients start the flow whenever they find its metadata, though they would need no token. */
static bool is_advertised(const Arrival *arrival)
{
	return access_offers_oauth(arrival) &&
	       (!access_is_exempt(arrival) || access_is_https(arrival));
}

enum MHD_Result oauth_describe_resource(Arrival *arrival)
{
	const char *path = arrival->exchange.path + strlen(OAUTH_RESOURCE);
	g_autoptr(json_object) json = json_object_new_object();

	if (!is_advertised(arrival) || (*path && !access_endpoint(arrival, path)))
		return send_absence(arrival);
	set_address(json, "resource", arrival, path);
	json_set_string(json, "resource_name", "Geselle");
	json_set_strings(json, "authorization_servers", STRINGS(arrival->site));
	json_set_strings(json, "bearer_methods_supported", STRINGS("header"));
	return send_json(arrival, MHD_HTTP_OK, json);
}

enum MHD_Result oauth_describe_server(Arrival *arrival)
{
	g_autoptr(json_object) json = json_object_new_object();

	if (!is_advertised(arrival))
		return send_absence(arrival);
	json_set_string(json, "issuer", arrival->site);
	set_address(json, "registration_endpoint", arrival, OAUTH_REGISTER);
	set_address(json, "authorization_endpoint", arrival, OAUTH_AUTHORIZE);
	set_address(json, "token_endpoint", arrival, OAUTH_TOKEN);
	json_set_strings(json, "response_types_supported", STRINGS("code"));
	json_set_strings(json, "grant_types_supported", GRANT_TYPES);
	json_set_strings(json, "token_endpoint_auth_methods_supported", STRINGS("none"));
	json_set_strings(json, "code_challenge_methods_supported", STRINGS("S256"));
	json_set_bool(json, "client_id_metadata_document_supported", !arrival->config->local_only);
	json_set_bool(json, "authorization_response_iss_parameter_supported", true);
	return send_json(arrival, MHD_HTTP_OK, json);
}

enum MHD_Result oauth_register(Arrival *arrival)
{
	const GString *body = arrival->exchange.body;
	g_autoptr(json_object) metadata = json_parse(body->str, body->len, NULL);
	g_autoptr(json_object) json = json_object_new_object();
	g_auto(GStrv) redirects = json_get_strings(metadata, "redirect_uris");
	const char *name = json_get_string(metadata, "client_name");
	g_autoptr(GError) error = NULL;
	g_autofree char *id = oauth_request_client_id(name, (Strings)redirects, &error);

	if (!access_offers_oauth(arrival))
		return send_absence(arrival);
	if (!id)
		return send_error(arrival, MHD_HTTP_BAD_REQUEST, "invalid_redirect_uri",
				  error->message);
	json_set_string(json, "client_id", id);
	json_set_string(json, "client_name", name);
	json_set_strings(json, "redirect_uris", (Strings)redirects);
	json_set_strings(json, "grant_types", GRANT_TYPES);
	json_set_strings(json, "response_types", STRINGS("code"));
	json_set_string(json, "token_endpoint_auth_method", "none");
	return send_json(arrival, MHD_HTTP_CREATED, json);
}

/* The endpoint that a `resource` names here, or NULL. The site alone, like none, means /mcp. */
static char *endpoint_of(const Arrival *arrival, const char *resource)
{
	g_autofree char *path = NULL;
	const char *name;

	if (resource && g_ascii_strncasecmp(resource, arrival->site, strlen(arrival->site)) != 0)
		return NULL;
	resource = resource ? resource + strlen(arrival->site) : "";
	path = g_strndup(resource, strcspn(resource, "?"));
	name = access_endpoint(arrival, *path && !g_str_equal(path, "/") ? path : "/mcp");
	return name && oauth_request_is_word(name) ? g_strdup(name) : NULL;
}

/* The Key.bound of a code, and with the last two empty that of a refresh token. */
static char *bind_to(const Arrival *arrival, const char *client_id, const char *redirect,
		     const char *challenge)
{
	g_autofree char *all = g_strjoin("\n", arrival->site, client_id, redirect, challenge, NULL);

	return oauth_request_digest(all);
}

static bool check_request(const Exchange *exchange, const char *endpoint, GError **error)
{
	const char *challenge = exchange_query(exchange, "code_challenge");

	if (g_strcmp0(exchange_query(exchange, "response_type"), "code") != 0)
		return error_set(error, ERR_INVALID, "'response_type' must be \"code\"");
	if (g_strcmp0(exchange_query(exchange, "code_challenge_method"), "S256") != 0 ||
	    !challenge || strlen(challenge) != CHALLENGE_LENGTH)
		return error_set(error, ERR_INVALID, "the client must use PKCE with S256");
	return endpoint ||
	       error_set(
		       error, ERR_INVALID,
		       "'resource' is not an endpoint of this gateway; give the client the address "
		       "of /mcp or /mcp/NAME here");
}

/* Never a redirect: before the owner's approval, that would lend our name to any address. */
static enum MHD_Result show_problem(const Arrival *arrival, guint status, const char *problem)
{
	return page_send(arrival, status, "The client cannot connect", "<p role=\"alert\">%s</p>",
			 problem);
}

static enum MHD_Result ask_owner(const Arrival *arrival, const OauthClient *client,
				 const char *endpoint, const char *phrase)
{
	return page_send(arrival, MHD_HTTP_OK, "A client asks for access",
			 "<dl>\n<dt>Access goes to</dt><dd>%s</dd>\n<dt>Endpoint</dt><dd>%s</dd>\n"
			 "<dt>It calls itself</dt><dd><bdi>%s</bdi></dd>\n"
			 "<dt>Described by</dt><dd>%s</dd>\n</dl>\n"
			 "<p>It could use all of that endpoint's tools and folders. If you are "
			 "connecting it "
			 "yourself, right now, run this where the gateway runs:</p>\n"
			 "<pre>geselle token approve %s</pre>\n"
			 "<a class=\"button\" href=\"\">I have run it: continue</a>\n"
			 "<small>To refuse, close this page. Never approve a link that someone "
			 "sent you.</small>",
			 client->host, endpoint,
			 text_is_blank(client->name) ? "nothing" : client->name,
			 client->publisher ? client->publisher : "itself, unchecked", phrase);
}

static void append_parameter(GString *address, const char *name, const char *value)
{
	if (!value)
		return;
	g_string_append_printf(address, "%c%s=", strchr(address->str, '?') ? '&' : '?', name);
	g_string_append_uri_escaped(address, value, NULL, FALSE);
}

static enum MHD_Result hand_over_code(const Arrival *arrival, const Key *approval,
				      const char *redirect, const char *bound)
{
	g_autoptr(GString) address = g_string_new(redirect);
	g_autoptr(GError) error = NULL;
	g_auto(NewKey) code = { KEY_CODE, bound };

	if (!keyring_trade(arrival->entrance->keyring, approval, &code, 1, &error))
		return show_problem(arrival, MHD_HTTP_CONFLICT, error->message);
	append_parameter(address, "code", code.secret);
	append_parameter(address, "state", exchange_query(&arrival->exchange, "state"));
	append_parameter(address, "iss", arrival->site);
	return page_redirect(arrival, address->str, NULL);
}

static bool read_client(const Arrival *arrival, OauthClient *client, GError **error)
{
	const char *id = exchange_query(&arrival->exchange, "client_id");
	const char *redirect = exchange_query(&arrival->exchange, "redirect_uri");
	g_autofree char *asker =
		g_strconcat("documents for ", arrival->entrance->peer.network, NULL);

	if (!client_document_is_named(id))
		return oauth_client_read(client, id, redirect, error);
	if (arrival->config->local_only)
		return error_set(error, ERR_DENIED,
				 "'local_only' forbids fetching the client's metadata document; "
				 "have the client register itself");
	if (!throttle_allows(arrival->entrance->throttle, asker))
		return error_set(error, ERR_LIMIT,
				 "too many metadata documents were fetched for this address; try "
				 "again in a minute");
	return client_document_read(client, arrival->config, id, redirect, error);
}

enum MHD_Result oauth_authorize(Arrival *arrival)
{
	const Exchange *exchange = &arrival->exchange;
	const char *client_id = exchange_query(exchange, "client_id");
	g_autofree char *endpoint = endpoint_of(arrival, exchange_query(exchange, "resource"));
	g_autofree char *bound = NULL, *phrase = NULL;
	g_auto(OauthClient) client = { 0 };
	g_autoptr(GError) error = NULL;
	g_autoptr(Key) approval = NULL;

	if (!access_offers_oauth(arrival))
		return show_problem(arrival, MHD_HTTP_NOT_FOUND, NOT_OFFERED);
	if (!check_request(exchange, endpoint, &error) || !read_client(arrival, &client, &error))
		return show_problem(arrival,
				    error_is(error, ERR_LIMIT) ? MHD_HTTP_TOO_MANY_REQUESTS
							       : MHD_HTTP_BAD_REQUEST,
				    error->message);
	bound = bind_to(arrival, client_id, client.redirect,
			exchange_query(exchange, "code_challenge"));
	phrase = oauth_request_phrase(client.host, endpoint, bound);
	approval = keyring_find(arrival->entrance->keyring, phrase);
	return key_is_good(approval, KEY_APPROVAL, NULL)
		       ? hand_over_code(arrival, approval, client.redirect, bound)
		       : ask_owner(arrival, &client, endpoint, phrase);
}

static const char *field(GHashTable *form, const char *name)
{
	const char *value = g_hash_table_lookup(form, name);

	return value && *value ? value : NULL;
}

static bool is_good_code(const Arrival *arrival, const Key *key, GHashTable *form)
{
	const char *client_id = field(form, "client_id"), *verifier = field(form, "code_verifier");
	g_autofree char *challenge = NULL, *bound = NULL;
	const char *redirect = field(form, "redirect_uri");
	g_auto(OauthClient) client = { 0 };

	/* The code is bound to an address that was checked when it was given out. */
	if (!redirect && oauth_client_read(&client, client_id, NULL, NULL))
		redirect = client.redirect;
	if (!verifier || strlen(verifier) < MIN_VERIFIER || !redirect)
		return false;
	challenge = oauth_request_digest(verifier);
	bound = bind_to(arrival, client_id, redirect, challenge);
	return key_is_good(key, KEY_CODE, bound);
}

/* Of two who hold the same refresh token one is a thief, and nobody can tell which. */
static void revoke_if_stolen(const Arrival *arrival, const Key *key)
{
	if (key->kind == KEY_REFRESH && key->spent && key->spent + RETRY_SECONDS < time(NULL) &&
	    keyring_revoke(arrival->entrance->keyring, key->token.name, NULL))
		log_line("revoked '%s': %s showed a refresh token that had been used before",
			 key->token.name, arrival->entrance->peer.network);
}

static enum MHD_Result issue_tokens(const Arrival *arrival, const Key *key, const char *bound)
{
	NewKey keys[] = { { KEY_ACCESS, arrival->site }, { KEY_REFRESH, bound } };
	g_autoptr(json_object) json = json_object_new_object();
	g_autoptr(GError) error = NULL;
	bool traded = keyring_trade(arrival->entrance->keyring, key, keys, 2, &error);
	g_autofree char *access = keys[0].secret, *refresh = keys[1].secret;

	if (error_is(error, ERR_DENIED))
		return send_error(arrival, MHD_HTTP_BAD_REQUEST, "invalid_grant", error->message);
	if (!traded) {
		log_line("%s", error->message);
		return send_error(arrival, MHD_HTTP_SERVICE_UNAVAILABLE, "temporarily_unavailable",
				  "the gateway cannot store the tokens; see its log");
	}
	json_set_string(json, "token_type", "Bearer");
	json_set_string(json, "access_token", access);
	json_set_int(json, "expires_in", key_lifetime(KEY_ACCESS));
	json_set_string(json, "refresh_token", refresh);
	return send_json(arrival, MHD_HTTP_OK, json);
}

static enum MHD_Result refuse_grant(const Arrival *arrival, const Key *key)
{
	const char *message = "the code or refresh token is wrong, used, expired or revoked";
	guint status = MHD_HTTP_BAD_REQUEST;

	if (key)
		revoke_if_stolen(arrival, key);
	else
		status = access_count_failure(arrival, status, message, NULL);
	return send_error(arrival, status, "invalid_grant", message);
}

enum MHD_Result oauth_token(Arrival *arrival)
{
	g_autoptr(GHashTable) form = exchange_form(&arrival->exchange);
	const char *type = field(form, "grant_type"), *client_id = field(form, "client_id");
	bool refreshing = g_strcmp0(type, "refresh_token") == 0;
	const char *secret = field(form, refreshing ? "refresh_token" : "code");
	g_autofree char *endpoint = endpoint_of(arrival, field(form, "resource")), *bound = NULL;
	g_autoptr(Key) key = NULL;

	if (!access_offers_oauth(arrival))
		return send_absence(arrival);
	if (type && !strv_has(GRANT_TYPES, type))
		return send_error(arrival, MHD_HTTP_BAD_REQUEST, "unsupported_grant_type",
				  "use authorization_code or refresh_token");
	if (!type || !client_id || !secret)
		return send_error(
			arrival, MHD_HTTP_BAD_REQUEST, "invalid_request",
			"send a form with grant_type, client_id, and code or refresh_token");
	bound = bind_to(arrival, client_id, "", "");
	key = keyring_find(arrival->entrance->keyring, secret);
	if (refreshing ? !key_is_good(key, KEY_REFRESH, bound) : !is_good_code(arrival, key, form))
		return refuse_grant(arrival, key);
	if (field(form, "resource") &&
	    !(endpoint && strv_has((Strings)key->token.scopes, endpoint)))
		return send_error(arrival, MHD_HTTP_BAD_REQUEST, "invalid_target",
				  "the owner approved another resource");
	return issue_tokens(arrival, key, bound);
}
