#include "config/schema/upstreams.h"

#include "base/error.h"
#include "config/disk/secrets.h"
#include "config/schema/rows.h"
#include "json/raw.h"

#define MAX_NAME_BYTES 32
#define WORD G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"

static const char *const transports[] = { "auto", "http", "sse", NULL };
static const char *const protocols[] = { "auto", "stateless", "handshake", NULL };

static bool is_word(const char *text)
{
	return *text && !text[strspn(text, WORD)];
}

bool upstream_check_name(const char *name, GError **error)
{
	g_autofree char *shown = text_excerpt(name, 40);

	return (is_word(name) && strlen(name) <= MAX_NAME_BYTES) ||
	       error_set(error, ERR_INVALID,
			 "'%s' cannot name an upstream; use up to %d letters, digits, '_' and '-'",
			 shown, MAX_NAME_BYTES);
}

/* No value is repeated in a message: it may be a key that was pasted in place of its name. */
bool upstream_check_pairs(const char *key, const char *object, GError **error)
{
	bool plain = g_str_has_prefix(key, "plain_");

	raw_foreach(pair, raw_of(object)) {
		g_autofree char *name = raw_string(pair.key), *value = raw_string(pair.value);

		if (!is_word(name))
			return error_set(error, ERR_INVALID,
					 "'%s' has the key '%s'; use letters, digits, '_' and '-'",
					 key, name);
		if (!value)
			return error_set(error, ERR_INVALID,
					 "'%s.%s' is no string; put it in quotes", key, name);
		if (!plain && !secrets_check_name(value, NULL))
			return error_set(
				error, ERR_INVALID,
				"'%s.%s' must be the name of a secret; store the value with "
				"'geselle secret set NAME', or move it to 'plain_%s'",
				key, name, key);
	}
	return true;
}

bool upstream_sets_authorization(const UpstreamConfig *upstream)
{
	const char *objects[] = { upstream->headers, upstream->plain_headers };

	for (guint i = 0; i < G_N_ELEMENTS(objects); i++) {
		raw_foreach(pair, raw_of(objects[i])) {
			g_autofree char *name = raw_string(pair.key);

			if (g_ascii_strcasecmp(name, "Authorization") == 0)
				return true;
		}
	}
	return false;
}

static bool check_oauth(const void *value, GError **error)
{
	const OauthConfig *oauth = value;

	if (oauth->client_document && !g_str_has_prefix(oauth->client_document, "https://"))
		return error_set(error, ERR_INVALID,
				 "'client_document' is no https address; write it like "
				 "\"https://example.org/geselle.json\"");
	raw_foreach(pair, raw_of(oauth->parameters)) {
		if (raw_kind(pair.value) != '"')
			return error_set(error, ERR_INVALID,
					 "the parameter %.*s is no string; put it in quotes",
					 RAW_FORMAT(pair.key));
	}
	return true;
}

static bool check_upstream(const void *value, GError **error)
{
	const UpstreamConfig *upstream = value;
	const char *scheme = upstream->url ? g_uri_peek_scheme(upstream->url) : NULL;

	if (upstream->name && !upstream_check_name(upstream->name, error))
		return false;
	if (strv_is_empty((Strings)upstream->command) == !upstream->url)
		return error_set(error, ERR_INVALID, "give either 'command' or 'url'");
	if (upstream->url && (!scheme || !strv_has(STRINGS("http", "https"), scheme)))
		return error_set(
			error, ERR_INVALID,
			"'url' is no http address; write it like \"https://example.org/mcp\"");
	if (upstream->url && (upstream->env || upstream->plain_env))
		return error_set(error, ERR_INVALID, "a 'url' takes no 'env'; use 'headers'");
	if (!upstream->url && (upstream->headers || upstream->plain_headers))
		return error_set(error, ERR_INVALID, "a 'command' takes no 'headers'; use 'env'");
	return upstream_check_pairs("env", upstream->env, error) &&
	       upstream_check_pairs("headers", upstream->headers, error) &&
	       upstream_check_pairs("plain_env", upstream->plain_env, error) &&
	       upstream_check_pairs("plain_headers", upstream->plain_headers, error);
}

/* clang-format off */
static const Record oauth_record = CHECKED_RECORD(OauthConfig, check_oauth,
	FIELD(OauthConfig, client_id, STRING,
	      .doc = "The id of an app that you registered with the service."),
	FIELD(OauthConfig, client_secret, STRING, .secret_name = true,
	      .doc = "The name of the secret that holds that app's client secret."),
	FIELD(OauthConfig, client_document, STRING,
	      .doc = "The address of your client ID metadata document."),
	FIELD(OauthConfig, scopes, STRINGS,
	      .doc = "The scopes to ask for; without it, those that the upstream names."),
	FIELD(OauthConfig, parameters, JSON,
	      .doc = "More parameters for the address that the browser opens."),
	COUNT(OauthConfig, port, 0, 65535, 0,
	      .doc = "The port on 127.0.0.1 that the browser comes back to; 0 for any."));

const Record upstream_record = CHECKED_RECORD(UpstreamConfig, check_upstream,
	FIELD(UpstreamConfig, command, STRINGS, .confidential = true,
	      .doc = "The program and arguments of a stdio server, from the configuration's folder."),
	FIELD(UpstreamConfig, url, STRING, .vet = schema_vet_url,
	      .doc = "The address of an HTTP server."),
	FIELD(UpstreamConfig, transport, STRING, .choices = transports, .fallback = TEXT("auto"),
	      .doc = "Whether `url` serves Streamable HTTP or legacy SSE."),
	FIELD(UpstreamConfig, protocol, STRING, .choices = protocols, .fallback = TEXT("auto"),
	      .doc = "Whether the server is stateless (2026-07-28) or opens with `initialize`."),
	FIELD(UpstreamConfig, env, JSON, .secret_name = true,
	      .doc = "Variables for `command`, each with the name of the secret that it holds."),
	FIELD(UpstreamConfig, headers, JSON, .secret_name = true,
	      .doc = "Headers for `url`, each with the name of the secret that it holds."),
	FIELD(UpstreamConfig, plain_env, JSON,
	      .doc = "Variables for `command` that are no secrets, with their values."),
	FIELD(UpstreamConfig, plain_headers, JSON,
	      .doc = "Headers for `url` that are no secrets, with their values."),
	FIELD(UpstreamConfig, oauth, RECORD, .record = &oauth_record,
	      .doc = "How `geselle login` [logs in](login.md)."),
	FIELD(UpstreamConfig, enabled, BOOL, .fallback = "true",
	      .doc = "Whether the upstream is used."),
	FIELD(UpstreamConfig, prefix, BOOL, .fallback = "true",
	      .doc = "Whether its names begin with `NAME__`."),
	FIELD(UpstreamConfig, include, STRINGS,
	      .doc = "Patterns of the only tools, prompts and resources to offer; without it, all."),
	FIELD(UpstreamConfig, exclude, STRINGS,
	      .doc = "Patterns of tools, prompts and resources to leave out."),
	COUNT(UpstreamConfig, start_seconds, 1, 3600, 60,
	      .doc = "How long it may take to start, and to send a page of a list."),
	COUNT(UpstreamConfig, timeout_seconds, 1, DAY, 300,
	      .doc = "How long a request may go without a reply or progress."),
	COUNT(UpstreamConfig, refresh_seconds, 1, 30 * DAY, 300,
	      .doc = "The age at which a connected upstream's catalogue is fetched anew."),
	COUNT(UpstreamConfig, message_bytes, 1000, GIB, 16777216,
	      .doc = "The largest message that it may send."));
/* clang-format on */
