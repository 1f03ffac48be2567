#include "upstream/link/credentials.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/lock.h"
#include "upstream/oauth/request.h"
#include "upstream/oauth/tokens.h"
#include "json/raw.h"

#define MAX_HIDDEN 8
/* While the authorisation server is down, a token that is merely due is tried as it is. */
#define PAUSE_SECONDS 30

struct Credentials {
	Config *config;
	const UpstreamConfig *settings;
	bool of_session;
	char *path; /* of the log-in; NULL when there is none */

	GMutex lock; /* never held during a request */
	char *token;
	gint64 renew_at;
	GError *problem;   /* why the last refresh failed */
	GPtrArray *hidden; /* the latest tokens, as they are and as JSON may spell them */
};

static void hide(Credentials *credentials, const char *token)
{
	g_autoptr(GString) escaped = g_string_new(token);

	g_string_replace(escaped, "/", "\\/", 0);
	strv_foreach(form, STRINGS(token, escaped->str)) {
		if (mask_can_hide(*form) && !g_ptr_array_find_with_equal_func(
						    credentials->hidden, *form, g_str_equal, NULL))
			g_ptr_array_add(credentials->hidden, g_strdup(*form));
	}
	while (credentials->hidden->len > MAX_HIDDEN)
		g_ptr_array_remove_index(credentials->hidden, 0);
}

static void adopt(Credentials *credentials, const Login *login)
{
	LOCK(credentials);

	text_set(&credentials->token, login->access_token);
	credentials->renew_at = login->refresh_token ? login->renew_at : 0;
	g_clear_error(&credentials->problem);
	hide(credentials, login->access_token);
}

static bool read_login(const Credentials *credentials, Login *login, GError **error)
{
	return logins_read(credentials->path, login, error) &&
	       (g_str_equal(login->url, credentials->settings->url) ||
		error_set(error, ERR_NOT_FOUND, "its log-in is for another address"));
}

static bool find_login(Credentials *credentials, GError **error)
{
	g_auto(Login) login = { 0 };
	g_autoptr(GError) problem = NULL;

	credentials->path = logins_locate(credentials->config->path, credentials->settings->name);
	if (read_login(credentials, &login, &problem))
		adopt(credentials, &login);
	else
		g_clear_pointer(&credentials->path, g_free);
	return !problem || error_is(problem, ERR_NOT_FOUND) ||
	       error_set(error, ERR_DENIED, "%s", problem->message);
}

static void hide_headers(Credentials *credentials)
{
	raw_foreach(header, raw_of(credentials->settings->plain_headers)) {
		g_autofree char *value = raw_string(header.value);
		const char *space = strrchr(value, ' ');

		hide(credentials, space ? space + 1 : value);
	}
}

Credentials *credentials_new(const Config *config, const UpstreamConfig *settings, bool of_session,
			     GError **error)
{
	g_autoptr(Credentials) credentials = g_new(Credentials, 1);

	*credentials = (Credentials){ .config = config_ref(config),
				      .settings = settings,
				      .of_session = of_session,
				      .hidden = g_ptr_array_new_with_free_func(g_free) };
	g_mutex_init(&credentials->lock);
	if (of_session)
		hide_headers(credentials);
	else if (!upstream_sets_authorization(settings) && !find_login(credentials, error))
		return NULL;
	return g_steal_pointer(&credentials);
}

void credentials_free(Credentials *credentials)
{
	config_unref(credentials->config);
	g_free(credentials->path);
	g_free(credentials->token);
	g_clear_error(&credentials->problem);
	g_ptr_array_unref(credentials->hidden);
	g_mutex_clear(&credentials->lock);
	g_free(credentials);
}

/* ---- Renewing ---- */

/* The exchange cannot be cancelled: the server may spend the old token, and we would lose the new.
 */
