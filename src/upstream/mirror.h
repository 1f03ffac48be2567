/* The HTTP headers that repeat parts of a stateless request, for proxies to route it by. */
#pragma once

#include "json/raw.h"

/* Adds "Name: value" strings for the method, the name, and the arguments that `schema` marks. */
void mirror_request(GPtrArray *headers, const char *method, Raw params, Raw schema);

/* Whether there may be an `x-mcp-header` mark anywhere in `json`. */
bool mirror_has_marks(Raw json);

/* Whether the `x-mcp-header` marks in a tool's input schema keep the protocol's rules. */
bool mirror_accepts(Raw schema);
