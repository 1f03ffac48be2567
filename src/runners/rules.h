/* What a project tells every agent that works in it. */
#pragma once

#include "cage/cage.h"

/*
 * The start of the AGENTS.md that is nearest to the cage's start, as a paragraph for a prompt; NULL
 * without one.
 */
char *rules_load(const Cage *cage, const Masker *masker);