static bool refresh(const Credentials *credentials, Login *login, GError **error)
{
	g_autoptr(GError) problem = NULL;

	if (!login->refresh_token)
		return error_set(error, ERR_FAILED, "it cannot be refreshed");
	if (tokens_refresh(credentials->config, login, &problem))
		return logins_write(credentials->path, login, error);
	if (error_is(problem, ERR_FAILED)) {
		g_clear_pointer(&login->refresh_token, g_free);
		logins_write(credentials->path, login, NULL);
	}
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

static bool is_due(gint64 renew_at)
{
	return renew_at && renew_at <= time(NULL);
}

/* Another thread or process may have been first, and then the file has a newer token. */
static bool renew(Credentials *credentials, const char *stale)
{
	g_auto(Login) login = { 0 };
	GError *error = NULL;
	auto_fd int turn = logins_lock(credentials->path, &error);
	bool renewed = turn >= 0 && read_login(credentials, &login, &error) &&
		       ((!g_str_equal(login.access_token, stale) && !is_due(login.renew_at)) ||
			refresh(credentials, &login, &error));

	if (renewed) {
		adopt(credentials, &login);
	} else {
		LOCK(credentials);

		g_clear_error(&credentials->problem);
		credentials->problem = error;
	}
	return renewed;
}

char *credentials_token(Credentials *credentials, bool may_refresh)
{
	g_autofree char *stale = NULL;

	{
		LOCK(credentials);

		if (may_refresh && is_due(credentials->renew_at)) {
			credentials->renew_at = time(NULL) + PAUSE_SECONDS;
			stale = g_strdup(credentials->token);
		}
	}
	if (stale)
		renew(credentials, stale);
	LOCK(credentials);
	return g_strdup(credentials->token);
}

/* ---- Refusals ---- */

static bool lacks_scope(const HttpResponse *response)
{
	g_autofree char *cause = oauth_read_challenge(response, "error");

	return response->status == 403 && g_strcmp0(cause, "insufficient_scope") == 0;
}

/* For the next log-in to ask for. */
static void note_scopes(const Credentials *credentials, const HttpResponse *response)
{
	g_autofree char *wanted = oauth_read_challenge(response, "scope");
	auto_fd int turn = wanted ? logins_lock(credentials->path, NULL) : -1;
	g_auto(Login) login = { 0 };

	if (turn < 0 || !read_login(credentials, &login, NULL))
		return;
	oauth_add_scopes(&login.scopes, wanted);
	logins_write(credentials->path, &login, NULL);
}

bool credentials_answer(Credentials *credentials, const char *shown, const HttpResponse *response)
{
	if (shown && response->status == 403 && lacks_scope(response))
		note_scopes(credentials, response);
	return shown && response->status == 401 && renew(credentials, shown);
}

static char *advise_login(Credentials *credentials, const HttpResponse *response)
{
	LOCK(credentials);
	const GError *problem = credentials->problem;
	g_autofree char *again = g_strdup_printf("the owner must log in again: geselle login %s",
						 credentials->settings->name);

	if (lacks_scope(response))
		return g_strconcat("that takes more rights than the log-in has, so ", again, NULL);
	if (response->status == 403)
		return g_strconcat("the account may not do that; for another, ", again, NULL);
	if (!problem)
		return g_strconcat("it refuses even a fresh token, so ", again, NULL);
	if (error_is(problem, ERR_UNAVAILABLE))
		return g_strdup_printf(
			"its log-in could not be refreshed (%s), so try later, or %s",
			problem->message, again);
	return g_strdup_printf("its log-in has ended (%s), so %s", problem->message, again);
}

char *credentials_advise(Credentials *credentials, const HttpResponse *response)
{
	const UpstreamConfig *settings = credentials->settings;
	g_autofree char *header = http_header(response, "WWW-Authenticate");
	g_autofree char *challenge = header ? g_strdup_printf(" (%s)", header) : g_strdup("");

	if (credentials->path)
		return advise_login(credentials, response);
	if (credentials->of_session)
		return g_strdup_printf("it wants authorisation%s, so add it with a valid 'token'",
				       challenge);
	if (upstream_sets_authorization(settings))
		return g_strdup_printf(
			"it wants authorisation%s, so check the token that its "
			"'headers' name, and replace it with 'geselle secret set NAME'",
			challenge);
	return g_strdup_printf(
		"it wants authorisation%s, so the owner must run 'geselle login %s', or store a "
		"token with 'geselle secret set NAME' and name that in its 'headers'",
		challenge, settings->name);
}

GString *credentials_hide(Credentials *credentials, const char *text, gsize length)
{
	LOCK(credentials);
	GString *masked = NULL;

	for (guint i = 0; i < credentials->hidden->len; i++) {
		const char *token = credentials->hidden->pdata[i];
		g_autofree char *mask = NULL;

		if (!memmem(text, length, token, strlen(token)))
			continue;
		mask = g_strconcat(MASK_PREFIX, credentials->settings->name, ".token]", NULL);
		if (!masked)
			masked = g_string_new_len(text, (gssize)length);
		g_string_replace(masked, token, mask, 0);
	}
	return masked;
}
