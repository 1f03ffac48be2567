/* All that one peer gets at one endpoint under one configuration. Immutable and thread-safe. */
#pragma once

#include "toolbox/gate.h"

typedef struct {
	Config *config;
	Toolbox *toolbox;
	const Services *services;
	Caller *caller;
	GStrv tools;
	char *listing; /* the tools as the JSON array of tools/list */
} Endpoint;

Endpoint *endpoint_new(const Config *config, const Toolbox *toolbox, const Services *services,
		       const char *name, const Peer *peer, GError **error);

Endpoint *endpoint_ref(const Endpoint *endpoint);
void endpoint_unref(Endpoint *endpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Endpoint, endpoint_unref)

/* Passes a client's call through the gate. `cancel` and `args` may be NULL. */
Outcome endpoint_call(const Endpoint *endpoint, Client *client, GCancellable *cancel,
		      const char *tool, json_object *args, GString *out);
