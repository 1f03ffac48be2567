/*
 * Changes JSON that a person wrote, on the text itself. The byte order mark, line ends, layout,
 * trailing commas and every comment stay. A `path` lists the names of members from the top.
 */
#pragma once

#include "json/json.h"

/* The object in `text`, which may also be blank or all comments. Errors name the line. */
json_object *jsonc_parse(const char *text, GError **error);

/*
 * `text` with the member at `path` set to the JSON text `value`, laid out like its neighbours, or
 * removed if `value` is NULL. Objects on the way are made. Fails if jsonc_parse() does, or if
 * something on the way is no object.
 */
char *jsonc_set(const char *text, Strings path, const char *value, GError **error);

/* As much of the dotted `key` as `text` has, as a path; names may hold dots. Sets `line`, or 0. */
GStrv jsonc_trace(const char *text, const char *key, guint *line);

/* Refuses an object that has a name twice, since json-c would silently drop the first. */
bool jsonc_check_twins(const char *text, GError **error);
