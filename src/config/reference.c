#include "config/reference.h"

#include "config/schema/builtins.h"
#include "config/schema/schema.h"
#include "config/settings.h"

static const char head[] =
	"# Settings\n\n"
	"Every key, made from the schema table by `make reference`. "
	"[Configuration](configuration.md) explains\nthe files and how to change them.\n\n"
	"| Mark | Meaning |\n| --- | --- |\n"
	"| tunable | May be changed over MCP, by `config_set` |\n"
	"| central | Holds for all projects, so only the central file may set it |\n"
	"| restart | A running gateway does not take up a change |\n";

static bool is_section(const Field *field)
{
	return field->record != NULL;
}

static char *list_marks(const Field *field)
{
	g_auto(GStrv) marks = NULL;

	if (field->tunable)
		strv_add(&marks, "tunable");
	if (field->central)
		strv_add(&marks, "central");
	if (field->restart)
		strv_add(&marks, "restart");
	return strv_join((Strings)marks, ", ");
}

static void append_row(GString *out, const Field *field)
{
	g_autofree char *values = settings_describe(field);
	g_autofree char *marks = list_marks(field);
	g_autoptr(GString) doc = g_string_new(field->doc);
	const char *fallback = settings_fallback(field);

	g_string_replace(doc, "|", "\\|", 0);
	g_string_append_printf(out, "| `%s` | %s | ", field->name, values);
	if (fallback)
		g_string_append_printf(out, "`%s`", fallback);
	g_string_append_printf(out, "%s | %s | %s |\n", field->required ? "required" : "", doc->str,
			       marks);
}

static void append_built_ins(GString *out, json_object *entries)
{
	g_string_append(out, "\n| Built in | Sets |\n| --- | --- |\n");
	json_object_object_foreach(entries, name, entry)
		g_string_append_printf(
			out, "| `%s` | `%s` |\n", name,
			json_object_to_json_string_ext(entry, JSON_C_TO_STRING_SPACED));
}

static void append_record(GString *out, const Record *record, const char *prefix,
			  json_object *built_in)
{
	g_string_append(out, "\n| Key | Takes | Default | Meaning | Marks |\n"
			     "| --- | --- | --- | --- | --- |\n");
	for (const Field *field = record->fields; field->name; field++) {
		if (!is_section(field))
			append_row(out, field);
	}
	for (const Field *field = record->fields; field->name; field++) {
		bool is_map = field->type == FIELD_MAP;
		json_object *inner = json_object_object_get(built_in, field->name);
		g_autofree char *key =
			g_strconcat(prefix, field->name, is_map ? ".NAME." : ".", NULL);
		g_autofree char *marks = list_marks(field);

		if (!is_section(field))
			continue;
		g_string_append_printf(out, "\n## `%.*s`\n\n%s", (int)strlen(key) - 1, key,
				       field->doc ?: "");
		g_string_append_printf(out, *marks ? " Marks for all: %s.\n" : "%s\n", marks);
		append_record(out, field->record, key, is_map ? NULL : inner);
		if (is_map && inner)
			append_built_ins(out, inner);
	}
}

char *reference_page(void)
{
	g_autoptr(json_object) built_in = json_parse(config_builtins, -1, NULL);
	GString *out = g_string_new(head);

	append_record(g_string_append(out, "\n## Top level\n"), &config_record, "", built_in);
	return g_string_free(out, FALSE);
}

static json_object *describe_record(const Record *record);

static json_object *of_type(const char *type)
{
	json_object *schema = json_object_new_object();

	json_set_string(schema, "type", type);
	return schema;
}

static json_object *array_of(json_object *items)
{
	json_object *schema = of_type("array");

	json_object_object_add(schema, "items", items);
	return schema;
}

/* `null` removes what a lower layer has. `other` may be NULL. */
static json_object *any_of(json_object *one, json_object *other)
{
	json_object *schema = json_object_new_object(), *all = json_add_array(schema, "anyOf");

	json_object_array_add(all, one);
	if (other)
		json_object_array_add(all, other);
	json_object_array_add(all, of_type("null"));
	return schema;
}

static void set_number(json_object *schema, const char *key, double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	g_ascii_formatd(text, sizeof text, "%.15g", number);
	json_object_object_add(schema, key, json_object_new_double_s(number, text));
}

static json_object *describe_one(const Field *field)
{
	json_object *schema =
		of_type(field->type == FIELD_STRINGS ? "string" : settings_type(field));

	json_set_strings(schema, "enum", field->choices);
	if (field->min != 0 || field->max != 0) {
		set_number(schema, "minimum", field->min);
		set_number(schema, "maximum", field->max);
	}
	return schema;
}

static json_object *describe_field(const Field *field)
{
	json_object *schema;

	if (field->type == FIELD_RECORD)
		return any_of(describe_record(field->record), NULL);
	if (field->type == FIELD_LIST)
		return any_of(array_of(describe_record(field->record)), NULL);
	if (field->type == FIELD_MAP) {
		schema = of_type("object");
		json_object_object_add(schema, "additionalProperties",
				       any_of(describe_record(field->record), NULL));
		return any_of(schema, NULL);
	}
	schema = array_of(describe_one(field));
	if (!record_takes_list(field))
		json_set_int(schema, "minItems", 1);
	return any_of(describe_one(field), schema);
}

/* Nothing is required, since a lower layer may have it. */
static json_object *describe_record(const Record *record)
{
	json_object *schema = of_type("object"),
		    *properties = json_add_object(schema, "properties");

	for (const Field *field = record->fields; field->name; field++) {
		json_object *property = describe_field(field);

		json_set_string(property, "description", field->doc);
		if (field->fallback)
			json_object_object_add(property, "default",
					       json_parse(field->fallback, -1, NULL));
		json_object_object_add(properties, field->name, property);
	}
	json_set_bool(schema, "additionalProperties", false);
	return schema;
}

char *reference_schema(void)
{
	g_autoptr(json_object) schema = describe_record(&config_record);
	int flags =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	json_object_object_add(json_object_object_get(schema, "properties"), "$schema",
			       of_type("string"));
	json_set_string(schema, "$schema", "http://json-schema.org/draft-07/schema#");
	json_set_string(schema, "title", "Geselle configuration");
	/* VS Code's words for JSON with comments. */
	json_set_bool(schema, "allowComments", true);
	json_set_bool(schema, "allowTrailingCommas", true);
	return g_strconcat(json_object_to_json_string_ext(schema, flags), "\n", NULL);
}
