/* What a command sees beside its roots. All of it is named here: nothing is visible by default. */
#pragma once

#include "sandbox/toolchains/substitutes.h"

/* The command that they are for. */
typedef struct {
	const char *line, *start;
	Strings env;
	bool network;
} ToolchainUse;

/* Mounts them, and returns further folders that may be shown once they are surveyed. */
GStrv toolchains_mount(Substitutes *substitutes, const Cage *cage, const ToolchainUse *use);
