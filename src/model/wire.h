/* What differs between the APIs that servers speak. */
#pragma once

#include "model/draft.h"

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

const Wire *wire_of(const Target *target);

/* The question's opening if its server is to get it, else NULL. What follows sends any opening. */
const char *wire_opening(const Question *question);

/* The body that asks `question`, without the conversation. */
json_object *wire_request(const Question *question);

/* The text of `body`, with the conversation last. */
char *wire_print(json_object *body, const Question *question);

/*
 * Takes out of `body` the optional fields that `complaint` is about, or the opening out of both
 * `body` and `question`. False when there is nothing to take.
 */
bool wire_concede(json_object *body, Question *question, const char *complaint);

/* Takes out of `body` the demand for a call or a format. False when it has none. */
bool wire_relax(json_object *body);

/* For the two APIs: adds an object to `list`, with `key` set to `value`, and returns it. */
json_object *wire_add_item(json_object *list, const char *key, const char *value);
void wire_describe_tool(json_object *object, const ToolOffer *tool);
/* Sets name and schema of a JSON format that admits only `choices`. */
void wire_describe_choices(json_object *object, Strings choices);
/* Enforces what the question demands by a grammar. False when there is none, or the server takes
 * none. */
bool wire_add_grammar(json_object *body, const Question *question);
