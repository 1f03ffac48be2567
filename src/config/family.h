/*
 * All the configurations that one reading of the files yields: the central one, one for each
 * project, and their variants for jobs. They share one reference count, so each can reach the rest.
 * Nothing outside this folder includes it.
 */
#pragma once

#include "base/lock.h"
#include "config/config.h"
#include "config/layers.h"

/* What sets one configuration apart from the others of its family. */
typedef struct {
	const Layer *layer;
	bool local;	  /* local_only, whatever the files say */
	Strings withheld; /* may be NULL */
	Strings masks; /* fingerprints of values to hide, be they secrets today or not; may be NULL
			*/
} Variant;

typedef struct Family {
	GPtrArray *layers;
	char *revision;
	GHashTable *secrets;
	bool has_secrets_file;
	GStrv named; /* the secrets that keys name, whether or not they are set */
	Masker *masker;
	GStrv closed;
	GPtrArray *plain; /* a Config for each layer; a rebuilt snapshot has only its own */

	GMutex lock;
	GHashTable *variants; /* source to Config, made when first asked for */
} Family;

/* Checks every layer and returns the central configuration. */
Config *family_load(GPtrArray *layers, GError **error);

/* The configuration of one variant alone. It is not held to checks that are younger than it. */
Config *family_restore(GPtrArray *layers, const Variant *variant, GError **error);

/* A reference to a variant. */
Config *family_pick(Family *family, const Variant *variant);

void family_unref(Family *family);

const Layer *family_layer(const Config *config);

/* A variant as text, for Config.source. Its masks are those of `masker`. */
char *snapshot_print(const GPtrArray *layers, const Variant *variant, const Masker *masker);

/* What such a text holds. It owns the variant's lists. */
typedef struct {
	GPtrArray *layers;
	Variant variant;
} Snapshot;

void snapshot_parse(const char *path, const char *text, Snapshot *snapshot);
void snapshot_clear(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)

/* What one row cannot say, for every configuration; and more, for files as they are saved now. */
bool checks_pass(const Config *config, GError **error);
bool checks_pass_anew(const Config *config, GError **error);
