/* The usage report, for the command line. */
#include "tools/catalog.h"

static const Tool tools[] = { { 0 } };

const Module usage_module = { "terminal", tools };
