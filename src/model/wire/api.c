#include "model/wire/api.h"

#include "model/family.h"
#include "model/wire/grammar.h"

json_object *api_add_item(json_object *list, const char *key, const char *value)
{
	json_object *item = json_object_new_object();

	json_set_string(item, key, value);
	json_object_array_add(list, item);
	return item;
}

void api_describe_tool(json_object *object, const ToolOffer *tool)
{
	json_set_string(object, "name", tool->name);
	json_set_string(object, "description", tool->description);
	json_object_object_add(object, "parameters", json_parse(tool->schema, -1, NULL));
}

void api_describe_choices(json_object *object, Strings choices)
{
	json_object *schema = json_add_object(object, "schema");

	json_set_string(object, "name", "choice");
	json_set_string(schema, "type", "string");
	json_set_strings(schema, "enum", choices);
}

bool api_add_grammar(json_object *body, const Question *question)
{
	/* A grammar holds from the first token on, so it would rule out a message's header. */
	bool taken = g_str_equal(question->target->server, "llama-server") &&
		     !family_of(question->target)->has_headers;
	g_autofree char *grammar = taken ? grammar_for(question) : NULL;

	json_set_string(body, "grammar", grammar);
	/* The server's own grammar for calls allows any text before them, and excludes another. */
	if (grammar && question->tool_count)
		json_set_string(body, "tool_choice", "none");
	return grammar;
}
