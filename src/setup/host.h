/* What `connect` and `service` share: how other programs start this one, and their files. */
#pragma once

#include "config/config.h"

/* This program with a subcommand, and with --config unless the file is ~/.config/geselle's. */
GStrvBuilder *host_command(const Config *config, const char *subcommand);

/* The names of the variables without which that command would find other folders than ours. */
GStrv host_variables(void);

/* The text of another program's file; "" when there is none. */
char *host_read(const char *path, GError **error);

/*
 * Replaces such a file. Its old bytes go to the first free one of PATH.bak, PATH.bak.2 and so on,
 * which is named in `backup`; that stays NULL for a new file. `secret` closes it to other users.
 */
bool host_write(const char *path, const char *text, bool secret, char **backup, GError **error);

/* The names to try in turn, from 1: "stem", "stem-2" and so on. */
char *host_number_name(const char *stem, int number);

/* Adds the real path of each --root to `roots`. Fails for one that is no folder. */
bool host_resolve_roots(Strings given, GStrv *roots, GError **error);
