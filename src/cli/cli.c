#include "cli/cli.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

int cli_fail(int status, const char *format, ...)
{
	g_autofree char *message = TEXT_FORMAT_REST(format);

	fprintf(stderr, "geselle: %s\n", message);
	return status;
}

/* GOption leaves "--" in place just when it is needed: before a word that begins with a dash. */
static void drop_separator(int *argc, char **argv)
{
	for (int i = 1; i < *argc; i++) {
		if (g_str_equal(argv[i], "--")) {
			memmove(argv + i, argv + i + 1, ((*argc)-- - i) * sizeof *argv);
			return;
		}
	}
}

bool cli_parse(int *argc, char ***argv, const char *usage, const GOptionEntry *entries,
	       char **config_path)
{
	const GOptionEntry common[] = {
		{ "config", 0, 0, G_OPTION_ARG_FILENAME, config_path,
		  "Configuration file (default: ~/.config/geselle/config.json)", "FILE" },
		{ 0 },
	};
	g_autoptr(GOptionContext) context = g_option_context_new(usage);
	g_autofree char *name = g_strconcat("geselle ", (*argv)[0], NULL);
	g_autoptr(GError) error = NULL;

	g_set_prgname(name);
	if (entries)
		g_option_context_add_main_entries(context, entries, NULL);
	g_option_context_add_main_entries(context, common, NULL);
	if (!g_option_context_parse(context, argc, argv, &error)) {
		cli_fail(EXIT_USAGE, "%s; see '%s --help'", error->message, name);
		return false;
	}
	drop_separator(argc, *argv);
	return true;
}

char *cli_read_input(gsize *length, GError **error)
{
	g_autoptr(GIOChannel) input = g_io_channel_unix_new(STDIN_FILENO);
	char *text = NULL;

	g_io_channel_set_encoding(input, NULL, NULL);
	g_io_channel_read_to_end(input, &text, length, error);
	return text;
}
