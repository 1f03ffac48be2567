/* Connections that a session adds for itself. */
#include "tools/catalog.h"

static const Tool tools[] = { { 0 } };

const Module upstream_module = { "upstream", tools };
