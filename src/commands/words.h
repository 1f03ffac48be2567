/*
 * The simple commands of a bash line, as far as they can be read without running it. Variables,
 * functions and scripts are not followed, so this can never be a boundary.
 */
#pragma once

#include "base/text.h"

/*
 * Each is its words without their quotes, joined by spaces, with the program's folder left out.
 * What runs under sudo, `bash -c`, ssh and the like, or in a substitution, is listed as well.
 */
GPtrArray *words_list_commands(const char *line);
