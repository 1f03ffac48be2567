#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands/commands.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *doc;
} commands[] = {
	{ "serve", cli_serve, "Run the gateway in the foreground" },
	{ "stdio", cli_stdio, "Speak MCP on standard input and output" },
	{ "run", cli_run, "Hand one task to the local model and watch it work" },
	{ "ask", cli_ask, "Ask the local model about files, a command's output or standard input" },
	{ "call", cli_call, "Call any tool" },
	{ "jobs", cli_jobs, "List, show, follow and control jobs" },
	{ "connect", cli_connect, "Print or write the settings that connect a client" },
	{ "doctor", cli_doctor, "Check the installation and say what to fix" },
	{ "calibrate", cli_calibrate, "Measure the loaded model" },
	{ "secret", cli_secret, "Set, generate and list secrets" },
	{ "login", cli_login, "Log in to an upstream MCP server, or out of it" },
	{ "service", cli_service, "Run the gateway as a systemd user service" },
	{ "config", cli_config, "Show, change and check the settings" },
	{ "token", cli_token, "Create, list and revoke tokens for remote clients" },
	{ "message", cli_message, "Send and read messages" },
	{ "usage", cli_usage, "Show calls, errors, tokens and storage" },
};

static int print_usage(FILE *to, int status)
{
	fputs("Usage: geselle COMMAND [--config FILE] [ARGUMENT]...\n\n", to);
	for (guint i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(to, "  %-10s %s\n", commands[i].name, commands[i].doc);
	fputs("\n'geselle COMMAND --help' says more.\n", to);
	return status;
}

static int run(int argc, char **argv)
{
	const char *names[G_N_ELEMENTS(commands) + 1] = { 0 };
	g_autoptr(GError) error = NULL;

	if (argc < 2)
		return print_usage(stderr, EXIT_USAGE);
	if (strv_has(STRINGS("--help", "-h", "help"), argv[1]))
		return print_usage(stdout, EXIT_SUCCESS);
	if (g_str_equal(argv[1], "--version"))
		return puts("geselle " GESELLE_VERSION) < 0;
	if (*argv[1] == '-')
		return cli_fail(EXIT_USAGE,
				"options follow the command, like: geselle jobs --config FILE");
	for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (g_str_equal(argv[1], commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
		names[i] = commands[i].name;
	}
	error_set_unknown(&error, "command", argv[1], names);
	return cli_fail(EXIT_USAGE, "%s", error->message);
}

/* A pipe fails when its reader has seen enough, as `head` does, and that is no loss. */
static bool has_lost_output(void)
{
	struct stat status;

	fflush(stdout);
	return ferror(stdout) && !(fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode));
}

int main(int argc, char **argv)
{
	int status;

	/* All our text is UTF-8, whatever the locale; numbers keep their decimal point. */
	setlocale(LC_CTYPE, "C.UTF-8");
	/* A peer that left and a file past its size limit are errors of one call, not our end. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	status = run(argc, argv);
	if (status == EXIT_SUCCESS && has_lost_output())
		return cli_fail(
			EXIT_FAILURE,
			"the output could not be written; check the free space where it goes");
	return status;
}
