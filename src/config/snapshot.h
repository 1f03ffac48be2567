/* What a job stores of its configuration. */
#pragma once

#include "base/mask.h"
#include "base/text.h"
#include "config/disk/layers.h"

/* What sets one configuration apart from the others that the same files yield. */
typedef struct {
	const ConfigLayer *layer;
	bool local;	  /* local_only, whatever the files say */
	Strings withheld; /* may be NULL */
	Strings masks; /* fingerprints of values to hide, be they secrets today or not; may be NULL
			*/
} ConfigVariant;

/* A variant as text, for Config.source. Its masks are those of `masker`. */
char *snapshot_print(const GPtrArray *layers, const ConfigVariant *variant, const Masker *masker);

/* What such a text holds. It owns the variant's lists. */
typedef struct {
	GPtrArray *layers;
	ConfigVariant variant;
} Snapshot;

void snapshot_parse(const char *path, const char *text, Snapshot *snapshot);
void snapshot_clear(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)
