#include "server/login.h"

#include "base/error.h"
#include "base/log.h"
#include "config/schema/rows.h"
#include "server/page.h"

#define TITLE "Log in"
#define WAY_BACK "<a href=\"/\">Back to the dashboard</a>"

/*
 * With no action, the form keeps the address's fragment, and the redirect hands that on. Anywhere
 * but at LOGIN_PATH it stands in for the dashboard, so there is nothing to go back to.
 */
enum MHD_Result login_ask(const Arrival *arrival, guint status, const char *problem)
{
	return page_send(arrival, status, TITLE,
			 "<p role=\"alert\">%s</p>\n"
			 "<p>For a link that logs you in, run this where the gateway runs:</p>\n"
			 "<pre>geselle token login</pre>\n"
			 "<form method=\"post\">\n"
			 "<label for=\"token\">Or enter a token for the dashboard</label>\n"
			 "<input id=\"token\" name=\"token\" type=\"password\" required autofocus "
			 "autocomplete=\"current-password\">\n"
			 "<button>Log in</button>\n</form>\n<nav%s>" WAY_BACK "</nav>",
			 problem ? problem : "",
			 g_str_equal(arrival->exchange.path, LOGIN_PATH) ? "" : " hidden");
}

/* Returns 0 if `key`, which may be NULL, can log in. Else a status, and sets `error`. */
static guint judge(const Arrival *arrival, const Key *key, GError **error)
{
	if (!key)
		return access_count_failure(arrival, MHD_HTTP_UNAUTHORIZED,
					    "that link or token is wrong, or no longer good",
					    error);
	if (!key_is_good(key, KEY_BEARER, NULL) && !key_is_good(key, KEY_LINK, NULL)) {
		error_set(error, ERR_DENIED,
			  "that link or token has expired or been used; ask for a new one");
		return MHD_HTTP_UNAUTHORIZED;
	}
	if (!strv_has((Strings)key->token.scopes, SCOPE_DASHBOARD)) {
		error_set(error, ERR_DENIED,
			  "that token is not for the dashboard; make one with --dashboard");
		return MHD_HTTP_FORBIDDEN;
	}
	return 0;
}

/* A log-in ends with its token at the latest. */
static int seconds_of_log_in(const Key *key)
{
	gint64 most = key_lifetime(KEY_COOKIE);

	return (int)(key->token.expires ? CLAMP(key->token.expires - time(NULL), 1, most) : most);
}

static enum MHD_Result offer(const Arrival *arrival, const Key *key, const char *link)
{
	int days = (seconds_of_log_in(key) + DAY - 1) / DAY;

	return page_send(arrival, MHD_HTTP_OK, TITLE,
			 "<p>This link logs one browser in to the dashboard, for %d day%s.</p>\n"
			 "<form method=\"post\" action=\"" LOGIN_PATH "\">\n"
			 "<input name=\"token\" type=\"hidden\" value=\"%s\">\n"
			 "<button autofocus>Log in</button>\n</form>\n<nav>" WAY_BACK "</nav>",
			 days, text_plural(days), link);
}

enum MHD_Result login_show(Arrival *arrival)
{
	const char *link = exchange_query(&arrival->exchange, LOGIN_LINK);
	g_autoptr(Key) key = link ? keyring_find(arrival->entrance->keyring, link) : NULL;
	g_autoptr(GError) error = NULL;
	guint refusal;

	if (!link)
		return login_ask(arrival, MHD_HTTP_OK, NULL);
	refusal = judge(arrival, key, &error);
	return key && !refusal ? offer(arrival, key, link)
			       : login_ask(arrival, refusal, error->message);
}

/* Lax, so that links from elsewhere work; no GET changes anything. */
static char *spell_cookie(const Arrival *arrival, const char *value, int seconds)
{
	g_autofree char *name = access_cookie_name(arrival);

	return g_strdup_printf("%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Lax%s", name, value,
			       seconds, access_is_https(arrival) ? "; Secure" : "");
}

static enum MHD_Result let_in(const Arrival *arrival, const Key *key)
{
	g_autofree char *bound = access_cookie_bound(arrival), *cookie = NULL;
	g_auto(NewKey) issued = { KEY_COOKIE, bound };
	g_autoptr(GError) error = NULL;

	if (!keyring_trade(arrival->entrance->keyring, key, &issued, 1, &error))
		return login_ask(arrival, MHD_HTTP_UNAUTHORIZED, error->message);
	log_line("'%s' logged in from %s", key->token.name, arrival->entrance->peer.network);
	cookie = spell_cookie(arrival, issued.secret, seconds_of_log_in(key));
	return page_redirect(arrival, "/", cookie);
}

enum MHD_Result login_submit(Arrival *arrival)
{
	g_autoptr(GHashTable) form = exchange_form(&arrival->exchange);
	char *secret = g_hash_table_lookup(form, "token");
	g_autoptr(Key) key =
		secret ? keyring_find(arrival->entrance->keyring, g_strstrip(secret)) : NULL;
	g_autoptr(GError) error = NULL;
	guint refusal;

	if (!secret)
		return exchange_refuse(&arrival->exchange, MHD_HTTP_NOT_FOUND,
				       "this is where the log-in form goes; MCP is at /mcp");
	refusal = judge(arrival, key, &error);
	return key && !refusal ? let_in(arrival, key) : login_ask(arrival, refusal, error->message);
}

enum MHD_Result login_end(Arrival *arrival)
{
	g_autofree char *cookie = spell_cookie(arrival, "", 0);
	g_autoptr(GError) error = NULL;

	if (arrival->key && arrival->key->kind == KEY_COOKIE &&
	    !keyring_drop(arrival->entrance->keyring, arrival->key, &error))
		return exchange_refuse(&arrival->exchange, MHD_HTTP_INTERNAL_SERVER_ERROR,
				       error->message);
	return exchange_send(
		&arrival->exchange,
		&(Response){ MHD_HTTP_NO_CONTENT, .headers = STRINGS("Set-Cookie", cookie) });
}
