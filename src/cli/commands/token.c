/* geselle token: changes the keyring itself, so no gateway has to run. A secret is shown once. */
#include <stdlib.h>

#include "auth/keyring.h"
#include "auth/oauth_request.h"
#include "base/error.h"
#include "cli/commands/commands.h"
#include "config/schema/rows.h"
#include "server/login.h"

#define USAGE "create NAME | list | revoke NAME | login | approve HOST ENDPOINT CODE"
#define MAX_DAYS 36500
#define SUFFIX_LENGTH 4

typedef struct {
	const Config *config;
	Keyring *keyring;
	char **words; /* after the action */
	char *user, *name;
	GStrv endpoints;
	gboolean dashboard, metrics;
	char *days;
	gint64 expires;
} Options;

static bool add_endpoint(const Config *config, const char *name, GStrv *scopes, GError **error)
{
	g_autoptr(Caller) caller = caller_new(config, name, &(Peer){ 0 }, error);

	if (caller)
		strv_add(scopes, name);
	return caller;
}

static bool gather_scopes(const Options *given, GStrv *scopes, GError **error)
{
	strv_foreach(list, given->endpoints) {
		g_auto(GStrv) names = g_strsplit(**list ? *list : ",", ",", -1);

		for (char **name = names; *name; name++) {
			if (!add_endpoint(given->config, g_strstrip(*name), scopes, error))
				return false;
		}
	}
	if (given->dashboard)
		strv_add(scopes, SCOPE_DASHBOARD);
	if (given->metrics)
		strv_add(scopes, SCOPE_METRICS);
	return *scopes || add_endpoint(given->config, "default", scopes, error);
}

static bool issue(const Options *given, const char *name, Strings scopes, NewKey *key,
		  GError **error)
{
	const Token token = { .name = (char *)name,
			      .user = given->user ? given->user : OWNER,
			      .scopes = (GStrv)scopes,
			      .expires = given->expires };
	g_autofree char *list = strv_join(scopes, ", ");

	if (!keyring_create(given->keyring, &token, key, error))
		return false;
	fprintf(stderr, "Token '%s' lets %s use: %s.\n", token.name, token.user, list);
	return true;
}

static bool create(const Options *given, GError **error)
{
	g_auto(NewKey) key = { KEY_BEARER };
	g_auto(GStrv) scopes = NULL;

	if (!gather_scopes(given, &scopes, error) ||
	    !issue(given, given->words[0], (Strings)scopes, &key, error))
		return false;
	fputs("It is shown only now. A client sends it as 'Authorization: Bearer TOKEN'.\n",
	      stderr);
	puts(key.secret);
	return true;
}

static char *choose_name(const Options *given, const char *stem)
{
	g_autofree char *suffix = text_random(SUFFIX_LENGTH);

	return given->name ? g_strdup(given->name) : g_strdup_printf("%.50s-%s", stem, suffix);
}

/* A listener on every address is certain to be reached only from this machine. */
static void print_link(const ListenerConfig *listener, const char *secret)
{
	g_autofree char *url = listener_url(listener);
	g_autoptr(GString) link = g_string_new(url);

	g_string_replace(link, "//0.0.0.0:", "//127.0.0.1:", 1);
	g_string_replace(link, "//[::]:", "//[::1]:", 1);
	printf("%s" LOGIN_PATH "?" LOGIN_LINK "=%s\n", link->str, secret);
}

static bool login(const Options *given, GError **error)
{
	const GPtrArray *listeners = given->config->listeners,
			*endpoints = given->config->endpoints;
	g_autofree char *name = choose_name(given, "login");
	g_auto(NewKey) key = { KEY_LINK };
	g_auto(GStrv) scopes = NULL;

	/* The endpoints are those that jobs can be started at. */
	for (guint i = 0; !given->endpoints && !given->user && i < endpoints->len; i++)
		add_endpoint(given->config, ((EndpointConfig *)endpoints->pdata[i])->name, &scopes,
			     NULL);
	strv_add(&scopes, SCOPE_DASHBOARD);
	if (!gather_scopes(given, &scopes, error) ||
	    !issue(given, name, (Strings)scopes, &key, error))
		return false;
	fputs("Open a link within ten minutes, with 'geselle serve' running. It works once.\n",
	      stderr);
	print_link(&(ListenerConfig){ .address = given->config->listen }, key.secret);
	for (guint i = 0; i < listeners->len; i++) {
		if (!((ListenerConfig *)listeners->pdata[i])->endpoint)
			print_link(listeners->pdata[i], key.secret);
	}
	return true;
}

static bool approve(const Options *given, GError **error)
{
	const char *host = given->words[0], *endpoint = given->words[1];
	g_auto(NewKey) key = { KEY_APPROVAL, .secret = oauth_request_read_phrase(
						     host, endpoint, given->words[2], error) };
	g_autofree char *name = choose_name(given, host);
	g_auto(GStrv) scopes = NULL;

	if (!key.secret || !add_endpoint(given->config, endpoint, &scopes, error) ||
	    !issue(given, name, (Strings)scopes, &key, error))
		return false;
	printf("Approved for %s. Continue in the browser, within ten minutes.\n", host);
	return true;
}

