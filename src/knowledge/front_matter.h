/* The front matter of a Markdown file: the flat YAML or TOML that people really type there. */
#pragma once

#include "base/text.h"

/* The bytes that it takes at the start of `text`, fences included; 0 when there is none. */
gsize front_matter_length(const char *text);

/*
 * The values of the top-level `keys`, in any case; NULL when there are none. A list gives each of
 * its items, and a plain value is split at the characters in `separators`.
 */
GStrv front_matter_values(const char *text, Strings keys, const char *separators);
