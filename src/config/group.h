/*
 * All the configurations that one reading of the files yields: the central one, one for each
 * project, and their variants for jobs. They share one reference count, so each can reach the rest.
 * Nothing outside this folder includes it.
 */
#pragma once

#include "base/lock.h"
#include "config/schema/schema.h"
#include "config/snapshot.h"

typedef struct ConfigGroup {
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
} ConfigGroup;

/* Checks every layer and returns the central configuration. */
Config *group_load(GPtrArray *layers, GError **error);

/* The configuration of one variant alone. It is not held to checks that are younger than it. */
Config *group_restore(GPtrArray *layers, const ConfigVariant *variant, GError **error);

/* A reference to a variant. */
Config *group_pick(ConfigGroup *group, const ConfigVariant *variant);

void group_unref(ConfigGroup *group);
