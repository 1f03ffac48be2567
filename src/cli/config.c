#include "cli/cli.h"

int cli_config(int argc, char **argv)
{
	return cli_fail(EXIT_USAGE, "not built yet");
}
