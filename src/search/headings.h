/* The lines that define a name or are a heading, in any language and well enough for ranking. */
#pragma once

#include <glib.h>

/* Appends the name that each such line of `text` has, on a line of its own. */
void headings_append(const char *text, GString *out);

/* An Emphasis, as search/passage.h has it: more for such a line, and less for an import. */
float headings_weigh_line(const char *line);
