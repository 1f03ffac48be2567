#include <stdlib.h>

#include "cli/client/gateway_link.h"
#include "cli/client/screen.h"
#include "cli/commands/commands.h"

int cli_calibrate(int argc, char **argv)
{
	g_autofree char *config_path = NULL, *type = NULL, *text = NULL;
	const GOptionEntry entries[] = {
		{ "type", 't', 0, G_OPTION_ARG_STRING, &type, "Whose model (default: coder)",
		  "TYPE" },
		{ 0 },
	};
	g_autoptr(json_object) args = json_object_new_object();
	LinkWatch watch = { .on_progress = screen_progress };
	g_autoptr(GError) error = NULL;
	g_autoptr(GatewayLink) link = NULL;

	if (!cli_parse(&argc, &argv, NULL, entries, &config_path))
		return EXIT_USAGE;
	if (argc > 1)
		return cli_fail(EXIT_USAGE, "unexpected '%s'; name a slave type with --type",
				argv[1]);
	json_set_string(args, "slave_type", type);
	link = gateway_link_open(config_path, &error);
	text = link ? gateway_link_call(link, "calibrate", args, &watch, &error) : NULL;
	screen_print(text ? text : "");
	return text ? EXIT_SUCCESS : cli_fail(EXIT_FAILURE, "%s", error->message);
}
