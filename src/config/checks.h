/* What a configuration must satisfy beyond its rows. */
#pragma once

#include "config/schema/schema.h"

/* For every configuration, also one that a job stored. */
bool checks_pass(const Config *config, GError **error);

/* More, for files as they are saved now. `loaded` has the Configs so far, the central one first. */
bool checks_pass_anew(const Config *config, const GPtrArray *loaded, GError **error);
