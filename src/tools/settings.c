/* Reading and changing the configuration. */
#include "tools/catalog.h"

static const Tool tools[] = { { 0 } };

const Module config_module = { "config", tools };
