/* Commands: in the cage, on the host, or over SSH. */
#include "tools/catalog.h"

static const Tool tools[] = { { 0 } };

const Module shell_module = { "shell", tools };
