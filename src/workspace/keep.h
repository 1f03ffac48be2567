/* Decides what becomes of a command's writes: part of the list, build output, litter or nothing. */
#pragma once

#include "workspace/layer.h"
#include "workspace/workspace.h"

/* What one command did in one root. */
typedef struct {
	LayerRun run;
	GArray *writes;
} RootWrites;

typedef struct {
	const WorkTree *tree;
	Cage *cage; /* shows the list, and is kept up with it */
	Changes *changes;
	Keep keep;
	const GArray *roots; /* of RootWrites */
} Keeping;

/* A file that the command and someone else both changed, and whose old side is lost; or NULL. */
const char *keep_find_clash(const Keeping *keeping);

/* After a failure the list may hold a part of the writes. */
bool keep_writes(const Keeping *keeping, GStrv *notes, GError **error);

/* Removes the written files from the layers. */
void keep_drop_writes(const Keeping *keeping);

/* Makes `cage` show a change. */
void keep_show(const WorkTree *tree, Cage *cage, const Change *change);
