/* The stdio transport: an upstream that is our child process. */
#pragma once

#include "commands/program.h"
#include "upstream/link/link.h"

/* The child dies with the calling thread, which must therefore be the one to close the link. */
Link *stdio_start(const LinkOwner *owner, const Program *program, GError **error);
