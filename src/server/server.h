/* The life of a gateway process: take the state directory, open the listeners, serve, stop. */
#pragma once

#include "base/text.h"

typedef struct {
	const char *config_path; /* NULL: the default place */
	Strings roots;		 /* beside those of the configuration */
	/* Started by a subcommand: opens no TCP port, and ends when idle or when `serve` comes. */
	bool on_demand;
	void (*on_ready)(void); /* runs when the listeners are open; may be NULL */
} ServerOptions;

/*
 * Serves until SIGTERM or SIGINT; SIGHUP reloads. A gateway on demand that finds another one in its
 * state directory has nothing to do, and succeeds.
 */
bool server_run(const ServerOptions *options, GError **error);
