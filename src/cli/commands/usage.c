#include <stdlib.h>

#include "cli/client/gateway_link.h"
#include "cli/client/screen.h"
#include "cli/commands/commands.h"
#include "toolbox/params.h"
#include "tools/catalog.h"

#define USAGE                                                                                      \
	"[tools|calls|errors|storage]\n\n"                                                         \
	"By default, shows each tool's calls, errors and times, and the ledger of tokens."

/* Each option is the tool's parameter of the same name, and the tool checks it. */
static json_object *collect(const GOptionEntry *entries)
{
	json_object *args = json_object_new_object();

	for (; entries->long_name; entries++) {
		g_autofree char *value = g_steal_pointer((char **)entries->arg_data);

		json_set_string(args, entries->long_name, value);
	}
	return args;
}

#define OPTION(name, doc, value) { name, 0, 0, G_OPTION_ARG_STRING, &(char *){ NULL }, doc, value }

int cli_usage(int argc, char **argv)
{
	const GOptionEntry entries[] = {
		OPTION("days", "How far back (default: 30)", "N"),
		OPTION("user", "Only this user's", "NAME"),
		OPTION("tool", "Only this tool's, or this source's errors", "NAME"),
		OPTION("session", "Only this session's calls", "ID"),
		OPTION("job", "Only this job's", "ID"),
		OPTION("limit", "The most calls or errors (default: 50)", "N"),
		{ 0 },
	};
	g_autofree char *config_path = NULL, *text = NULL;
	bool parsed = cli_parse(&argc, &argv, USAGE, entries, &config_path);
	g_autoptr(json_object) args = collect(entries);
	g_autoptr(GError) error = NULL;
	g_autoptr(GatewayLink) link = NULL;

	if (!parsed)
		return EXIT_USAGE;
	if (argc > 2)
		return cli_fail(EXIT_USAGE, "unexpected '%s'; see 'geselle usage --help'", argv[2]);
	json_set_string(args, "show", argc > 1 ? argv[1] : NULL);
	if (!params_accept(usage_module.tools, FOR_TERMINAL, args, &error))
		return cli_fail(EXIT_USAGE, "%s; see 'geselle usage --help'", error->message);
	link = gateway_link_open(config_path, &error);
	text = link ? gateway_link_call(link, "usage", args, NULL, &error) : NULL;
	if (!text)
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	screen_print(text);
	return EXIT_SUCCESS;
}
