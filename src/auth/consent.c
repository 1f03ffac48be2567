#include "auth/consent.h"

#include "auth/discovery.h"
#include "auth/oauth_request.h"
#include "base/error.h"
#include "upstream/oauth/tokens.h"
#include "json/raw.h"

#define VERIFIER_LENGTH 64
#define STATE_LENGTH 26
#define AUTH_METHODS "token_endpoint_auth_methods_supported"

/* ---- Who we are to the server ---- */

static const char *choose_secret_method(const Discovery *found)
{
	return discovery_offers(found, AUTH_METHODS, "client_secret_post") &&
			       !discovery_offers(found, AUTH_METHODS, "client_secret_basic")
		       ? "client_secret_post"
		       : "client_secret_basic";
}

static void identify(Login *login, const Discovery *found, const char *id, const char *secret,
		     const char *method)
{
	if (text_is_blank(secret))
		method = "none";
	else if (!method ||
		 !strv_has(STRINGS("none", "client_secret_basic", "client_secret_post"), method))
		method = choose_secret_method(found);
	login->client_id = g_strdup(id);
	login->client_secret = g_str_equal(method, "none") ? NULL : g_strdup(secret);
	login->auth_method = g_strdup(method);
}

static json_object *describe_client(const Consent *consent, const Discovery *found)
{
	json_object *json = json_object_new_object();
	g_autofree char *scopes = strv_join((Strings)consent->login.scopes, " ");
	bool is_public = discovery_offers(found, AUTH_METHODS, "none") ||
			 !json_get(found->server, AUTH_METHODS, json_type_array);

	json_set_string(json, "client_name", "Geselle");
	json_set_string(json, "application_type", "native");
	json_set_strings(json, "redirect_uris", STRINGS(consent->redirect));
	json_set_strings(json, "grant_types", STRINGS("authorization_code", "refresh_token"));
	json_set_strings(json, "response_types", STRINGS("code"));
	json_set_string(json, "token_endpoint_auth_method",
			is_public ? "none" : choose_secret_method(found));
	json_set_string(json, "scope", *scopes ? scopes : NULL);
	return json;
}

/* Each log-in registers anew: servers forget clients, and tell only the browser when they have. */
static bool register_client(Consent *consent, const Discovery *found, const char *endpoint,
			    GError **error)
{
	g_autoptr(json_object) metadata = describe_client(consent, found);
	g_autoptr(json_object) reply = NULL;
	g_auto(HttpResponse) response = { 0 };
	g_autofree char *why = NULL;

	if (!oauth_send(&(OauthScope){ consent->config, consent->login.url },
			&(HttpRequest){ .url = endpoint,
					.headers = STRINGS("Accept: application/json"),
					.body = json_text(metadata) },
			&response, error))
		return false;
	reply = oauth_read_json(&response);
	if (response.status / 100 == 2 && json_get_string(reply, "client_id")) {
		identify(&consent->login, found, json_get_string(reply, "client_id"),
			 json_get_string(reply, "client_secret"),
			 json_get_string(reply, "token_endpoint_auth_method"));
		return true;
	}
	why = oauth_describe_refusal(&response);
	return error_set(
		error, ERR_FAILED,
		"registering failed with %s; register an app with the service yourself, and "
		"set the upstream's 'oauth.client_id'",
		why);
}

/* What the owner has set comes first, since that is what they expect to be asked about. */
static bool choose_client(Consent *consent, const OauthConfig *own, const Discovery *found,
			  GError **error)
{
	const char *endpoint = json_get_string(found->server, "registration_endpoint");
	bool takes_documents =
		json_get_bool(found->server, "client_id_metadata_document_supported");
	const char *secret = NULL;

	if (own->client_secret &&
	    !(secret = config_secret(consent->config, own->client_secret, error)))
		return false;
	if (own->client_id)
		identify(&consent->login, found, own->client_id, secret, NULL);
	else if (own->client_document && takes_documents)
		identify(&consent->login, found, own->client_document, NULL, NULL);
	else if (endpoint)
		return register_client(consent, found, endpoint, error);
	return consent->login.client_id ||
	       error_set(error, ERR_NOT_FOUND,
			 "its authorisation server registers no clients by itself; register an app "
			 "with the service, and set the upstream's 'oauth.client_id'%s",
			 takes_documents ? ", or set 'oauth.client_document'" : "");
}

/* ---- The question ---- */

