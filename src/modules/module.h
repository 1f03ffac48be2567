/* For modules/ alone: what a module file declares. Members are named as its keys. */
#pragma once

#include "toolbox/addon.h"

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

typedef struct {
	char *name;
	char *type, *description;
	GStrv choices;
	char *option; /* goes before its value or, for a boolean, in place of it */
	bool required;
} ModuleParam;

typedef struct {
	char *name;
	char *description;
	GStrv command;
	char *input;
	GPtrArray *parameters; /* ModuleParam */
	GStrv effects, secrets;
	bool caged;
	int timeout_seconds;
} ModuleTool;

/* Reads and checks a file. Each row's `data` is a ModuleTool. Errors name the file. */
Addon *module_read(const char *path, const char *name, GError **error);

/* The Tool.run of those rows. */
bool module_run(const Call *call, json_object *args, GString *out, GError **error);

/* Fails if a call would, for want of the program or a secret. */
bool module_probe(const Config *config, const ModuleTool *tool, GError **error);

/* A "{name}" within an argument or the input. Braces around anything else are plain text. */
typedef struct {
	const ModuleParam *param; /* NULL when there is none */
	const char *start, *end;
} Slot;

/* The first one in `text`. */
Slot module_find_slot(const ModuleTool *tool, const char *text);

static inline bool module_param_is(const ModuleParam *param, const char *type)
{
	return g_str_equal(param->type, type);
}
