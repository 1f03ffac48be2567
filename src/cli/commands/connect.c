/* The settings go to standard output, ready to paste; what to do with them, to standard error. */
#include <stdlib.h>

#include "base/error.h"
#include "base/textfile.h"
#include "cli/commands/commands.h"
#include "setup/client_token.h"
#include "setup/clients.h"
#include "setup/host.h"
#include "setup/remote_access.h"
#include "setup/skill.h"
#include "tools/settings.h"

#define CLIENTS "opencode | claude | codex | hermes | pi | openwebui"
#define ENTRY_NAME "geselle"

typedef struct {
	/* From the command line: */
	gboolean write, stdio, http;
	char *config_path, *file, *remote, *listen, *certificate, *key;
	GStrv endpoints;

	const ClientFormat *format;
	Config *config;
	RemoteOptions options;
	RemoteAccess route; /* its `url` is NULL over stdio */
	bool needs_token;
	ClientToken token;
} Connect;

static void connect_clear(Connect *self)
{
	char *texts[] = { self->config_path, self->file,	self->remote,
			  self->listen,	     self->certificate, self->key };

	for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	g_strfreev(self->endpoints);
	g_clear_pointer(&self->config, config_unref);
	remote_access_clear(&self->route);
	client_token_clear(&self->token);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Connect, connect_clear)

static const char *find_contradiction(const Connect *self)
{
	if (self->stdio && (self->http || self->remote))
		return "--stdio goes with neither --http nor --remote";
	if (!self->remote && (self->listen || self->certificate || self->key))
		return "--listen, --certificate and --key go with --remote";
	if (self->format->section)
		return NULL;
	if (self->stdio)
		return "Open WebUI speaks only HTTP; leave out --stdio";
	if (self->file || (self->write && !self->remote))
		return "Open WebUI keeps its settings in no file; leave out --write and --file, "
		       "and "
		       "enter what is printed";
	return NULL;
}

/* A coding client has file tools of its own. */
static bool choose_endpoints(Connect *self, GError **error)
{
	g_auto(GStrv) given = g_steal_pointer(&self->endpoints);
	Strings usual = self->remote ? STRINGS("operator", "web", "knowledge", "delegate")
			: self->format->section ? STRINGS("delegate")
						: STRINGS("default");

	strv_foreach(name, given ? (Strings)given : usual) {
		g_autoptr(Caller) caller =
			caller_new(self->config, *name, &(Peer){ .proven = !self->http }, error);

		if (!caller)
			return false;
		strv_add(&self->endpoints, *name);
	}
	return true;
}

static bool plan_local_url(Connect *self, GError **error)
{
	const char *listen = self->config->listen, *port = strrchr(listen, ':');
	bool everywhere = strv_matches(STRINGS("0.0.0.0:*", "[::]:*"), listen);

	if (!port || g_ascii_strtoull(port + 1, NULL, 10) == 0)
		return error_set(error, ERR_INVALID,
				 "'listen' is \"%s\", which names no fixed port; run 'geselle "
				 "config set listen 127.0.0.1:3000'",
				 listen);
	self->route.url = everywhere ? g_strconcat("http://127.0.0.1", port, NULL)
				     : g_strconcat("http://", listen, NULL);
	return true;
}

/* A project's file is shared and committed, so a token goes to the user's. */
static bool choose_file(Connect *self, GError **error)
{
	g_autofree char *here = realpath(".", NULL), *home = realpath(g_get_home_dir(), NULL);
	bool no_project = !here || strv_has(STRINGS("/", home), here);

	if (self->file || !self->format->section)
		return true;
	self->file = client_format_locate(self->format, self->needs_token);
	return !(self->write && no_project && self->format->project_files && !self->needs_token) ||
	       error_set(error, ERR_INVALID,
			 "this folder is no project; run the command in one, or name the client's "
			 "file for all projects with --file");
}

/* Everything that can be refused before anything is changed. */
static bool plan(Connect *self, GError **error)
{
	self->http |= self->remote || !self->format->section;
	self->needs_token = self->remote || (self->http && !self->config->access.trust_same_user);
	self->options = (RemoteOptions){ self->remote, self->listen, self->certificate, self->key,
					 .containers = !self->format->section };
	return choose_endpoints(self, error) && choose_file(self, error) &&
	       (self->remote ? remote_access_plan(&self->options, &self->route, error)
			     : !self->http || plan_local_url(self, error));
}

