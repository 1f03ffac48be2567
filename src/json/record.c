#include "json/record.h"

#include <math.h>

#include "base/error.h"
#include "json/raw.h"

#define MAX_CHOICES 100

#define AT(Type, base, field) G_STRUCT_MEMBER(Type, base, (field)->offset)

/* Where in the document a value stands, and how that is read. */
typedef struct {
	const char *key; /* dotted; empty at the top */
	const char *folder;
	bool thorough;
	char **culprit; /* may be NULL */
} Place;

static bool read_record(const Record *record, json_object *json, Place place, void *into,
			GError **error);
static void clear_field(const Field *field, void *value);

static Place place_at(Place place, const char *key)
{
	place.key = key;
	return place;
}

static char *key_within(Place place, const char *name)
{
	return g_strconcat(place.key, *place.key ? "." : "", name, NULL);
}

/* The innermost key that is blamed stays. Returns false. */
static bool blame(Place place)
{
	if (place.culprit && !*place.culprit)
		*place.culprit = g_strdup(place.key);
	return false;
}

/* What stands in the wrong place may be a credential, so only a short word is repeated. */
static const char *describe(json_object *json)
{
	if (json_object_is_type(json, json_type_object))
		return "an object";
	if (json_object_is_type(json, json_type_array))
		return "an array";
	return json_object_get_string_len(json) > 12 ? "a string" : json_text(json);
}

static bool expect(bool holds, Place place, const char *what, json_object *json, GError **error)
{
	return holds || error_set(error, ERR_INVALID, "'%s' must be %s, not %s",
				  *place.key ? place.key : "the top level", what, describe(json));
}

static bool path_is_foreign(const char *path)
{
	return strchr("$%\\", *path) || (g_ascii_isalpha(path[0]) && path[1] == ':');
}

static char *read_string(const Field *field, json_object *json, Place place, GError **error)
{
	const char *text = json_object_get_string(json);
	g_autofree char *expanded = NULL;
	bool is_text = json_object_is_type(json, json_type_string) &&
		       strlen(text) == (gsize)json_object_get_string_len(json);

	if (!expect(is_text, place, "a string", json, error))
		return NULL;
	if (field->choices && !strv_has(field->choices, text)) {
		error_set_unknown(error, place.key, text, field->choices);
		return NULL;
	}
	if (place.thorough && field->vet && !field->vet(text, error)) {
		g_prefix_error(error, "in '%s': ", place.key);
		return NULL;
	}
	if (!field->path)
		return g_strdup(text);
	if (!expect(*text, place, "a path", json, error))
		return NULL;
	if (place.thorough && path_is_foreign(text)) {
		error_set(error, ERR_INVALID,
			  "'%s' knows neither drive letters nor variables; write it like "
			  "/mnt/c/src or "
			  "~/src",
			  place.key);
		return NULL;
	}
	expanded = path_expand(text);
	return g_canonicalize_filename(expanded, place.folder);
}

static bool read_strings(const Field *field, json_object *json, Place place, GStrv *into,
			 GError **error)
{
	bool lone = !json_object_is_type(json, json_type_array);
	gsize count = lone ? 1 : json_length(json);

	*into = g_new0(char *, count + 1);
	for (gsize i = 0; i < count; i++) {
		json_object *item = lone ? json : json_object_array_get_idx(json, i);

		(*into)[i] = read_string(field, item, place, error);
		if (!(*into)[i])
			return false;
	}
	return true;
}

static bool read_number(const Field *field, json_object *json, Place place, void *into,
			GError **error)
{
	bool whole = field->type != FIELD_DOUBLE;
	double number = json_object_get_double(json);
	bool fits = json_object_is_type(json, json_type_int) ||
		    (json_object_is_type(json, json_type_double) &&
		     (!whole || number == floor(number)));

	if (!fits && number != 0 && json_object_is_type(json, json_type_string))
		return error_set(error, ERR_INVALID, "'%s' must be a number; leave out the quotes",
				 place.key);
	if (!expect(fits, place, whole ? "a whole number" : "a number", json, error))
		return false;
	if ((field->min != 0 || field->max != 0) && !(number >= field->min && number <= field->max))
		return error_set(error, ERR_INVALID,
				 "'%s' must lie between %.10g and %.10g, not %s", place.key,
				 field->min, field->max, json_text(json));
	if (field->type == FIELD_INT)
		AT(int, into, field) = json_object_get_int(json);
	else if (field->type == FIELD_TIME)
		AT(gint64, into, field) = json_object_get_int64(json);
	else
		AT(double, into, field) = number;
	return true;
}

