#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/client/follow.h"
#include "cli/commands/commands.h"
#include "runners/reading/material.h"

typedef struct {
	char *config_path, *type, *output_of;
	GStrv files;
	gboolean whole;
} Options;

static void options_clear(Options *options)
{
	g_free(options->config_path);
	g_free(options->type);
	g_free(options->output_of);
	g_strfreev(options->files);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse(int *argc, char ***argv, Options *options)
{
	const GOptionEntry entries[] = {
		{ "file", 'f', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->files,
		  "A file, folder or glob to read; - is standard input", "PATH" },
		{ "output-of", 0, 0, G_OPTION_ARG_STRING, &options->output_of,
		  "Read what this command prints in the sandbox", "CMD" },
		{ "whole", 0, 0, G_OPTION_ARG_NONE, &options->whole,
		  "Read all of it, as a summary or a list needs", NULL },
		{ "type", 't', 0, G_OPTION_ARG_STRING, &options->type,
		  "Slave type (default: general)", "TYPE" },
		{ 0 },
	};

	return cli_parse(argc, argv, "QUESTION", entries, &options->config_path);
}

static bool add_input(json_object *args, GError **error)
{
	gsize length;
	char *input = cli_read_input(&length, error);
	g_autoptr(GBytes) bytes = input ? g_bytes_new_take(input, length) : NULL;
	g_autofree char *text = bytes ? material_decode(bytes) : NULL;

	if (!bytes)
		return false;
	if (!text)
		return error_set(error, ERR_INVALID, "the input is binary; pipe text into it");
	json_set_string(args, "input", text);
	return !text_is_blank(text) ||
	       error_set(error, ERR_INVALID,
			 "the input is empty; to include a command's errors, write 2>&1 after it");
}

/* A script's standard input may stay open for ever, so it is read only when nothing else is named.
 */
static bool add_material(json_object *args, const Options *options, GError **error)
{
	bool wants_input = !options->files && !options->output_of;
	g_auto(GStrv) files = NULL;

	if (wants_input && isatty(STDIN_FILENO))
		return error_set(error, ERR_INVALID,
				 "there is nothing to read; give --file or --output-of, or pipe a "
				 "text into it");
	strv_foreach(file, options->files) {
		if (g_str_equal(*file, "-"))
			wants_input = true;
		else
			strv_add(&files, *file);
	}
	json_set_strings(args, "files", (Strings)files);
	json_set_string(args, "output_of", options->output_of);
	return !wants_input || add_input(args, error);
}

int cli_ask(int argc, char **argv)
{
	g_auto(Options) options = { 0 };
	g_autoptr(json_object) args = json_object_new_object();
	g_autoptr(GError) error = NULL;
	g_autoptr(GatewayLink) link = NULL;
	g_autofree char *id = NULL;

	if (!parse(&argc, &argv, &options))
		return EXIT_USAGE;
	if (argc != 2)
		return cli_fail(EXIT_USAGE, "give the question as one argument, like: make 2>&1 | "
					    "geselle ask \"why does it fail?\"");
	json_set_string(args, "question", argv[1]);
	json_set_string(args, "slave_type", options.type);
	json_set_bool(args, "whole", options.whole);
	if (add_material(args, &options, &error))
		link = gateway_link_open(options.config_path, &error);
	id = link ? follow_submit(link, "delegate_reading", args, &error) : NULL;
	return id ? follow_job(link, id, FOLLOW_OWN | FOLLOW_QUIETLY)
		  : cli_fail(EXIT_USAGE, "%s", error->message);
}