static bool revoke_token(const Options *given, GError **error)
{
	if (!keyring_revoke(given->keyring, given->words[0], error))
		return false;
	printf("%s is revoked\n", given->words[0]);
	return true;
}

static void print_day(gint64 time)
{
	g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(time);
	g_autofree char *day = time && date ? g_date_time_format(date, "%F") : NULL;

	printf("%-12s", day ? day : "never");
}

static bool list(const Options *given, GError **error)
{
	g_autoptr(GPtrArray) tokens = keyring_list(given->keyring, error);
	int name_width = strlen("NAME"), user_width = strlen("USER");

	if (!tokens)
		return false;
	if (!tokens->len)
		return fputs("There are no tokens; 'geselle token create NAME' makes one.\n",
			     stderr) >= 0;
	for (guint i = 0; i < tokens->len; i++) {
		const Token *token = tokens->pdata[i];

		name_width = MAX(name_width, (int)strlen(token->name));
		user_width = MAX(user_width, (int)strlen(token->user));
	}
	printf("%-*s  %-*s  CREATED     LAST USED   EXPIRES     FOR\n", name_width, "NAME",
	       user_width, "USER");
	for (guint i = 0; i < tokens->len; i++) {
		const Token *token = tokens->pdata[i];
		g_autofree char *scopes = strv_join((Strings)token->scopes, ", ");

		printf("%-*s  %-*s  ", name_width, token->name, user_width, token->user);
		print_day(token->created);
		print_day(token->used);
		print_day(token->expires);
		puts(scopes);
	}
	return true;
}

typedef struct {
	const char *name;
	int words;
	bool (*run)(const Options *given, GError **error);
	const char *options; /* that it takes */
} Action;

static const Action actions[] = {
	{ "create", 1, create, "--user --days --endpoint --dashboard --metrics" },
	{ "login", 0, login, "--user --days --endpoint --name" },
	{ "approve", 3, approve, "--user --days --name" },
	{ "revoke", 1, revoke_token, "" },
	{ "list", 0, list, "" },
};

/* An option that was meant to narrow a token must not be passed over. */
static const char *find_stray_option(const Action *action, const Options *given)
{
	const struct {
		const char *name;
		bool given;
	} options[] = {
		{ "--user", given->user },	     { "--days", given->days },
		{ "--endpoint", given->endpoints },  { "--name", given->name },
		{ "--dashboard", given->dashboard }, { "--metrics", given->metrics },
	};

	for (guint i = 0; i < G_N_ELEMENTS(options); i++) {
		if (options[i].given && !strstr(action->options, options[i].name))
			return options[i].name;
	}
	return NULL;
}

static int run(const Action *action, Options *given, const char *config_path)
{
	const char *stray = find_stray_option(action, given);
	g_autoptr(Keyring) keyring = NULL;
	g_autoptr(Config) config = NULL;
	g_autoptr(GError) error = NULL;
	gint64 days = 0;

	if (stray)
		return cli_fail(EXIT_USAGE, "'%s' takes no %s; leave it out", action->name, stray);
	if (given->days && !g_ascii_string_to_signed(given->days, 10, 1, MAX_DAYS, &days, NULL))
		return cli_fail(EXIT_USAGE, "--days must be a whole number from 1 to %d", MAX_DAYS);
	given->expires = days ? time(NULL) + days * DAY : 0;
	given->config = config = config_load(config_path, &error);
	given->keyring = keyring = config ? keyring_open(config->state_dir, &error) : NULL;
	if (keyring && action->run(given, &error))
		return EXIT_SUCCESS;
	return cli_fail(EXIT_FAILURE, "%s", error->message);
}

static void options_clear(Options *given)
{
	g_free(given->user);
	g_free(given->name);
	g_free(given->days);
	g_strfreev(given->endpoints);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

int cli_token(int argc, char **argv)
{
	g_autofree char *config_path = NULL;
	g_auto(Options) given = { 0 };
	const GOptionEntry entries[] = {
		{ "endpoint", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.endpoints,
		  "An endpoint that it opens; may be repeated (default: default)", "NAME" },
		{ "dashboard", 0, 0, G_OPTION_ARG_NONE, &given.dashboard,
		  "It opens the dashboard, where the owner's can do all that this terminal can" },
		{ "metrics", 0, 0, G_OPTION_ARG_NONE, &given.metrics, "It opens /metrics" },
		{ "user", 0, 0, G_OPTION_ARG_STRING, &given.user,
		  "Whose it is (default: " OWNER ")", "NAME" },
		{ "days", 0, 0, G_OPTION_ARG_STRING, &given.days, "It expires after so many days",
		  "N" },
		{ "name", 0, 0, G_OPTION_ARG_STRING, &given.name,
		  "What to call a log-in or an approved client", "NAME" },
		{ 0 },
	};

	if (!cli_parse(&argc, &argv, USAGE, entries, &config_path))
		return EXIT_USAGE;
	given.words = argv + MIN(argc, 2);
	for (guint i = 0; argc > 1 && i < G_N_ELEMENTS(actions); i++) {
		if (g_str_equal(argv[1], actions[i].name) && argc == 2 + actions[i].words)
			return run(&actions[i], &given, config_path);
	}
	return cli_fail(EXIT_USAGE, "usage: geselle token " USAGE);
}
