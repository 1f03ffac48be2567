/* The variables of a command. */
#pragma once

#include "sandbox/stage.h"

/* All the variables of a command, caged or not. */
GStrv environment_build(const Command *command);

/* Appends the options that set them, and mounts the build cache and the scratch folder. */
void environment_set(const Stage *stage, GString *args);
