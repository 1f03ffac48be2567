/* The stdio transport: an upstream that is our child process. */
#pragma once

#include "commands/program.h"
#include "upstream/link/link.h"

Link *stdio_start(const LinkOwner *owner, const Program *program, GError **error);
