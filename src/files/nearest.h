/* What an edit that missed may have meant. */
#pragma once

#include "files/span.h"

/*
 * "lines, 3-5:" and, below it, about `limit` bytes of the lines of `text` that are most like
 * `wanted`. NULL when none is alike.
 */
char *nearest_describe(Span text, Span wanted, gsize limit);
