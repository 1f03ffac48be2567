#include "upstream/oauth/tokens.h"

#include "base/error.h"
#include "upstream/oauth/request.h"

#define MARGIN_SECONDS 60

static char *spell_basic(const Login *login)
{
	g_autofree char *id = g_uri_escape_string(login->client_id, NULL, FALSE);
	g_autofree char *secret = g_uri_escape_string(login->client_secret, NULL, FALSE);
	g_autofree char *pair = g_strconcat(id, ":", secret, NULL);
	g_autofree char *encoded = g_base64_encode((guchar *)pair, strlen(pair));

	return g_strconcat("Authorization: Basic ", encoded, NULL);
}

static bool post(const Config *config, const Login *login, const char *url, GString *form,
		 HttpResponse *response, GError **error)
{
	bool in_header =
		login->client_secret && g_str_equal(login->auth_method, "client_secret_basic");
	g_autofree char *basic = in_header ? spell_basic(login) : NULL;

	if (!in_header)
		oauth_add_field(form, "client_id", login->client_id);
	if (g_str_equal(login->auth_method, "client_secret_post"))
		oauth_add_field(form, "client_secret", login->client_secret);
	return oauth_send(&(OauthScope){ config, login->url },
			  &(HttpRequest){ .url = url,
					  .headers = STRINGS("Accept: application/json", basic),
					  .body = form->str,
					  .content_type = "application/x-www-form-urlencoded" },
			  response, error);
}

/* Some servers refuse with status 200. Only a named error is final: a proxy's page is not. */
static bool fail(const char *url, const HttpResponse *response, json_object *json, GError **error)
{
	g_autofree char *why = oauth_describe_refusal(response), *shown = http_redact(url);
	const char *code = json_get_string(json, "error");
	bool final = code && response->status < 500 && response->status != 429 &&
		     !strv_has(STRINGS("temporarily_unavailable", "server_error"), code);

	return error_set(error, final ? ERR_FAILED : ERR_UNAVAILABLE, "%s answered %s%s", shown,
			 why,
			 response->status / 100 == 2 && !code ? " without a usable token" : "");
}

static bool fits_header(const char *token)
{
	for (const char *at = token; at && *at; at++) {
		if (!g_ascii_isgraph(*at))
			return false;
	}
	return token && *token;
}

static bool ask(const Config *config, Login *login, GString *form, GError **error)
{
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(json_object) json = NULL;
	const char *token, *refresh;
	gint64 seconds;

	oauth_add_field(form, "resource", login->resource);
	if (!post(config, login, login->token_endpoint, form, &response, error))
		return false;
	json = oauth_read_json(&response);
	token = json_get_string(json, "access_token");
	if (response.status / 100 != 2 || !fits_header(token))
		return fail(login->token_endpoint, &response, json, error);
	refresh = json_get_string(json, "refresh_token");
	/* This also reads the number from a string, as some servers send it. */
	seconds = json_object_get_int(json_object_object_get(json, "expires_in"));
	text_set(&login->access_token, token);
	if (!text_is_blank(refresh))
		text_set(&login->refresh_token, refresh);
	login->renew_at = seconds > 0 ? time(NULL) + seconds - MIN(MARGIN_SECONDS, seconds / 2) : 0;
	return true;
}

bool tokens_redeem(const Config *config, Login *login, const char *code, const char *redirect,
		   const char *verifier, GError **error)
{
	g_autoptr(GString) form = g_string_new("grant_type=authorization_code");

	oauth_add_field(form, "code", code);
	oauth_add_field(form, "redirect_uri", redirect);
	oauth_add_field(form, "code_verifier", verifier);
	return ask(config, login, form, error);
}

bool tokens_refresh(const Config *config, Login *login, GError **error)
{
	g_autoptr(GString) form = g_string_new("grant_type=refresh_token");

	oauth_add_field(form, "refresh_token", login->refresh_token);
	return ask(config, login, form, error);
}

bool tokens_revoke(const Config *config, const Login *login, GError **error)
{
	g_autoptr(GString) form = g_string_new(NULL);
	g_auto(HttpResponse) response = { 0 };

	oauth_add_field(form, "token",
			login->refresh_token ? login->refresh_token : login->access_token);
	return post(config, login, login->revocation_endpoint, form, &response, error) &&
	       (response.status / 100 == 2 ||
		fail(login->revocation_endpoint, &response, NULL, error));
}
