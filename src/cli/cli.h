/* The subcommands. Each gets the arguments from its own name on, and returns the exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EXIT_USAGE 2

int cli_serve(int argc, char **argv);
int cli_stdio(int argc, char **argv);
int cli_call(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_ask(int argc, char **argv);
int cli_jobs(int argc, char **argv);
int cli_connect(int argc, char **argv);
int cli_doctor(int argc, char **argv);
int cli_calibrate(int argc, char **argv);
int cli_secret(int argc, char **argv);
int cli_login(int argc, char **argv);
int cli_service(int argc, char **argv);
int cli_config(int argc, char **argv);
int cli_token(int argc, char **argv);
int cli_message(int argc, char **argv);
int cli_usage(int argc, char **argv);

/*
 * Parses `entries` (may be NULL) and --config, and leaves the name and the plain arguments in
 * `argc` and `argv`. `usage` names those arguments. Prints the problem and returns false on bad
 * options.
 */
bool cli_parse(int *argc, char ***argv, const char *usage, const GOptionEntry *entries,
	       char **config_path);

/* All of standard input. `length` may be NULL. */
char *cli_read_input(gsize *length, GError **error);

/* Prints "geselle: MESSAGE" on standard error and returns `status`. */
int cli_fail(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);
