#include "config/schema/keys.h"

#include "base/error.h"
#include "config/schema/schema.h"

#define MAX_KEY_BYTES 256

static bool has_members(const Field *field)
{
	return field->type == FIELD_RECORD || field->type == FIELD_MAP;
}

/* The whole key of a row with this name, for someone who has left out its section. */
static char *find_anywhere(const Record *record, const char *name)
{
	if (record_field(record, name, NULL))
		return g_strdup(name);
	for (const Field *field = record->fields; field->name; field++) {
		g_autofree char *inner =
			has_members(field) ? find_anywhere(field->record, name) : NULL;

		if (inner)
			return g_strconcat(field->name, field->type == FIELD_MAP ? ".NAME." : ".",
					   inner, NULL);
	}
	return NULL;
}

/* An entry's name runs up to the first part that is one of its keys, else up to the last part. */
static Strings take_entry(const Record *record, Strings parts, GStrvBuilder *path)
{
	g_autoptr(GString) name = g_string_new(*parts++);

	for (; *parts && parts[1] && !record_field(record, *parts, NULL); parts++)
		g_string_append_printf(name, ".%s", *parts);
	g_strv_builder_add(path, name->str);
	return parts;
}

static bool descend(const Record *record, Strings parts, GStrvBuilder *path, SettingKey *key,
		    GError **error)
{
	const Field *field = key->field = record_field(record, *parts++, error);

	if (!field)
		return false;
	g_strv_builder_add(path, field->name);
	key->central |= field->central;
	if (*parts && field->type == FIELD_MAP) {
		parts = take_entry(field->record, parts, path);
		key->field = NULL;
	}
	if (!*parts)
		return true;
	if (!has_members(field))
		return error_set(error, ERR_NOT_FOUND, "'%s' has no keys of its own; name it alone",
				 field->name);
	return descend(field->record, parts, path, key, error);
}

bool key_parse(const char *dotted, SettingKey *key, GError **error)
{
	g_autoptr(GStrvBuilder) path = g_strv_builder_new();
	g_auto(GStrv) parts = strlen(dotted) <= MAX_KEY_BYTES ? g_strsplit(dotted, ".", -1) : NULL;
	g_autofree char *whole = find_anywhere(&config_record, dotted);

	if (!parts || !*parts || strv_has((Strings)parts, ""))
		return error_set(
			error, ERR_INVALID,
			"a key is up to %d bytes of names with dots between; write it like "
			"limits.max_tokens",
			MAX_KEY_BYTES);
	if (whole && !g_str_equal(whole, dotted))
		return error_set(error, ERR_NOT_FOUND, "unknown key '%s'; did you mean '%s'?",
				 dotted, whole);
	if (!descend(&config_record, (Strings)parts, path, key, error)) {
		if (parts[1])
			g_prefix_error(error, "in '%s': ", dotted);
		return false;
	}
	key->path = g_strv_builder_end(path);
	return true;
}

void key_clear(SettingKey *key)
{
	g_strfreev(key->path);
}

json_object *key_look_up(const SettingKey *key, guint depth, json_object *json)
{
	for (guint i = 0; i < depth && key->path[i]; i++)
		json = json_object_object_get(json, key->path[i]);
	return json;
}
