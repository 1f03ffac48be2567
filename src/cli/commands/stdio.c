/* Hands its descriptors to the gateway, and again to each later one. No message passes here. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/fd.h"
#include "cli/client/joiner.h"
#include "cli/commands/commands.h"

static bool lend_descriptors(Joiner *joiner, GError **error)
{
	auto_fd int journal = memfd_create("journal", MFD_CLOEXEC);
	const int passed[] = { [PASSED_INPUT] = STDIN_FILENO,
			       [PASSED_OUTPUT] = STDOUT_FILENO,
			       [PASSED_JOURNAL] = journal };
	g_auto(Lines) lines = { 0 };

	if (journal < 0)
		return error_set_errno(error, "cannot make a memory file");
	for (;;) {
		auto_fd int socket = joiner_join(joiner, passed, &lines, error);

		if (socket < 0)
			return false;
		if (g_strcmp0(hello_read_line(socket, &lines), HELLO_GOODBYE) == 0)
			return true;
	}
}

int cli_stdio(int argc, char **argv)
{
	g_autofree char *config_path = NULL, *endpoint = NULL;
	g_autoptr(GError) error = NULL;
	g_autoptr(Joiner) joiner = NULL;
	int wait_seconds = WAIT_UNSTATED;
	const GOptionEntry entries[] = {
		{ "endpoint", 0, 0, G_OPTION_ARG_STRING, &endpoint,
		  "The set of tools to offer (default: default)", "NAME" },
		{ "wait-seconds", 0, 0, G_OPTION_ARG_INT, &wait_seconds,
		  "How long the client waits for a call (default: by its name)", "N" },
		{ 0 },
	};
	int output_mode = fcntl(STDOUT_FILENO, F_GETFL);
	bool served;

	if (!cli_parse(&argc, &argv, NULL, entries, &config_path))
		return EXIT_USAGE;
	if (argc > 1)
		return cli_fail(EXIT_USAGE,
				"unexpected argument '%s'; choose tools with --endpoint", argv[1]);
	if (wait_seconds < WAIT_UNSTATED || wait_seconds > MAX_WAIT_SECONDS)
		return cli_fail(EXIT_USAGE, "--wait-seconds must be from 0 to %d",
				MAX_WAIT_SECONDS);
	if (output_mode < 0 || fcntl(STDIN_FILENO, F_GETFL) < 0)
		return cli_fail(EXIT_USAGE, "standard input and output must be open");
	joiner = joiner_new(config_path, endpoint ? endpoint : "default", wait_seconds, &error);
	served = joiner && lend_descriptors(joiner, &error);
	/* The gateway made it non-blocking, and a shell's next command may share it. */
	fcntl(STDOUT_FILENO, F_SETFL, output_mode);
	return served ? EXIT_SUCCESS : cli_fail(EXIT_FAILURE, "%s", error->message);
}
