/* Reading the modules and the configuration again. */
#include "tools/catalog.h"

static const Tool tools[] = { { 0 } };

const Module reload_module = { "reload", tools };
