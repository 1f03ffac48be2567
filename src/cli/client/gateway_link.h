/* A subcommand's connection to the gateway, over the Unix socket, as the owner at a terminal. */
#pragma once

#include "json/json.h"

typedef struct GatewayLink GatewayLink;

/* Joins the gateway of this configuration (NULL: the default one), and starts it if none runs. */
GatewayLink *gateway_link_open(const char *config_path, GError **error);

/* The same with the tools and rights of another endpoint, unless that is NULL. */
GatewayLink *gateway_link_open_at(const char *config_path, const char *endpoint, GError **error);

void gateway_link_free(GatewayLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GatewayLink, gateway_link_free)

typedef struct {
	void (*on_progress)(void *data, const char *text); /* may be NULL */
	void *data;
	json_object *
		*facts; /* unless NULL, gets the tool's facts (toolbox/tool.h), also on failure */
} LinkWatch;

/*
 * Calls a tool and returns its text. A tool's own error comes as ERR_FAILED with its text, a lost
 * gateway as ERR_UNAVAILABLE; the next call joins anew. `args` and `watch` may be NULL.
 */
char *gateway_link_call(GatewayLink *link, const char *tool, json_object *args,
			const LinkWatch *watch, GError **error);
