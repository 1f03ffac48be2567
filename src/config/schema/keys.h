/* Dotted keys, read against the schema. The name of an entry may itself hold dots. */
#pragma once

#include "json/record.h"

typedef struct {
	GStrv path;	    /* the names of the members from the top */
	const Field *field; /* NULL for a whole entry of a map */
	bool central;	    /* it, or a section around it, is the central file's alone */
} SettingKey;

/* Fills the zeroed `key`. An unknown one fails with the nearest. */
bool key_parse(const char *dotted, SettingKey *key, GError **error);

void key_clear(SettingKey *key);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SettingKey, key_clear)

/* What `json` has at the first `depth` names of the path, borrowed; or NULL. */
json_object *key_look_up(const SettingKey *key, guint depth, json_object *json);