static void *add_entry(GPtrArray *entries, const Record *record)
{
	void *entry = g_malloc0(record->size);

	g_ptr_array_add(entries, entry);
	return entry;
}

static bool read_list(const Record *record, json_object *json, Place place, GPtrArray *into,
		      GError **error)
{
	if (!expect(json_object_is_type(json, json_type_array), place, "an array", json, error))
		return false;
	for (gsize i = 0; i < json_length(json); i++) {
		if (!read_record(record, json_object_array_get_idx(json, i), place,
				 add_entry(into, record), error))
			return false;
	}
	return true;
}

static bool read_map(const Record *record, json_object *json, Place place, GPtrArray *into,
		     GError **error)
{
	if (!expect(json_object_is_type(json, json_type_object), place, "an object", json, error))
		return false;
	json_object_object_foreach(json, name, value) {
		g_autofree char *key = key_within(place, name);
		char **entry = value ? add_entry(into, record) : NULL;

		if (!entry)
			continue;
		*entry = g_strdup(name);
		if (!read_record(record, value, place_at(place, key), entry, error))
			return blame(place_at(place, key));
	}
	return true;
}

static bool read_value(const Field *field, json_object *json, Place place, void *into,
		       GError **error)
{
	switch (field->type) {
	case FIELD_STRING:
		AT(char *, into, field) = read_string(field, json, place, error);
		return AT(char *, into, field);
	case FIELD_STRINGS:
		return read_strings(field, json, place, &AT(GStrv, into, field), error);
	case FIELD_BOOL:
		AT(bool, into, field) = json_object_get_boolean(json);
		return expect(json_object_is_type(json, json_type_boolean), place, "true or false",
			      json, error);
	case FIELD_JSON:
		AT(char *, into, field) = g_strdup(json_text(json));
		return expect(json_object_is_type(json, json_type_object), place, "an object", json,
			      error);
	case FIELD_RECORD:
		return read_record(field->record, json, place, &AT(char, into, field), error);
	case FIELD_LIST:
		AT(GPtrArray *, into, field) = g_ptr_array_new();
		return read_list(field->record, json, place, AT(GPtrArray *, into, field), error);
	case FIELD_MAP:
		AT(GPtrArray *, into, field) = g_ptr_array_new();
		return read_map(field->record, json, place, AT(GPtrArray *, into, field), error);
	default:
		return read_number(field, json, place, into, error);
	}
}

bool record_takes_list(const Field *field)
{
	return field->type == FIELD_STRINGS || field->type == FIELD_LIST;
}

static bool read_field(const Field *field, json_object *json, Place place, void *into,
		       GError **error)
{
	if (record_takes_list(field) || json_length(json) == 0)
		return read_value(field, json, place, into, error);
	if (place.thorough && json_length(json) > MAX_CHOICES)
		return error_set(error, ERR_LIMIT, "'%s' is a choice of more than %d; remove some",
				 place.key, MAX_CHOICES);
	for (gsize i = 1; place.thorough && i < json_length(json); i++) {
		if (!read_value(field, json_object_array_get_idx(json, i), place, into, error))
			return false;
		clear_field(field, into);
	}
	return read_value(field, json_object_array_get_idx(json, 0), place, into, error);
}

const Field *record_field(const Record *record, const char *name, GError **error)
{
	g_auto(GStrv) names = NULL;

	for (const Field *field = record->fields; field->name; field++) {
		if (g_str_equal(field->name, name))
			return field;
	}
	for (const Field *field = record->fields; error && field->name; field++)
		strv_add(&names, field->name);
	error_set_unknown(error, "key", name, (Strings)names);
	return NULL;
}