/* The entry of a plain `connect` keeps its name beside others, so that no tool is listed twice. */
static char *name_entry(const Connect *self, const char *endpoint)
{
	if (!self->remote && (!self->endpoints[1] || g_str_equal(endpoint, "delegate")))
		return g_strdup(ENTRY_NAME);
	return g_strcanon(g_strconcat(ENTRY_NAME "-", endpoint, NULL),
			  G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
}

/* `before`, the text of the client's file, with every endpoint connected. */
static char *compose(const Connect *self, const char *before, GError **error)
{
	const char *body = textfile_skip_mark(before);
	g_autoptr(GStrvBuilder) builder = host_command(self->config, "stdio");
	g_auto(GStrv) command = g_strv_builder_end(builder), env = host_variables();
	g_autoptr(GString) text = g_string_new(body);

	strv_foreach(endpoint, self->endpoints) {
		g_autofree char *name = name_entry(self, *endpoint);
		const Connection connection = { name,
						*endpoint,
						self->route.url,
						self->token.secret,
						(Strings)command,
						(Strings)env };

		if (!client_format_apply(self->format, &connection, text, error)) {
			g_prefix_error(error, "%s is left as it is: ", self->file);
			return NULL;
		}
	}
	return g_string_free(g_string_prepend_len(g_steal_pointer(&text), before, body - before),
			     FALSE);
}

static bool save(const Connect *self, const char *before, const char *after, GError **error)
{
	g_autofree char *shown = path_abbreviate(self->file), *backup = NULL;

	if (g_str_equal(before, after))
		printf("%s is up to date.\n", shown);
	else if (!host_write(self->file, after, self->needs_token, &backup, error))
		return false;
	else if (backup)
		printf("Changed %s; the old one is %s beside it.\n", shown,
		       strrchr(backup, '/') ? strrchr(backup, '/') + 1 : backup);
	else
		printf("Wrote %s.\n", shown);
	return true;
}

static bool print(const char *settings, GError **error)
{
	return (fputs(settings, stdout) >= 0 && fflush(stdout) == 0) ||
	       error_set_errno(error, "cannot print the settings");
}

static bool carry_out(Connect *self, GError **error)
{
	bool to_file = self->write && self->file;
	g_autofree char *before = to_file ? host_read(self->file, error) : g_strdup("");
	/* A first pass, so that a file that cannot be changed costs no listener and no token. */
	g_autofree char *after = before ? compose(self, before, error) : NULL;

	if (!after || (self->remote &&
		       !remote_access_open(self->config, &self->options, &self->route, error)))
		return false;
	if (self->needs_token) {
		if (!client_token_get(self->config, self->format->name, (Strings)self->endpoints,
				      before, &self->token, error))
			return false;
		text_take(&after, compose(self, before, error));
	}
	if (after && (to_file ? save(self, before, after, error) : print(after, error)))
		return true;
	client_token_withdraw(self->config, &self->token);
	return false;
}

static bool offers_delegation(const Connect *self)
{
	strv_foreach(name, self->endpoints) {
		const EndpointConfig *endpoint = record_find(self->config->endpoints, *name);

		strv_foreach(pattern, endpoint->tools) {
			if (g_str_equal(*pattern, "@delegation") ||
			    g_pattern_match_simple(*pattern, "delegate_to_slave"))
				return true;
		}
	}
	return false;
}

/* The client works without it, so a failure is only reported. */
static void install_skill(const Connect *self)
{
	g_autofree char *folder = self->write ? client_format_locate_skills(self->format) : NULL;
	g_autofree char *path = folder ? skill_locate(folder) : NULL;
	g_autofree char *shown = path ? path_abbreviate(path) : NULL;
	g_autoptr(GError) error = NULL;
	SkillOutcome outcome;

	if (!path || !offers_delegation(self))
		return;
	if (!skill_install(path, &outcome, &error))
		fprintf(stderr, "The skill is not installed: %s\n", error->message);
	else if (outcome == SKILL_WRITTEN)
		printf("Wrote %s, which tells the model when to delegate.\n", shown);
	else if (outcome == SKILL_FOREIGN)
		fprintf(stderr, "%s is your own, and is left as it is.\n", shown);
}

static void explain_place(const Connect *self)
{
	g_autofree char *shown = self->file ? path_abbreviate(self->file) : NULL;

	if (!shown)
		fputs("\nEnter this in Open WebUI's admin settings, under Integrations.\n", stderr);
	else if (!self->write)
		fprintf(stderr, "\nAdd this to %s%s.\n", shown,
			self->remote ? " where the client runs" : ", or let --write do it");
	if (!shown && !self->remote)
		fputs("It must run as this user, in this machine's own network. From Docker, use "
		      "--remote host.docker.internal.\n",
		      stderr);
}

static void explain_listener(const Connect *self)
{
	const RemoteAccess *route = &self->route;

	fprintf(stderr, "The gateway listens on %s for %s.\n", route->listen, route->url);
	if (route->absent)
		fputs("This machine has no such address now. Behind a router, give its own with "
		      "--listen.\n",
		      stderr);
	if (route->exposed)
		fputs("That is plain HTTP: whoever can read that network's traffic can take the "
		      "token. --certificate and --key add TLS.\n",
		      stderr);
	else if (!self->key && g_str_has_prefix(route->url, "https:"))
		fputs("Have your TLS proxy forward there, with the Host header as it came.\n",
		      stderr);
	if (g_str_equal(route->host, "host.docker.internal"))
		fputs("On Linux, start the container with "
		      "--add-host=host.docker.internal:host-gateway.\n",
		      stderr);
}

static void explain(const Connect *self)
{
	fflush(stdout);
	explain_place(self);
	if (self->remote)
		explain_listener(self);
	if (self->token.fresh)
		fprintf(stderr,
			"The token is new, and is shown nowhere else; 'geselle token revoke %s' "
			"ends it.\n",
			self->token.name);
	if (self->http)
		fprintf(stderr, "Keep 'geselle serve%s' running; 'geselle service install' does.\n",
			strv_is_empty((Strings)self->config->roots) ? " --root PROJECT" : "");
	else
		fputs("The client starts the gateway, and grants it the project that it runs in.\n",
		      stderr);
}

int cli_connect(int argc, char **argv)
{
	g_auto(Connect) self = { 0 };
	g_autoptr(GError) error = NULL;
	const GOptionEntry entries[] = {
		{ "write", 0, 0, G_OPTION_ARG_NONE, &self.write,
		  "Add the settings to the client's file, and keep a backup" },
		{ "file", 0, 0, G_OPTION_ARG_FILENAME, &self.file,
		  "The client's file, if not the usual one", "FILE" },
		{ "endpoint", 0, 0, G_OPTION_ARG_STRING_ARRAY, &self.endpoints,
		  "The set of tools to offer (default: delegate); may be repeated", "NAME" },
		{ "stdio", 0, 0, G_OPTION_ARG_NONE, &self.stdio,
		  "Let the client start 'geselle stdio' (the default)" },
		{ "http", 0, 0, G_OPTION_ARG_NONE, &self.http,
		  "Connect to 'geselle serve' on this machine" },
		{ "remote", 0, 0, G_OPTION_ARG_STRING, &self.remote,
		  "Set up a listener and a token for a client that reaches this machine at ADDRESS",
		  "ADDRESS" },
		{ "listen", 0, 0, G_OPTION_ARG_STRING, &self.listen,
		  "Where that listener binds, if not at ADDRESS", "IP:PORT" },
		{ "certificate", 0, 0, G_OPTION_ARG_FILENAME, &self.certificate,
		  "That listener's TLS certificate", "FILE" },
		{ "key", 0, 0, G_OPTION_ARG_FILENAME, &self.key, "The certificate's private key",
		  "FILE" },
		{ 0 },
	};

	if (!cli_parse(&argc, &argv, CLIENTS, entries, &self.config_path))
		return EXIT_USAGE;
	if (argc != 2)
		return cli_fail(EXIT_USAGE, "name one client: " CLIENTS);
	self.format = client_format_find(argv[1], &error);
	if (!self.format)
		return cli_fail(EXIT_USAGE, "%s", error->message);
	if (find_contradiction(&self))
		return cli_fail(EXIT_USAGE, "%s", find_contradiction(&self));
	self.config = settings_load(self.config_path, &error);
	if (self.config && !plan(&self, &error))
		return cli_fail(EXIT_USAGE, "%s", error->message);
	if (!self.config || !carry_out(&self, &error))
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	install_skill(&self);
	explain(&self);
	return EXIT_SUCCESS;
}
