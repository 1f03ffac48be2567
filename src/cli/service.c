#include "cli/cli.h"

int cli_service(int argc, char **argv)
{
	return cli_fail(EXIT_USAGE, "not built yet");
}
