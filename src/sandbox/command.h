/* Commands run under bubblewrap, within a cage's roots. When that cannot be built, nothing runs. */
#pragma once

#include "cage/cage.h"

/* Of a line, or of one argument. The kernel's limit is twice this. */
#define COMMAND_MAX_BYTES 65536

typedef struct {
	const char *line; /* for bash, with pipefail as pipes.h has it */
	Strings argv;	  /* in place of `line`: a program, sought on the PATH, and its arguments */
	Strings env;	  /* "NAME=value"; nothing else of ours is passed on */
	GBytes *input;	  /* standard input; NULL for none */
	/*
	 * Two descriptors that it gets as standard input and output, so that the result's `output`
	 * is its standard error alone; or NULL.
	 */
	const int *streams;
	bool split_errors; /* standard error goes to the result's `errors` */
	bool keep_all;	   /* the middle of a long output is not cut */
	bool network;
	Strings read_paths;	 /* absolute; shown whole and read-only, even if they are closed */
	Strings write_paths;	 /* likewise, but writable */
	Strings hidden_paths;	 /* absolute; shown empty */
	const char *scratch;	 /* a folder that it may write: $SCRATCH, at the end of the PATH */
	int timeout_seconds;	 /* 0 for `sandbox.timeout_seconds` */
	const char *timeout_key; /* the setting to name when `timeout_seconds` stops it */

	const char *folder; /* where it starts; NULL for the cage's start */

	/*
	 * It runs on the host itself, limited in time and output alone. What it leaves in the
	 * background lives on, unless it is stopped.
	 */
	bool uncaged;

	GCancellable *cancel;
	/*
	 * Gets the output so far, many times a second, on the calling thread. Returns NULL, or a
	 * new phrase for the result's `stopped`. May be NULL.
	 */
	char *(*progress)(void *data, const GString *output);
	void *data;
} Command;

/* Its line, or its arguments as one. */
static inline char *command_print(const Command *command)
{
	return command->argv ? strv_join(command->argv, " ") : g_strdup(command->line);
}

typedef struct {
	int status;    /* the exit status, or 128 plus a signal */
	char *stopped; /* which limit ended it, as a phrase; NULL when it ended by itself */
	bool timed_out;
	GString *output; /* both streams as they came, unmasked; the middle of a long one is cut */
	GString *errors; /* likewise; empty without `split_errors` */
	GStrv notes;	 /* a line for each protected or closed name that stood in its way */
	double seconds;

	/* Of a caged command that failed; each names a cause and the setting that cures it: */
	char *obstacle; /* what it has missed lies outside the cage or is not installed; or NULL */
	GStrv doubts;	/* what else it may have missed */
} CommandResult;

void command_result_clear(CommandResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandResult, command_result_clear)

/* Whether the sandbox can be built here; the error gives the fix. A success is remembered. */
bool command_probe(const Config *config, GError **error);

/*
 * Runs a command within the limits of `config->sandbox`, and fills the zeroed `result`. Any exit
 * status is a success; false means that it did not run, or ERR_CANCELLED. Either way its whole
 * process tree is dead on return, and dies with the gateway. `cage` may be NULL for an uncaged
 * command with a `folder`. Thread-safe.
 */
bool command_run(const Config *config, const Cage *cage, const Command *command,
		 CommandResult *result, GError **error);

/* Whether a caged command that shares the host's network may be running. Thread-safe. */
bool command_any_online(void);
