/* The stdio transport: an upstream that is our child process. */
#pragma once

#include "commands/program.h"
#include "upstream/link.h"

/* The child dies with the calling thread, which must therefore be the one to close the link. */
Link *child_start(const LinkOwner *owner, const Program *program, GError **error);
