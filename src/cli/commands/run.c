#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/client/follow.h"
#include "cli/client/review.h"
#include "cli/commands/commands.h"

#define NOT_GIVEN G_MININT

typedef struct {
	char *config_path, *type, *check, *continue_job;
	GStrv edit, files, each;
	int attempts; /* NOT_GIVEN leaves it to the gateway */
	gboolean yes, stop_on_pass, hold;
} Options;

static void options_clear(Options *options)
{
	g_free(options->config_path);
	g_free(options->type);
	g_free(options->check);
	g_free(options->continue_job);
	g_strfreev(options->edit);
	g_strfreev(options->files);
	g_strfreev(options->each);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse(int *argc, char ***argv, Options *options)
{
	const GOptionEntry entries[] = {
		{ "type", 't', 0, G_OPTION_ARG_STRING, &options->type,
		  "Slave type (default: coder)", "TYPE" },
		{ "edit", 'e', 0, G_OPTION_ARG_STRING_ARRAY, &options->edit,
		  "A file or glob that it may change; with this, it changes no other", "PATH" },
		{ "file", 'f', 0, G_OPTION_ARG_STRING_ARRAY, &options->files,
		  "Show the model this file, or PATH:10-40, from the start", "PATH" },
		{ "each", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->each,
		  "Do the task once for each of these files, which {file} stands for", "GLOB" },
		{ "check", 'c', 0, G_OPTION_ARG_STRING, &options->check, "A command that must pass",
		  "CMD" },
		{ "attempts", 0, 0, G_OPTION_ARG_INT, &options->attempts,
		  "The most tries (default: several with a check, else one)", "N" },
		{ "no-apply", 0, 0, G_OPTION_ARG_NONE, &options->hold,
		  "Hold the finished change for review", NULL },
		{ "stop-on-pass", 0, 0, G_OPTION_ARG_NONE, &options->stop_on_pass,
		  "End as soon as the failing check passes", NULL },
		{ "continue", 0, 0, G_OPTION_ARG_STRING, &options->continue_job,
		  "Send TASK as a correction into this ended job", "JOB" },
		{ "yes", 'y', 0, G_OPTION_ARG_NONE, &options->yes, "Write and run without asking",
		  NULL },
		{ 0 },
	};

	return cli_parse(argc, argv, "TASK", entries, &options->config_path);
}

static char *submit(GatewayLink *link, const Options *options, const char *task, GError **error)
{
	g_autoptr(json_object) args = json_object_new_object();

	json_set_string(args, "task", task);
	json_set_string(args, "slave_type", options->type);
	json_set_strings(args, "edit", (Strings)options->edit);
	json_set_strings(args, "files", (Strings)options->files);
	json_set_strings(args, "each", (Strings)options->each);
	json_set_string(args, "check", options->check);
	json_set_string(args, "continue_job", options->continue_job);
	json_set_bool(args, "stop_on_pass", options->stop_on_pass);
	json_set_bool(args, "confirm", !options->yes);
	if (options->attempts != NOT_GIVEN)
		json_set_int(args, "attempts", options->attempts);
	if (options->hold)
		json_set_bool(args, "apply", false);
	return follow_submit(link, "delegate_to_slave", args, error);
}

static bool will_ask(const Options *options)
{
	bool only_reads = options->type && strv_has(STRINGS("math", "researcher"), options->type);

	return !options->yes && (options->check || !only_reads);
}

/* Answers come from a terminal, a pipe or a file. What is closed or /dev/null has none. */
static bool can_read_answers(void)
{
	struct stat status;

	return fstat(STDIN_FILENO, &status) == 0 &&
	       (!S_ISCHR(status.st_mode) || isatty(STDIN_FILENO));
}

/* With --yes, a failure asks nothing: a script may be waiting for it. */
static int follow_and_review(GatewayLink *link, const char *id, const Options *options)
{
	int status = follow_job(link, id, FOLLOW_OWN), reviewed;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || status == EXIT_CANCELLED ||
	    (options->yes && status != EXIT_SUCCESS))
		return status;
	reviewed = review_job(link, id, NULL);
	return status == EXIT_SUCCESS ? reviewed : status;
}

int cli_run(int argc, char **argv)
{
	g_auto(Options) options = { .attempts = NOT_GIVEN };
	g_autoptr(GError) error = NULL;
	g_autoptr(GatewayLink) link = NULL;
	g_autofree char *id = NULL;

	if (!parse(&argc, &argv, &options))
		return EXIT_USAGE;
	if (argc != 2)
		return cli_fail(EXIT_USAGE,
				"give the task as one argument, like: geselle run \"fix the "
				"failing test\" --check \"make test\"");
	if (will_ask(&options) && !can_read_answers())
		return cli_fail(
			EXIT_USAGE,
			"there is no input from which your answers could be read; use --yes to "
			"allow every write and command");
	link = gateway_link_open(options.config_path, &error);
	id = link ? submit(link, &options, argv[1], &error) : NULL;
	return id ? follow_and_review(link, id, &options)
		  : cli_fail(EXIT_USAGE, "%s", error->message);
}
