/* Tools that come and go while the gateway runs: those of one module file or of one upstream. */
#pragma once

#include "toolbox/tool.h"

/* The configuration names all of a family together, as "@modules" and "@upstreams". */
#define FAMILY_MODULES "modules"
#define FAMILY_UPSTREAMS "upstreams"

/* Immutable once it is shared, and reference-counted. */
typedef struct {
	char *name;
	const char *family; /* static */
	GArray *tools;	    /* Tool, ending with an empty row */
	void *data;	    /* what the rows point into */
	GDestroyNotify free_data;
} Addon;

/* Without tools as yet. Takes over `data`. */
Addon *addon_new(const char *family, const char *name, void *data, GDestroyNotify free_data);

Addon *addon_ref(const Addon *addon);
void addon_unref(Addon *addon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addon, addon_unref)

/* Where a toolbox gets its addons from. It outlives the toolbox. */
typedef struct {
	/*
	 * A reference to the array of those in force, which never changes. With `complete` it first
	 * waits a while for upstreams that have not told their tools yet.
	 */
	GPtrArray *(*take)(void *data, bool complete);
	void *data;
} AddonSource;

/* The Tool.available of a row that reaches other machines. */
bool addon_may_go_online(const Config *config);
