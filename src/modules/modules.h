/* The module files beside the configuration, whose tools run programs. See docs/reference/modules.md. */
#pragma once

#include "toolbox/addon.h"

typedef struct {
	char *name; /* of the file, less ".json" */
	char *path;
	char *problem; /* why the file cannot be used as it is now; NULL when it can */
	Addon *addon;  /* its last good version; NULL when there was none */
} ModuleFile;

/*
 * A ModuleFile for each file, by name. `before` is what an earlier call gave, or NULL: a broken
 * file keeps its version from there. The array is not to be changed.
 */
GPtrArray *modules_read(const char *config_path, const GPtrArray *before);

/* The sorted paths of the JSON files in a folder beside the configuration file. */
GStrv modules_list_files(const char *config_path, const char *folder);
