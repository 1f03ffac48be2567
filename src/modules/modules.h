/* The module files beside the configuration, whose tools run programs. */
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

/*
 * For each of the file's tools that cannot run as things are now, a line with the cause; or NULL.
 * Such a tool is still offered, so that it works as soon as its program is there.
 */
GStrv modules_list_faults(const Config *config, const ModuleFile *file);

/* The sorted paths of the JSON files in a folder beside the configuration file. */
GStrv modules_list_files(const char *config_path, const char *folder);
