/* Knows build output that no .gitignore names. */
#pragma once

#include "workspace/layer.h"

/*
 * The length of the outermost folder above `path` that a tool fills; 0 when there is none. A folder
 * that the user or the job has counts only if Git ignores it, as it does `path` from `ignored`
 * bytes on. `known` remembers folders; its keys are freed with g_free().
 */
gsize products_find_folder(const LayerRun *run, GHashTable *known, const char *path, gsize ignored);

/* Whether a compiler made the layer's file at `path`. */
bool products_is_compiled(const Layer *layer, const char *path);
