/* geselle login: gets an upstream's tokens by OAuth, or gives them up. */
#include <glib/gstdio.h>
#include <stdlib.h>

#include "auth/callback.h"
#include "auth/consent.h"
#include "base/error.h"
#include "base/fd.h"
#include "cli/client/gateway_link.h"
#include "cli/client/screen.h"
#include "cli/commands/commands.h"
#include "upstream/oauth/tokens.h"
#include "web/url.h"

#define USAGE "UPSTREAM"
#define WAIT_MINUTES 10

static const UpstreamConfig *find_upstream(const Config *config, const char *name, GError **error)
{
	const UpstreamConfig *settings = record_find(config->upstreams, name);
	g_auto(GStrv) names = record_names(config->upstreams);

	if (!config->upstreams->len)
		error_set(error, ERR_NOT_FOUND,
			  "there is no upstream '%s'; add it with: geselle config set "
			  "upstreams.%s.url https://...",
			  name, name);
	else if (!settings)
		error_set_unknown(error, "upstream", name, (Strings)names);
	else if (!settings->url)
		error_set(error, ERR_INVALID,
			  "upstream '%s' is a command, which has no log-in; give it a key in 'env'",
			  name);
	else if (upstream_sets_authorization(settings))
		error_set(error, ERR_CONFLICT,
			  "upstream '%s' has 'Authorization' among its headers; remove that first",
			  name);
	else if (config->local_only && !url_is_loopback(settings->url))
		error_set(error, ERR_DENIED,
			  "upstream '%s' is on another machine, which 'local_only' forbids", name);
	else
		return settings;
	return NULL;
}

/* Without a display, xdg-open would start a text browser on top of our prompt. */
static void open_browser(const char *address)
{
	const char *chosen = g_getenv("BROWSER");
	const char *words[] = { text_is_blank(chosen) ? "xdg-open" : chosen, address, NULL };

	if (text_is_blank(chosen) && !g_getenv("DISPLAY") && !g_getenv("WAYLAND_DISPLAY"))
		return;
	g_spawn_async(NULL, (char **)words, NULL,
		      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
		      NULL, NULL, NULL, NULL);
}

static void invite(const Consent *consent, const char *name, bool browser)
{
	printf("To log in to '%s', open this address:\n\n%s\n\n"
	       "A browser on another machine ends at a page that does not load. Paste that page's "
	       "address here.\n",
	       name, consent->address);
	fflush(stdout);
	if (browser)
		open_browser(consent->address);
}

static bool store(const char *path, const Login *login, GError **error)
{
	auto_fd int turn = logins_lock(path, error);

	return turn >= 0 && logins_write(path, login, error);
}

static bool log_in(const Config *config, const char *name, bool browser, GError **error)
{
	const UpstreamConfig *settings = find_upstream(config, name, error);
	g_autoptr(Callback) callback = settings ? callback_open(settings->oauth.port, error) : NULL;
	g_autofree char *path = logins_locate(config->path, name);
	g_auto(Consent) consent = { 0 };
	g_auto(Login) earlier = { 0 };
	GHashTable *answer = NULL;

	if (!callback)
		return false;
	logins_read(path, &earlier, NULL);
	if (consent_begin(&consent, config, settings, &earlier, callback_address(callback),
			  error)) {
		invite(&consent, name, browser);
		answer = callback_await(callback, consent.state, WAIT_MINUTES, error);
	}
	if (!answer || !consent_finish(&consent, answer, error) ||
	    !store(path, &consent.login, error)) {
		g_prefix_error(error, "upstream '%s': ", name);
		return false;
	}
	printf("Logged in to '%s'.%s\n", name,
	       consent.login.refresh_token || !consent.login.renew_at
		       ? ""
		       : " The server gave no refresh token, so the log-in will not last.");
	return true;
}

/* Has the gateway connect now, so that clients hear of the tools and a fault shows at once. */
static void show_state(const Config *config, const char *name)
{
	g_autoptr(GatewayLink) link = gateway_link_open(config->path, NULL);
	g_autoptr(json_object) lines = NULL;

	if (link)
		g_free(gateway_link_call(link, "reload_modules", NULL,
					 &(LinkWatch){ .facts = &lines }, NULL));
	screen_print(json_get_string(lines, name) ?: "");
}

/* The upstream may have left the configuration already. */
static bool log_out(const Config *config, const char *name, GError **error)
{
	g_autofree char *path = logins_locate(config->path, name);
	g_autoptr(GError) problem = NULL;
	g_auto(Login) login = { 0 };
	auto_fd int turn = -1;
	bool revoked;

	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return error_set(error, ERR_NOT_FOUND, "there is no log-in to '%s'", name);
	turn = logins_lock(path, error);
	if (turn < 0)
		return false;
	revoked = logins_read(path, &login, NULL) && login.revocation_endpoint &&
		  tokens_revoke(config, &login, &problem);
	if (g_unlink(path) < 0)
		return error_set_errno(error, "cannot remove '%s'", path);
	if (problem)
		cli_fail(EXIT_SUCCESS, "%s", problem->message);
	printf("Logged out of '%s'. %s\n", name,
	       revoked ? "Its tokens are revoked."
		       : "Its tokens are deleted here; withdraw the access at the service too.");
	return true;
}

int cli_login(int argc, char **argv)
{
	gboolean no_browser = FALSE, removing = FALSE;
	const GOptionEntry entries[] = {
		{ "no-browser", 0, 0, G_OPTION_ARG_NONE, &no_browser, "Only print the address" },
		{ "remove", 0, 0, G_OPTION_ARG_NONE, &removing, "Log out, and delete the tokens" },
		{ 0 },
	};
	g_autofree char *named = NULL;
	g_autoptr(Config) config = NULL;
	g_autoptr(GError) error = NULL;

	if (!cli_parse(&argc, &argv, USAGE, entries, &named))
		return EXIT_USAGE;
	if (argc != 2)
		return cli_fail(EXIT_USAGE, "usage: geselle login " USAGE
					    "; for the dashboard, run 'geselle token login'");
	config = upstream_check_name(argv[1], &error) ? config_load_central(named, &error) : NULL;
	if (!config || !(removing ? log_out(config, argv[1], &error)
				  : log_in(config, argv[1], !no_browser, &error))) {
		g_autofree char *masked = config ? mask_text(config->masker, error->message)
						 : g_strdup(error->message);

		return cli_fail(EXIT_FAILURE, "%s", masked);
	}
	if (!removing)
		show_state(config, argv[1]);
	return EXIT_SUCCESS;
}
