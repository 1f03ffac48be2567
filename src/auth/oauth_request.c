#include "auth/oauth_request.h"

#include "base/error.h"

#define MAX_ID_BYTES 2048
#define NAME_BYTES 60
#define DIGEST_LENGTH 20 /* hexadecimal digits of a code, before those of the check */
#define CHECK_LENGTH 4

static char *encode(const void *bytes, gsize length)
{
	char *text = g_base64_encode(bytes, length);

	text[strcspn(text, "=")] = '\0';
	return g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
}

static char *decode(const char *text)
{
	g_autofree char *padded = g_strconcat(text, &"==="[(strlen(text) + 3) % 4], NULL);
	gsize length;
	g_autofree guchar *bytes =
		g_base64_decode(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), &length);

	return g_strndup((char *)bytes, length);
}

char *oauth_request_digest(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[32];
	gsize length = sizeof(digest);

	g_checksum_update(checksum, (const guchar *)text, -1);
	g_checksum_get_digest(checksum, digest, &length);
	return encode(digest, length);
}

bool oauth_request_is_word(const char *text)
{
	return g_ascii_isalnum(*text) &&
	       !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")];
}

/* So narrow that a browser cannot read another host into it than we do. */
static GMatchInfo *match_redirect(const char *address)
{
	g_autoptr(GRegex) form = g_regex_new("^(?:https://(?<host>[a-z0-9][a-z0-9.-]*)|http://"
					     "(?:localhost|127\\.0\\.0\\.1|\\[::1]))"
					     "(?<port>:[0-9]{1,5})?(?:[/?][!\"$-\\[\\]-~]*)?\\z",
					     G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(form, address, 0, &match) ? g_steal_pointer(&match) : NULL;
}

/* NULL for an address that no code may be sent to. */
static char *host_of(const char *address)
{
	g_autoptr(GMatchInfo) match = match_redirect(address);
	g_autofree char *host = match ? g_match_info_fetch_named(match, "host") : NULL;

	return match ? g_ascii_strdown(text_is_blank(host) ? "localhost" : host, -1) : NULL;
}

/* A program on loopback takes whichever port is free at the time. */
static char *without_loopback_port(const char *address)
{
	g_autoptr(GMatchInfo) match = match_redirect(address);
	GString *rest = g_string_new(address);
	int start = -1, end = -1;

	if (match && g_str_has_prefix(address, "http:") &&
	    g_match_info_fetch_named_pos(match, "port", &start, &end) && start >= 0)
		g_string_erase(rest, start, end - start);
	return g_string_free(rest, FALSE);
}

char *oauth_request_client_id(const char *name, Strings redirects, GError **error)
{
	g_autofree char *shown = text_excerpt(name ? name : "", NAME_BYTES);
	g_autofree char *list = strv_join(redirects, "\n");
	g_autofree char *lines = g_strconcat(shown, "\n", list, NULL);
	g_autofree char *id = encode(lines, strlen(lines));
	bool fit = !strv_is_empty(redirects) && strlen(id) <= MAX_ID_BYTES;

	for (Strings redirect = redirects; fit && *redirect; redirect++) {
		g_autofree char *host = host_of(*redirect);

		fit = host;
	}
	if (fit)
		return g_steal_pointer(&id);
	error_set(
		error, ERR_INVALID,
		"'redirect_uris' must list addresses that are https, or http on loopback, with no "
		"fragment, in at most 1400 bytes");
	return NULL;
}

static bool is_registered(Strings redirects, const char *redirect)
{
	g_autofree char *wanted = without_loopback_port(redirect);

	strv_foreach(registered, redirects) {
		g_autofree char *known = without_loopback_port(*registered);

		if (g_str_equal(known, wanted))
			return true;
	}
	return false;
}

bool oauth_client_admit(OauthClient *oauth_client, const char *name, Strings redirects,
			const char *redirect, GError **error)
{
	if (!redirect || !is_registered(redirects, redirect))
		return error_set(
			error, ERR_INVALID,
			"'redirect_uri' is not one that the client registered; connect it anew");
	oauth_client->name = text_excerpt(name ? name : "", NAME_BYTES);
	oauth_client->redirect = g_strdup(redirect);
	oauth_client->host = host_of(redirect);
	return oauth_client->host ||
	       error_set(error, ERR_INVALID, "'redirect_uri' must be https, or http on loopback");
}

bool oauth_client_read(OauthClient *oauth_client, const char *client_id, const char *redirect,
		       GError **error)
{
	g_autofree char *text =
		client_id && strlen(client_id) <= MAX_ID_BYTES ? decode(client_id) : NULL;
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
	g_autofree char *again =
		*lines ? oauth_request_client_id(*lines, (Strings)lines + 1, NULL) : NULL;

	if (!again)
		return error_set(
			error, ERR_NOT_FOUND,
			"the client is not registered; leave its client id and secret empty, "
			"and it registers itself");
	if (!redirect && !lines[2])
		redirect = lines[1];
	return oauth_client_admit(oauth_client, *lines, (Strings)lines + 1, redirect, error);
}

void oauth_client_clear(OauthClient *oauth_client)
{
	g_free(oauth_client->name);
	g_free(oauth_client->redirect);
	g_free(oauth_client->host);
	g_free(oauth_client->publisher);
}

static char *spell_phrase(const char *host, const char *endpoint, const char *digest)
{
	g_autofree char *start =
		g_strdup_printf("%s %s %.*s", host, endpoint, DIGEST_LENGTH, digest);
	g_autofree char *check = g_compute_checksum_for_string(G_CHECKSUM_SHA256, start, -1);

	return g_strdup_printf("%s%.*s", start, CHECK_LENGTH, check);
}

char *oauth_request_phrase(const char *host, const char *endpoint, const char *request)
{
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, request, -1);

	return spell_phrase(host, endpoint, digest);
}

char *oauth_request_read_phrase(const char *host, const char *endpoint, const char *code,
				GError **error)
{
	g_autofree char *typed = g_strjoin(" ", host, endpoint, code, NULL);
	g_autofree char *right = spell_phrase(host, endpoint, code);

	if (g_str_equal(typed, right))
		return g_steal_pointer(&right);
	error_set(error, ERR_INVALID,
		  "the code does not fit '%s' and '%s'; copy the whole command from the page that "
		  "the client opened",
		  host, endpoint);
	return NULL;
}
