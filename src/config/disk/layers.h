/* The files of a configuration as text: the central one, and projects/NAME.json beside it. */
#pragma once

#include "json/json.h"

#define LAYER_MAX_BYTES (1 << 20)
#define LAYERS_MAX_PROJECTS 256

typedef struct {
	char *name; /* of the project; NULL for the central file */
	char *path;
	char *text;
} ConfigLayer;

/* The array owns its layers. The first is the central one, and projects follow by name. */
GPtrArray *layers_new(const char *path, const char *text);
GPtrArray *layers_read(const char *path, GError **error);

/* Adds a project's layer, whose file need not exist. */
ConfigLayer *layers_add(GPtrArray *layers, const char *name, const char *text);

/* The layer of a project, or the central one for NULL. */
ConfigLayer *layers_find(const GPtrArray *layers, const char *name, GError **error);

/* The names of the projects, as a new list. */
GStrv layers_names(const GPtrArray *layers);

/* A short name for all their content. */
char *layers_revision(const GPtrArray *layers);

/* The layer's object. Errors name file and line. */
json_object *layer_parse(const ConfigLayer *layer, GError **error);

/* Puts before `error` the file, and the line of the dotted `key` or its section. Returns false. */
bool layer_blame(const ConfigLayer *layer, const char *key, GError **error);

/* The paths of what lies in the folder `name` beside the central file, sorted. */
GStrv layers_list_folder(const char *path, const char *name);

/* The path of that folder. */
char *layers_locate_folder(const char *path, const char *name);

/*
 * The text of the central file or of the secrets; "" when there is none. An empty file and a broken
 * link are refused: a crash or a full disk leaves those, and the defaults guard less than it did.
 */
char *layers_read_text(const char *path, GError **error);

/* The error for such a file. Returns false. */
bool layers_report_loss(const char *path, GError **error);