static void choose_scopes(Login *login, const OauthConfig *own, const Discovery *found,
			  const Login *earlier)
{
	bool goes_on = g_strcmp0(earlier->url, login->url) == 0 &&
		       g_strcmp0(earlier->issuer, login->issuer) == 0;

	strv_foreach(words, own->scopes ? own->scopes : found->scopes)
		oauth_add_scopes(&login->scopes, *words);
	strv_foreach(word, goes_on && !own->scopes ? earlier->scopes : NULL)
		oauth_add_scopes(&login->scopes, *word);
	/* Alone, it would displace the scopes that the server gives by default. */
	if (login->scopes && discovery_offers(found, "scopes_supported", "offline_access"))
		strv_add(&login->scopes, "offline_access");
}

static char *spell_address(const Consent *consent, GUri *endpoint, const char *more)
{
	g_autoptr(GString) query = g_string_new(g_uri_get_query(endpoint));
	g_autofree char *challenge = oauth_request_digest(consent->verifier);
	g_autofree char *scopes = strv_join((Strings)consent->login.scopes, " ");
	g_autofree char *base =
		g_uri_to_string_partial(endpoint, G_URI_HIDE_QUERY | G_URI_HIDE_FRAGMENT);

	raw_foreach(member, raw_of(more)) {
		g_autofree char *name = raw_string(member.key), *value = raw_string(member.value);

		oauth_add_field(query, name, value);
	}
	oauth_add_field(query, "response_type", "code");
	oauth_add_field(query, "client_id", consent->login.client_id);
	oauth_add_field(query, "redirect_uri", consent->redirect);
	oauth_add_field(query, "state", consent->state);
	oauth_add_field(query, "code_challenge", challenge);
	oauth_add_field(query, "code_challenge_method", "S256");
	oauth_add_field(query, "resource", consent->login.resource);
	oauth_add_field(query, "scope", *scopes ? scopes : NULL);
	return g_strconcat(base, "?", query->str, NULL);
}

bool consent_begin(Consent *consent, const Config *config, const UpstreamConfig *settings,
		   const Login *earlier, const char *redirect, GError **error)
{
	const OauthScope scope = { config, settings->url };
	g_auto(Discovery) found = { 0 };
	g_autoptr(GUri) endpoint = NULL;

	if (!discovery_run(&scope, &found, error))
		return false;
	*consent = (Consent){
		.state = text_random(STATE_LENGTH),
		.config = config,
		.redirect = g_strdup(redirect),
		.verifier = text_random(VERIFIER_LENGTH),
		.names_issuer = json_get_bool(found.server,
					      "authorization_response_iss_parameter_supported"),
	};
	consent->login = (Login){
		.url = g_strdup(settings->url),
		.id = text_random(STATE_LENGTH),
		.resource = g_strdup(found.resource),
		.issuer = g_strdup(found.issuer),
		.token_endpoint = g_strdup(json_get_string(found.server, "token_endpoint")),
		.revocation_endpoint =
			g_strdup(json_get_string(found.server, "revocation_endpoint")),
	};
	choose_scopes(&consent->login, &settings->oauth, &found, earlier);
	endpoint = oauth_parse_address(
		&scope, json_get_string(found.server, "authorization_endpoint"), error);
	if (!endpoint || !choose_client(consent, &settings->oauth, &found, error))
		return false;
	consent->address = spell_address(consent, endpoint, settings->oauth.parameters);
	return true;
}

/* ---- The answer ---- */

static bool report_refusal(GHashTable *answer, GError **error)
{
	const char *code = g_hash_table_lookup(answer, "error");
	const char *why = g_hash_table_lookup(answer, "error_description");
	g_autofree char *said = g_strconcat(code ? code : "no code", why ? ": " : "", why, NULL);
	g_autofree char *shown = text_excerpt(said, 300);

	return error_set(error, ERR_DENIED, "the log-in was refused (%s); nothing was changed",
			 shown);
}

bool consent_finish(Consent *consent, GHashTable *answer, GError **error)
{
	const char *issuer = g_hash_table_lookup(answer, "iss");
	const char *code = g_hash_table_lookup(answer, "code");

	/* RFC 9207: else one server could send the owner to another, and collect that one's code.
	 */
	if (issuer ? !g_str_equal(issuer, consent->login.issuer) : consent->names_issuer)
		return error_set(
			error, ERR_DENIED,
			"the answer does not name the server that was asked as its issuer, "
			"and was not used; tell the upstream's operator");
	if (!code || g_hash_table_contains(answer, "error"))
		return report_refusal(answer, error);
	return tokens_redeem(consent->config, &consent->login, code, consent->redirect,
			     consent->verifier, error);
}

void consent_clear(Consent *consent)
{
	g_free(consent->address);
	g_free(consent->state);
	login_clear(&consent->login);
	g_free(consent->redirect);
	g_free(consent->verifier);
}
