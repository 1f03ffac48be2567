#include "model/wire/grammar.h"

/* Named after the types of JSON Schema. No white space is free, since each costs a token. */
#define VALUES                                                                                     \
	"\nstring ::= \"\\\"\" ([^\"\\\\\\x00-\\x1f] | \"\\\\\" [\"\\\\nrt])* \"\\\"\""            \
	"\ninteger ::= \"-\"? [0-9]+"                                                              \
	"\nnumber ::= integer (\".\" [0-9]+)?"                                                     \
	"\nboolean ::= \"true\" | \"false\""
#define SCALARS STRINGS("string", "integer", "number", "boolean")

G_GNUC_PRINTF(2, 3) static void append_literal(GString *out, const char *format, ...)
{
	g_autofree char *text = TEXT_FORMAT_REST(format);

	json_quote(g_string_append_c(out, ' '), text, -1);
}

/* False for a type that VALUES lacks, as an upstream's tool may have. */
static bool append_value(GString *out, json_object *property)
{
	json_object *values = json_get(property, "enum", json_type_array);
	const char *type = json_get_string(property, "type");
	const char *item = json_get_string(json_get(property, "items", json_type_object), "type");

	if (json_length(values) > 0) {
		for (gsize i = 0; i < json_length(values); i++)
			append_literal(g_string_append(out, i ? " |" : " ("), "%s",
				       json_text(json_object_array_get_idx(values, i)));
		g_string_append_c(out, ')');
		return true;
	}
	if (g_strcmp0(type, "array") == 0 && item && strv_has(SCALARS, item))
		g_string_append_printf(out, " \"[\" (%s (\", \" %s)*)? \"]\"", item, item);
	else if (type && strv_has(SCALARS, type))
		g_string_append_printf(out, " %s", type);
	else
		return false;
	return true;
}

/*
 * The required parameters come first, since a comma stands only between two. Where there is none,
 * the first optional one must be given before any other.
 */
static bool append_parameters(GString *out, json_object *schema)
{
	g_auto(GStrv) required = json_get_strings(schema, "required");
	json_object *properties = json_get(schema, "properties", json_type_object);
	bool none_required = strv_is_empty((Strings)required), known = true;
	const char *comma = "";

	if (!properties || json_object_object_length(properties) == 0)
		return none_required;
	g_string_append(out, " (");
	for (int optional = 0; optional <= 1; optional++) {
		json_object_object_foreach(properties, name, property) {
			if (strv_has((Strings)required, name) == optional)
				continue;
			append_literal(g_string_append(out, " ("), "%s\"%s\": ", comma, name);
			known &= append_value(out, property);
			g_string_append(out, optional && *comma ? ")?" : ")");
			comma = ", ";
		}
	}
	g_string_append(out, none_required ? ")?" : ")");
	return known;
}

/* A call as bare JSON, which the decoder knows whatever the model's own syntax. */
static bool append_call(GString *out, const ToolOffer *form)
{
	g_autoptr(json_object) schema = json_parse(form->schema, -1, NULL);
	bool known;

	append_literal(out, "{\"name\": \"%s\", \"arguments\": {", form->name);
	known = append_parameters(out, schema);
	append_literal(out, "}}");
	return known;
}

char *grammar_for(const Question *question)
{
	bool known = !strv_is_empty(question->choices) || question->form_count > 0;
	GString *out = g_string_new("root ::=");

	strv_foreach(choice, question->choices)
		append_literal(g_string_append(out, choice == question->choices ? "" : " |"), "%s",
			       *choice);
	for (guint i = 0; i < question->form_count; i++)
		known &= append_call(g_string_append(out, i ? " |" : ""), &question->forms[i]);
	return g_string_free(g_string_append(out, question->form_count ? VALUES : ""), !known);
}
