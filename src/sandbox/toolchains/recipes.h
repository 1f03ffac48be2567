/* A guess at what a command will run, by which costly caches are prepared only when needed. */
#pragma once

#include "cage/cage.h"

/* A command's `line`, and the text of the scripts and makefiles that they name. */
char *recipes_read(const Cage *cage, const char *line, const char *start);

/* The text of a file that the cage lets be read; or NULL. */
char *recipes_read_file(const Cage *cage, const char *folder, const char *name);
