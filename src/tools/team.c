/* Sessions and messages. */
#include "tools/catalog.h"

static const Tool tools[] = { { 0 } };

const Module team_module = { "team", tools };
