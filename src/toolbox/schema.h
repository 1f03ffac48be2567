/* What the gateway makes of the JSON Schema of another server's tool. Thread-safe. */
#pragma once

#include "json/raw.h"

/*
 * A valid object schema in the small part of the language that model servers can turn into a
 * grammar and a prompt: types, choices, properties, items and anyOf. It allows all that `schema`
 * does. References are written out, and other constraints move into the description.
 */
char *schema_simplify(const char *schema);

/*
 * Appends the object `arguments` with its near misses mended by a `simple` schema: "5" for an
 * integer, JSON text for an array, a name or a choice in another case, null for what may be left
 * out. What fits, or cannot be mended, stays as it was spelled; the tool's server judges it.
 */
void schema_fit(const char *simple, Raw arguments, GString *out);