static bool check_keys(const Record *record, json_object *json, Place place, GError **error)
{
	json_object_object_foreach(json, name, value) {
		g_autofree char *key = NULL;

		(void)value;
		if (g_str_equal(name, "$schema") || record_field(record, name, error))
			continue;
		if (*place.key)
			g_prefix_error(error, "in '%s': ", place.key);
		key = key_within(place, name);
		return blame(place_at(place, key));
	}
	return true;
}

/* Most keys are absent, and starting json-c's parser costs more than all else for one of them. */
static json_object *make_fallback(const Field *field)
{
	if (field->fallback && field->type == FIELD_INT)
		return json_object_new_int64(g_ascii_strtoll(field->fallback, NULL, 10));
	if (field->fallback)
		return json_parse(field->fallback, -1, NULL);
	if (field->type == FIELD_RECORD || field->type == FIELD_MAP)
		return json_object_new_object();
	return field->type == FIELD_LIST ? json_object_new_array() : NULL;
}

static bool read_record(const Record *record, json_object *json, Place place, void *into,
			GError **error)
{
	if (!expect(json_object_is_type(json, json_type_object), place, "an object", json, error) ||
	    !check_keys(record, json, place, error))
		return false;
	for (const Field *field = record->fields; field->name; field++) {
		g_autofree char *key = key_within(place, field->name);
		g_autoptr(json_object) value =
			json_object_get(json_object_object_get(json, field->name));

		if (!value && field->required)
			return error_set(error, ERR_INVALID, "'%s' is missing; add it", key);
		if (!value)
			value = make_fallback(field);
		if (value && !read_field(field, value, place_at(place, key), into, error))
			return blame(place_at(place, key));
	}
	if (!record->check || record->check(into, error))
		return true;
	if (*place.key)
		g_prefix_error(error, "in '%s': ", place.key);
	return false;
}

bool record_read(const Record *record, json_object *json, const char *folder, void *into,
		 GError **error)
{
	return read_record(record, json, (Place){ .key = "", .folder = folder }, into, error);
}

bool record_read_typed(const Record *record, json_object *json, const char *folder, bool thorough,
		       void *into, char **culprit, GError **error)
{
	return read_record(record, json, (Place){ "", folder, thorough, culprit }, into, error);
}

bool record_parse(const Record *record, const char *text, void *into, GError **error)
{
	g_autoptr(json_object) json = json_parse_stored(text, error);

	return json && record_read(record, json, NULL, into, error);
}

static void write_record(const Record *record, const void *from, GString *out);

static void write_entries(const Field *field, const GPtrArray *entries, GString *out)
{
	bool named = field->type == FIELD_MAP;

	g_string_append_c(out, named ? '{' : '[');
	for (guint i = 0; entries && i < entries->len; i++) {
		if (named) {
			json_quote_bytes(out, *(char **)entries->pdata[i]);
			g_string_append_c(out, ':');
		}
		write_record(field->record, entries->pdata[i], out);
		g_string_append_c(out, ',');
	}
	raw_close(out, named ? '}' : ']');
}

static void write_strings(Strings strings, GString *out)
{
	g_string_append_c(out, '[');
	strv_foreach(string, strings) {
		json_quote_bytes(out, *string);
		g_string_append_c(out, ',');
	}
	raw_close(out, ']');
}

/* Takes `value`. */
static void write_json(json_object *value, GString *out)
{
	g_string_append(out, json_text(value));
	json_object_put(value);
}

