/* What the cage may have to do with a failure. */
#pragma once

#include "sandbox/stage.h"

/* Fills the `obstacle` and `doubts` of a command that has failed, and may add to its notes. */
void obstacle_find(const Stage *stage, CommandResult *result);
