/* What a tool's parameter rows yield: the JSON Schema, and the check of a call's arguments. */
#pragma once

#include "toolbox/tool.h"

typedef enum {
	FOR_SLAVE,
	FOR_MASTER,
	FOR_TERMINAL,
} Audience;

/* A flat object schema, as JSON text. Slaves get the brief texts. */
char *params_schema(const Tool *tool, Audience audience);

/*
 * A new object of the arguments in the form that Tool.run is promised. Mends near misses in names
 * and types, never a value. `given` may be NULL. The error shows how the tool is called.
 * The arguments of a tool with its own `schema` get schema_fit().
 */
json_object *params_check(const Tool *tool, Audience audience, json_object *given, GError **error);

/* The same check alone, for a tool with `params`. The error names just the fault. */
bool params_accept(const Tool *tool, Audience audience, json_object *given, GError **error);
