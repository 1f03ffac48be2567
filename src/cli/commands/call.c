#include <stdlib.h>

#include "base/error.h"
#include "base/textfile.h"
#include "cli/client/gateway_link.h"
#include "cli/commands/commands.h"
#include "json/loose.h"

/* They are sent as they were spelled, since json-c would clamp a large number. */
static json_object *parse_arguments(const char *text, gssize length, GError **error)
{
	json_object *args = json_parse_typed(text, length, error);
	char *spelled = args ? loose_copy(textfile_skip_mark(text)) : NULL;

	if (spelled)
		json_object_set_serializer(args, json_object_userdata_to_json_string, spelled,
					   json_object_free_userdata);
	return args;
}

static json_object *read_arguments(const char *given, GError **error)
{
	g_autofree char *text = NULL;
	gsize length;

	if (!g_str_equal(given, "-"))
		return parse_arguments(given, -1, error);
	text = cli_read_input(&length, error);
	return text ? parse_arguments(text, length, error) : NULL;
}

static int print_text(const char *text, int status)
{
	fputs(text, stdout);
	if (*text && !g_str_has_suffix(text, "\n"))
		putchar('\n');
	return status;
}

int cli_call(int argc, char **argv)
{
	g_autofree char *config_path = NULL, *endpoint = NULL, *text = NULL;
	const GOptionEntry entries[] = {
		{ "endpoint", 0, 0, G_OPTION_ARG_STRING, &endpoint,
		  "Call with this endpoint's tools and rights (default: terminal)", "NAME" },
		{ 0 },
	};
	g_autoptr(json_object) args = NULL;
	g_autoptr(GError) error = NULL;
	g_autoptr(GatewayLink) link = NULL;

	if (!cli_parse(&argc, &argv, "TOOL [JSON | -]", entries, &config_path))
		return EXIT_USAGE;
	if (argc < 2 || argc > 3)
		return cli_fail(EXIT_USAGE, "name a tool and its arguments, like: "
					    "geselle call cat '{\"path\": \"README.md\"}'");
	args = read_arguments(argc == 3 ? argv[2] : "{}", &error);
	if (!json_object_is_type(args, json_type_object))
		return cli_fail(EXIT_USAGE,
				"%s; write the arguments like '{\"path\": \"README.md\"}'",
				error ? error->message : "expected a JSON object");
	link = gateway_link_open_at(config_path, endpoint, &error);
	text = link ? gateway_link_call(link, argv[1], args, NULL, &error) : NULL;
	if (text)
		return print_text(text, EXIT_SUCCESS);
	if (link && error_is(error, ERR_FAILED))
		return print_text(error->message, EXIT_FAILURE);
	return cli_fail(EXIT_FAILURE, "%s", error->message);
}
