#include "model/grammar.h"

/* Named after the types of JSON Schema. No white space is free, since each costs a token. */
#define VALUES                                                                                     \
	"\nstring ::= \"\\\"\" ([^\"\\\\\\x00-\\x1f] | \"\\\\\" [\"\\\\nrt])* \"\\\"\""            \
	"\ninteger ::= \"-\"? [0-9]+"                                                              \
	"\nnumber ::= integer (\".\" [0-9]+)?"                                                     \
	"\nboolean ::= \"true\" | \"false\""                                                       \
	"\narray ::= \"[\" (number | string) (\", \" (number | string))* \"]\""

/* Every format's calls begin with a bracket. */
#define WORDS "root ::= [^<{\\[ \\n] [^\\x00]*"

G_GNUC_PRINTF(2, 3) static void append_literal(GString *out, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	json_quote(g_string_append_c(out, ' '), text, -1);
}

static void append_value(GString *out, json_object *property)
{
	json_object *values = json_get(property, "enum", json_type_array);

	g_string_append_printf(out, " (%s", values ? "" : json_get_string(property, "type"));
	for (gsize i = 0; i < json_length(values); i++)
		append_literal(g_string_append(out, i ? " |" : ""), "%s",
			       json_text(json_object_array_get_idx(values, i)));
	g_string_append_c(out, ')');
}

/* A call as bare JSON, which the decoder knows whatever the model's own syntax. */
static void append_call(GString *out, const ToolOffer *form)
{
	g_autoptr(json_object) schema = json_parse(form->schema, -1, NULL);
	g_auto(GStrv) required = json_get_strings(schema, "required");
	json_object *properties = json_get(schema, "properties", json_type_object);
	const char *comma = "";

	append_literal(out, "{\"name\": \"%s\", \"arguments\": {", form->name);
	json_object_object_foreach(properties, name, property) {
		/* The first may be left out only if no comma depends on it. */
		bool optional = !strv_has((Strings)required, name) &&
				(*comma || json_object_object_length(properties) == 1);

		append_literal(g_string_append(out, " ("), "%s\"%s\": ", comma, name);
		append_value(out, property);
		g_string_append(out, optional ? ")?" : ")");
		comma = ", ";
	}
	append_literal(out, "}}");
}

char *grammar_for(const Question *question)
{
	GString *out;

	if (strv_is_empty(question->choices) && question->form_count == 0)
		return question->must_answer ? g_strdup(WORDS) : NULL;
	out = g_string_new("root ::=");
	strv_foreach(choice, question->choices)
		append_literal(g_string_append(out, choice == question->choices ? "" : " |"), "%s",
			       *choice);
	for (guint i = 0; i < question->form_count; i++)
		append_call(g_string_append(out, i ? " |" : ""), &question->forms[i]);
	return g_string_free(g_string_append(out, question->form_count ? VALUES : ""), FALSE);
}
