/*
 * Changes one key in the text of a TOML or YAML file, and leaves every other byte as it is.
 *
 * `path` names the key from the top, in bare words; tables on the way are made as needed. `value`
 * is a JSON scalar or a list of them, which both languages read too; NULL removes the key with all
 * that it holds. Errors name the line. After one, `text` is not to be used.
 */
#pragma once

#include "base/text.h"

#define MARKUP_MAX_DEPTH 64

bool toml_set(GString *text, Strings path, const char *value, GError **error);
bool yaml_set(GString *text, Strings path, const char *value, GError **error);

/* For those two. Positions are byte offsets. */

/* Puts `with` in place of a span, with the line ends that `text` has. */
void markup_replace(GString *text, gsize start, gsize end, const char *with);

/* Inserts whole lines after the line that `at` is in, or before it when `at` is its start. */
void markup_add_lines(GString *text, gsize at, const char *lines);

/* Inserts a member after the opening brace at `brace`. */
void markup_add_member(GString *text, gsize brace, bool alone, const char *member);

/* Removes a span; within braces also its comma, and its line if nothing else is left of that. */
void markup_remove(GString *text, gsize start, gsize end, bool in_braces);
