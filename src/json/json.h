/*
 * Conveniences over json-c. A json_object belongs to one thread: even serialising one from two
 * threads crashes, so whatever is shared holds C structs or serialised text.
 */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>

#include "base/text.h"
#include "json/quote.h"
#include "json/raw.h"

#define JSON_MAX_DEPTH 64
#define JSON_MAX_VALUES 1100000
#define JSON_MAX_CONTAINERS 100000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/*
 * Parses exactly one JSON value (`length` -1: up to the NUL). Returns NULL with ERR_INVALID, which
 * names line and column, for anything else and for a bare `null`; with ERR_LIMIT past the
 * counts above.
 */
json_object *json_parse(const char *text, gssize length, GError **error);

/* The same for text that has been checked. */
json_object *json_parse_raw(Raw value, GError **error);

/* The same for what the gateway wrote itself, which may have any size. */
json_object *json_parse_stored(const char *text, GError **error);

/* The same for a file that a person wrote: a BOM, comments and trailing commas are fine. */
json_object *json_parse_typed(const char *text, gssize length, GError **error);

/* Compact text, owned by `value` and valid until it changes or is serialised again. */
const char *json_text(json_object *value);

/* A member of the given type, borrowed. NULL, or `fallback`, when `object` has no such member. */
json_object *json_get(json_object *object, const char *key, json_type type);
const char *json_get_string(json_object *object, const char *key);
gint64 json_get_int(json_object *object, const char *key, gint64 fallback);
bool json_get_bool(json_object *object, const char *key);

/* A new list of the strings in an array member; NULL when there is no such array. */
GStrv json_get_strings(json_object *object, const char *key);

/* The length of an array; 0 for NULL and for other types. */
gsize json_length(json_object *array);

/* Sets a member. A NULL `text` or `list` sets nothing. */
void json_set_string(json_object *object, const char *key, const char *text);
void json_set_strings(json_object *object, const char *key, Strings list);
void json_set_int(json_object *object, const char *key, gint64 number);
void json_set_double(json_object *object, const char *key, double number);
void json_set_bool(json_object *object, const char *key, bool flag);

/* Adds an empty object or array as a member and returns it, borrowed. */
json_object *json_add_object(json_object *object, const char *key);
json_object *json_add_array(json_object *object, const char *key);

/* Adds an empty object to an array and returns it, borrowed. */
json_object *json_append_object(json_object *array);

/* Lays `over` on `base`: objects merge member by member, all else replaces, null removes. */
void json_merge(json_object *base, json_object *over);