static void write_value(const Field *field, const void *from, GString *out)
{
	switch (field->type) {
	case FIELD_STRING:
		json_quote_bytes(out, AT(char *, from, field));
		break;
	case FIELD_STRINGS:
		write_strings(AT(Strings, from, field), out);
		break;
	case FIELD_INT:
		g_string_append_printf(out, "%d", AT(int, from, field));
		break;
	case FIELD_TIME:
		g_string_append_printf(out, "%" G_GINT64_FORMAT, AT(gint64, from, field));
		break;
	case FIELD_DOUBLE:
		write_json(json_object_new_double(AT(double, from, field)), out);
		break;
	case FIELD_BOOL:
		g_string_append(out, AT(bool, from, field) ? "true" : "false");
		break;
	case FIELD_JSON:
		write_json(json_parse(AT(char *, from, field), -1, NULL), out);
		break;
	case FIELD_RECORD:
		write_record(field->record, &AT(char, from, field), out);
		break;
	case FIELD_LIST:
	case FIELD_MAP:
		write_entries(field, AT(GPtrArray *, from, field), out);
		break;
	}
}

static bool is_absent(const Field *field, const void *from)
{
	return (field->type == FIELD_STRING || field->type == FIELD_STRINGS ||
		field->type == FIELD_JSON) &&
	       !AT(void *, from, field);
}

static void write_record(const Record *record, const void *from, GString *out)
{
	g_string_append_c(out, '{');
	for (const Field *field = record->fields; field->name; field++) {
		if (is_absent(field, from))
			continue;
		json_quote_bytes(out, field->name);
		write_value(field, from, g_string_append_c(out, ':'));
		g_string_append_c(out, ',');
	}
	raw_close(out, '}');
}

char *record_print(const Record *record, const void *from)
{
	GString *out = g_string_sized_new(1024);

	write_record(record, from, out);
	return g_string_free(out, FALSE);
}

void record_copy(const Record *record, const void *from, void *into)
{
	g_autofree char *text = record_print(record, from);

	g_warn_if_fail(record_parse(record, text, into, NULL));
}

static void free_entries(const Field *field, GPtrArray *entries)
{
	if (!entries)
		return;
	for (guint i = 0; i < entries->len; i++) {
		if (field->type == FIELD_MAP)
			g_free(*(char **)entries->pdata[i]);
		record_clear(field->record, entries->pdata[i]);
		g_free(entries->pdata[i]);
	}
	g_ptr_array_unref(entries);
}

static void clear_field(const Field *field, void *value)
{
	if (field->type == FIELD_STRING || field->type == FIELD_JSON)
		g_clear_pointer(&AT(char *, value, field), g_free);
	else if (field->type == FIELD_STRINGS)
		g_clear_pointer(&AT(GStrv, value, field), g_strfreev);
	else if (field->type == FIELD_RECORD)
		record_clear(field->record, &AT(char, value, field));
	else if (field->type == FIELD_LIST || field->type == FIELD_MAP)
		free_entries(field, g_steal_pointer(&AT(GPtrArray *, value, field)));
}

void record_clear(const Record *record, void *value)
{
	for (const Field *field = record->fields; field->name; field++)
		clear_field(field, value);
}

bool record_walk(const Record *record, const void *value, const char *key, RecordVisit visit,
		 void *data)
{
	for (const Field *field = record->fields; field->name; field++) {
		g_autofree char *inner = key_within((Place){ .key = key }, field->name);
		const void *member = &AT(char, value, field);

		if (!(field->type == FIELD_RECORD
			      ? record_walk(field->record, member, inner, visit, data)
			      : visit(data, inner, field, member)))
			return false;
		for (guint i = 0;
		     field->type == FIELD_MAP && i < AT(GPtrArray *, value, field)->len; i++) {
			char **entry = AT(GPtrArray *, value, field)->pdata[i];
			g_autofree char *named = g_strconcat(inner, ".", *entry, NULL);

			if (!record_walk(field->record, entry, named, visit, data))
				return false;
		}
	}
	return true;
}

const void *record_find(const GPtrArray *map, const char *name)
{
	for (guint i = 0; i < map->len; i++) {
		if (g_strcmp0(*(char **)map->pdata[i], name) == 0)
			return map->pdata[i];
	}
	return NULL;
}

GStrv record_names(const GPtrArray *map)
{
	GStrv names = g_new0(char *, map->len + 1);

	for (guint i = 0; i < map->len; i++)
		names[i] = g_strdup(*(char **)map->pdata[i]);
	return names;
}
