/* What all subcommands share: options, standard input, and failing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EXIT_USAGE 2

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
