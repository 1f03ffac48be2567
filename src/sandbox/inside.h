/* For this folder alone: what a Stage is made of. */
#pragma once

#include "sandbox/stage.h"
#include "sandbox/toolchains/substitutes.h"

struct Stage {
	const Config *config;
	const Command *command;
	const char *start;
	char *cache;
	int held;   /* the cache, against sweeps */
	Cage *cage; /* with the toolchains as further read roots */
	Mounts *mounts;
	Substitutes substitutes;
	GStrv hidden, tracked;	/* the paths of hidden mounts, and those of them that Git tracks */
	GHashTable *known;	/* as survey_roots() returns it */
	GPtrArray *inventories; /* NULL for a command that runs in place */
	gint64 time;
};
