/* The settings go to standard output, ready to paste; where they belong goes to standard error. */
#include <stdlib.h>

#include "base/error.h"
#include "cli/cli.h"
#include "toolbox/caller.h"

/* Where a client's limit has to be raised, it is to outlast the default job, and a call ends first.
 */
#define RAISED_LIMIT "3900"
#define RAISED_WAIT "3840"

/* $URL and $PROGRAM become JSON strings and $ARGS a list of them, which TOML and YAML read too. */
typedef struct {
	const char *name, *place;
	const char *http, *stdio; /* `stdio` is NULL when the client starts no programs */
	bool raised;
} Recipe;

#define JSON_ENTRY(key, members) "{\n  \"" key "\": {\n    \"geselle\": { " members " }\n  }\n}\n"
#define JSON_COMMAND "\"command\": $PROGRAM, \"args\": [$ARGS]"
#define CODEX_ENTRY(lines) "[mcp_servers.geselle]\n" lines "\ntool_timeout_sec = " RAISED_LIMIT "\n"
#define HERMES_ENTRY(lines)                                                                        \
	"mcp_servers:\n  geselle:\n    " lines "\n    timeout: " RAISED_LIMIT "\n"

static const Recipe recipes[] = {
	{ "opencode", "opencode.json, in the project or in ~/.config/opencode",
	  JSON_ENTRY("mcp", "\"type\": \"remote\", \"url\": $URL, \"oauth\": false"),
	  JSON_ENTRY("mcp", "\"type\": \"local\", \"command\": [$PROGRAM, $ARGS]") },
	{ "claude", ".mcp.json in the project",
	  JSON_ENTRY("mcpServers", "\"type\": \"http\", \"url\": $URL"),
	  JSON_ENTRY("mcpServers", JSON_COMMAND) },
	{ "codex", "~/.codex/config.toml", CODEX_ENTRY("url = $URL"),
	  CODEX_ENTRY("command = $PROGRAM\nargs = [$ARGS]"), .raised = true },
	{ "hermes", "~/.hermes/config.yaml", HERMES_ENTRY("url: $URL"),
	  HERMES_ENTRY("command: $PROGRAM\n    args: [$ARGS]"), .raised = true },
	{ "pi", "~/.pi/agent/mcp.json",
	  JSON_ENTRY("mcpServers", "\"url\": $URL, \"exposure\": \"direct\""),
	  JSON_ENTRY("mcpServers", JSON_COMMAND ", \"exposure\": \"direct\"") },
	{ "open-webui",
	  "the admin's integrations page. Open WebUI must run as this user, in this machine's "
	  "own network",
	  "Type: MCP (Streamable HTTP)\nURL: $URL\nAuth: None\n" },
};

static const Recipe *find_recipe(const char *name, GError **error)
{
	const char *names[G_N_ELEMENTS(recipes) + 1] = { 0 };

	for (guint i = 0; i < G_N_ELEMENTS(recipes); i++) {
		if (g_ascii_strcasecmp(name, recipes[i].name) == 0)
			return &recipes[i];
		names[i] = recipes[i].name;
	}
	if (g_ascii_strcasecmp(name, "chatgpt") == 0)
		error_set(error, ERR_DENIED,
			  "ChatGPT needs a public HTTPS address, and this gateway serves only its "
			  "own user on loopback; use 'codex'");
	else
		error_set_unknown(error, "client", name, names);
	return NULL;
}

/* In one pass, so that no value is searched for placeholders. */
static void print_filled(const char *template, Strings url, Strings program, Strings args)
{
	g_autoptr(GString) out = g_string_new(NULL);
	const char *mark;

	while ((mark = strchr(template, '$'))) {
		Strings values = mark[1] == 'U' ? url : mark[1] == 'P' ? program : args;

		g_string_append_len(out, template, mark - template);
		strv_foreach(value, values)
			json_quote(g_string_append(out, value == values ? "" : ", "), *value, -1);
		template = mark + 1 + strspn(mark + 1, G_CSET_A_2_Z);
	}
	printf("%s%s", out->str, template);
}

static void print_http(const Recipe *recipe, const Config *config, const char *endpoint)
{
	bool everywhere = strv_matches(STRINGS("0.0.0.0:*", "[::]:*"), config->listen);
	g_autoptr(GString) url = g_string_new("http://");

	g_string_append_printf(url, "%s%s/mcp", everywhere ? "127.0.0.1" : "",
			       everywhere ? strrchr(config->listen, ':') : config->listen);
	if (endpoint)
		g_string_append_uri_escaped(g_string_append_c(url, '/'), endpoint, NULL, FALSE);
	if (recipe->raised)
		g_string_append(url, "?wait_seconds=" RAISED_WAIT);
	print_filled(recipe->http, STRINGS(url->str), NULL, NULL);
}

static void add_option(GStrvBuilder *args, const char *name, const char *value)
{
	if (value)
		g_strv_builder_add_many(args, name, value, NULL);
}

static void print_stdio(const Recipe *recipe, const char *config_path, const char *endpoint)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) args = NULL;

	g_strv_builder_add(builder, "stdio");
	add_option(builder, "--config", config_path);
	add_option(builder, "--endpoint", endpoint);
	add_option(builder, "--wait-seconds", recipe->raised ? RAISED_WAIT : NULL);
	args = g_strv_builder_end(builder);
	print_filled(recipe->stdio, NULL, STRINGS(program), (Strings)args);
}

static void print_advice(const Recipe *recipe, bool over_stdio)
{
	fflush(stdout);
	fprintf(stderr, "\nAdd this to %s.\n", recipe->place);
	if (over_stdio)
		fputs("The client starts the gateway, and grants the folder that it runs in.\n",
		      stderr);
	else
		fprintf(stderr, "Keep 'geselle serve --root PROJECT' running%s.\n",
			recipe->stdio ? ", or add --stdio for settings that need no server" : "");
}

int cli_connect(int argc, char **argv)
{
	g_autofree char *config_path = NULL, *endpoint = NULL;
	g_autoptr(GError) error = NULL;
	g_autoptr(Config) config = NULL;
	g_autoptr(Caller) caller = NULL;
	gboolean over_stdio = FALSE;
	const GOptionEntry entries[] = {
		{ "stdio", 0, 0, G_OPTION_ARG_NONE, &over_stdio,
		  "Let the client start 'geselle stdio', in place of HTTP" },
		{ "endpoint", 0, 0, G_OPTION_ARG_STRING, &endpoint,
		  "The set of tools to offer (default: default)", "NAME" },
		{ 0 },
	};
	const Recipe *recipe;

	if (!cli_parse(&argc, &argv, "CLIENT", entries, &config_path))
		return EXIT_USAGE;
	if (argc != 2)
		return cli_fail(
			EXIT_USAGE,
			"name one client: opencode, claude, codex, hermes, pi or open-webui");
	recipe = find_recipe(argv[1], &error);
	config = recipe ? config_load(config_path, &error) : NULL;
	if (config && endpoint)
		caller = caller_new(config, endpoint, &(Peer){ .proven = over_stdio }, &error);
	if (!config || (endpoint && !caller))
		return cli_fail(recipe && !config ? EXIT_FAILURE : EXIT_USAGE, "%s",
				error->message);
	if (over_stdio && !recipe->stdio)
		return cli_fail(EXIT_USAGE, "'%s' speaks only HTTP; leave out --stdio",
				recipe->name);
	if (over_stdio)
		print_stdio(recipe, config_path ? config->path : NULL, endpoint);
	else
		print_http(recipe, config, endpoint);
	print_advice(recipe, over_stdio);
	return EXIT_SUCCESS;
}
