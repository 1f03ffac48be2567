/* All that one peer gets at one endpoint under one configuration. Immutable and thread-safe. */
#pragma once

#include "toolbox/gate.h"
#include "upstream/upstreams.h"

typedef struct {
	Config *config;
	Toolbox *toolbox;
	const Services *services;
	Caller *caller;
	GStrv tools;
	GStrv upstreams;	    /* whose prompts and resources it offers; NULL for none */
	bool relays;		    /* it offers, or may come to offer, anything of an upstream's */
	UpstreamCatalog *catalog;   /* NULL without `upstreams` */
	char *listings[ITEM_KINDS]; /* the JSON arrays of tools/list and its kin */

	/* For gateway_renew(): */
	Peer peer;
	guint generation;
} Endpoint;

Endpoint *endpoint_new(const Config *config, const Toolbox *toolbox, const Services *services,
		       const char *name, const Peer *peer, GError **error);

Endpoint *endpoint_ref(const Endpoint *endpoint);
void endpoint_unref(Endpoint *endpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Endpoint, endpoint_unref)

/* What a handler knows of a client's call here. `cancel` may be NULL. */
Call endpoint_make_call(const Endpoint *endpoint, Client *client, GCancellable *cancel);

/* Passes a client's call through the gate. `cancel` and `args` may be NULL. */
Outcome endpoint_call(const Endpoint *endpoint, Client *client, GCancellable *cancel,
		      const char *tool, json_object *args, GString *out);

/* The prompt with this name, if it offers one. */
const UpstreamItem *endpoint_find_prompt(const Endpoint *endpoint, const char *name);

/* Which of its upstreams to ask for a resource or a template; NULL for none. */
const char *endpoint_route_resource(const Endpoint *endpoint, const char *uri);
