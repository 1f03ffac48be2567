/*
 * The addons in force: the module files, and the upstreams' tools as rows. Jobs take them too, so
 * this has a lock of its own, under which nothing waits. Thread-safe.
 */
#pragma once

#include "modules/modules.h"

typedef struct AddonSet AddonSet;

/* `services` outlives it, and may open its upstreams later. */
AddonSet *addon_set_new(const Services *services);
void addon_set_free(AddonSet *addon_set);

const AddonSource *addon_set_source(const AddonSet *addon_set);

/* `files` is from modules_read(). Takes a reference to both. */
void addon_set_replace(AddonSet *addon_set, const Config *config, GPtrArray *files);
