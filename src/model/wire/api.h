/* What differs between the two APIs that servers speak, and the parts that they share. */
#pragma once

#include "model/draft.h"
#include "model/question.h"

typedef struct {
	const char *path;      /* beneath the base URL */
	const char *limit_key; /* the field that holds max_tokens */
	const char *list_key;  /* the field that holds the conversation */

	/* Adds the tools, and the fields that only this API has. `effort` may be NULL. */
	void (*add_fields)(json_object *body, const Question *question, const char *effort);
	void (*add_message)(json_object *list, const Message *message, guint position,
			    const char *server);
	/* Adds an event, or a whole response, to the draft. `text` is what `event` was read from.
	 */
	void (*take_event)(Draft *draft, json_object *event, const char *text);
} Wire;

extern const Wire wire_chat, wire_responses;

/* Adds an object to `list`, with `key` set to `value`, and returns it. */
json_object *api_add_item(json_object *list, const char *key, const char *value);
void api_describe_tool(json_object *object, const ToolOffer *tool);
/* Sets name and schema of a JSON format that admits only `choices`. */
void api_describe_choices(json_object *object, Strings choices);
/* Enforces what the question demands by a grammar. False when there is none, or the server takes
 * none. */
bool api_add_grammar(json_object *body, const Question *question);
