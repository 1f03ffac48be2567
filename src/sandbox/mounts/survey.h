/* Finding what is protected in the roots, just before a command. */
#pragma once

#include "sandbox/mounts/mounts.h"

/* What a survey knows of a path: one of these, and for a link its target after it. */
#define KNOWN_MOUNTED "="
#define KNOWN_ABSENT "-"
#define KNOWN_LINK ">"

/*
 * Mounts the roots, less what is protected. Returns a table of paths and KNOWN_ texts. Adds an
 * Inventory of each writable root to `inventories`, which may be NULL.
 */
GHashTable *survey_roots(Mounts *mounts, const Config *config, const Cage *cage,
			 GPtrArray *inventories);
