/*
 * The addons in force: the module files, and the upstreams' tools as rows. Jobs take them too, so
 * this has a lock of its own, under which nothing waits. Thread-safe.
 */
#pragma once

#include "modules/modules.h"

typedef struct Supply Supply;

/* `services` outlives it, and may open its upstreams later. */
Supply *supply_new(const Services *services);
void supply_free(Supply *supply);

const Supplier *supply_supplier(const Supply *supply);

/* `files` is from modules_read(). Takes a reference to both. */
void supply_set(Supply *supply, const Config *config, GPtrArray *files);
