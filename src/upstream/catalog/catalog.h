/* The tools, prompts and resources that upstreams offer, as our clients see them. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
	ITEM_TOOL,
	ITEM_PROMPT,
	ITEM_RESOURCE,
	ITEM_TEMPLATE,
	ITEM_KINDS
} ItemKind;

typedef struct {
	char *upstream;
	char *name;	/* as our clients know it: with the prefix, unless that is switched off */
	char *own_name; /* as the upstream knows it */
	char *uri;	/* of a resource, or a template's pattern; the same on both sides */
	char *json;	/* its entry in a list: with `name`, repaired, and otherwise verbatim */
	bool remote;	/* its upstream is on another machine */

	/* Of a tool: */
	char *description;			 /* may be empty */
	char *schema;				 /* of its input; an object schema */
	bool read_only, destructive, open_world; /* its annotations, or their defaults */
} UpstreamItem;

/*
 * Immutable. The same pointer means the same content. Of two items with one name or URI, it holds
 * that of the upstream which comes first in the configuration.
 */
typedef struct {
	GPtrArray *items[ITEM_KINDS];  /* UpstreamItem */
	GHashTable *index[ITEM_KINDS]; /* tools and prompts by `name`, the others by `uri` */
} UpstreamCatalog;

void upstream_item_unref(UpstreamItem *item);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UpstreamItem, upstream_item_unref)

/* The key under which a catalogue holds an item. */
const char *upstream_item_key(const UpstreamItem *item);

UpstreamCatalog *upstream_catalog_new(void);

/* While it is being built: adds those of the UpstreamItems whose names or URIs are still free. */
void upstream_catalog_add(UpstreamCatalog *catalog, ItemKind kind, const GPtrArray *items);

UpstreamCatalog *upstream_catalog_ref(const UpstreamCatalog *catalog);
void upstream_catalog_unref(UpstreamCatalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UpstreamCatalog, upstream_catalog_unref)

/* The resource with this URI, else the first template that matches it, else NULL. */
const UpstreamItem *upstream_catalog_route(const UpstreamCatalog *catalog, const char *uri);
