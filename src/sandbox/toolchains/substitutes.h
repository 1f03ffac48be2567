/* Files and folders that a command gets in place of the owner's. */
#pragma once

#include "sandbox/mounts/mounts.h"

/* Starts with its first two members. */
typedef struct {
	const Config *config;
	Mounts *mounts;
	GStrv env;    /* variables that point programs to them */
	char *folder; /* NULL until there is one */
	int held;
	guint count;
} Substitutes;

/* A free path for a file or a folder, which lasts until substitutes_clear(). */
char *substitutes_name(Substitutes *substitutes);

/* Gets a link that was found in `folder`, and when it was made. */
typedef void (*MirrorVisit)(void *data, const char *folder, const char *link, gint64 time);

/*
 * Makes `to` a cache that can be added to: `levels` of the folders of `from`, with links to all
 * else in them, unpacked sources included. Takes time for each entry. `visit` may be NULL.
 */
void substitutes_mirror(const char *from, const char *to, int levels, MirrorVisit visit,
			void *data);

void substitutes_set(Substitutes *substitutes, const char *name, const char *value);
void substitutes_clear(Substitutes *substitutes);
