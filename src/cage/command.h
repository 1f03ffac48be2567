/* Commands run under bubblewrap, within a cage's roots. When that cannot be built, nothing runs. */
#pragma once

#include "cage/cage.h"

typedef struct {
	const char *line; /* for bash, with pipefail; runs at the cage's start */
	Strings env;	  /* "NAME=value"; nothing else of ours is passed on */
	bool network;
	GCancellable *cancel;
} Command;

typedef struct {
	int status;	 /* the exit status, or 128 plus a signal */
	char *stopped;	 /* which limit ended it, as a phrase; NULL when it ended by itself */
	GString *output; /* both streams as they came, unmasked; the middle of a long one is cut */
	GStrv quarantined; /* a line for each protected name that it created, and where that went */
	double seconds;
} CommandResult;

void command_result_clear(CommandResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandResult, command_result_clear)

/* Whether the sandbox can be built here; the error gives the fix. A success is remembered. */
bool command_probe(const Config *config, GError **error);

/*
 * Runs a command within the limits of `config->sandbox`, and fills the zeroed `result`. Any exit
 * status is a success; false means that it did not run, or ERR_CANCELLED. Either way its whole
 * process tree is dead on return, and dies with the gateway. Thread-safe.
 */
bool command_run(const Config *config, const Cage *cage, const Command *command,
		 CommandResult *result, GError **error);
