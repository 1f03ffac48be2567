#include <stdlib.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "server/server.h"
#include "setup/host.h"

/* The subcommand that started this gateway reads its standard output to the end. */
static void release_starter(void)
{
	dup2(STDERR_FILENO, STDOUT_FILENO);
}

int cli_serve(int argc, char **argv)
{
	g_autofree char *config_path = NULL;
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) given = NULL, roots = NULL;
	gboolean on_demand = FALSE;
	const GOptionEntry entries[] = {
		{ "root", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given,
		  "Grant this folder to the file tools and to jobs; may be repeated", "DIR" },
		{ "on-demand", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &on_demand },
		{ 0 },
	};
	ServerOptions options;

	if (!cli_parse(&argc, &argv, NULL, entries, &config_path))
		return EXIT_USAGE;
	if (argc > 1)
		return cli_fail(EXIT_USAGE, "unexpected argument '%s'; grant a folder with --root",
				argv[1]);
	if (!host_resolve_roots((Strings)given, &roots, &error))
		return cli_fail(EXIT_USAGE, "%s", error->message);
	options = (ServerOptions){ .config_path = config_path,
				   .roots = (Strings)roots,
				   .on_demand = on_demand,
				   .on_ready = on_demand ? release_starter : NULL };
	if (server_run(&options, &error))
		return EXIT_SUCCESS;
	if (on_demand)
		fputs(error->message, stdout);
	return cli_fail(EXIT_FAILURE, "%s", error->message);
}
