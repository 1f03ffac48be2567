/* What an edit that missed may have meant. Lines that `skipped` touches are passed over. */
#pragma once

#include "files/span.h"

/*
 * The lines of `text` most like `wanted`, as "line, 3:\n..." or "lines, 3-5:\n...", quoting at most
 * `limit` bytes. NULL when none is near.
 */
char *nearest_describe(Span text, Span skipped, Span wanted, gsize limit);

/* How like `wanted` those lines are, up to 1; 0 when none is near. */
double nearest_rate(Span text, Span skipped, Span wanted);
