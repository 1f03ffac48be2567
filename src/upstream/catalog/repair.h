/*
 * Clients check a list as a whole, so one malformed entry would cost them all the others. What is
 * valid passes with its values verbatim.
 */
#pragma once

#include "json/raw.h"

/*
 * Appends the members of a list's entry, less `name` and the tool's `inputSchema`, each followed by
 * a comma. Returns whether it left something out or changed it.
 */
bool repair_entry(GString *out, Raw entry);

typedef enum {
	SCHEMA_VALID,
	SCHEMA_REPAIRED,
	SCHEMA_HOPELESS, /* describes no object, or is nested too deeply */
} SchemaVerdict;

/* Appends a tool's schema, which may be absent, as a valid object schema. */
SchemaVerdict repair_schema(GString *out, Raw schema);
