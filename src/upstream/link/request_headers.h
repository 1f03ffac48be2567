/* The HTTP headers that repeat parts of a stateless request, for proxies to route it by. */
#pragma once

#include "json/raw.h"

/* Adds "Name: value" strings for the method, the name, and the arguments that `schema` marks. */
void request_headers_add(GPtrArray *headers, const char *method, Raw params, Raw schema);

/* Whether there may be an `x-mcp-header` mark anywhere in `json`. */
bool request_headers_has_marks(Raw json);

/* Whether the `x-mcp-header` marks in a tool's input schema keep the protocol's rules. */
bool request_headers_accepts(Raw schema);
