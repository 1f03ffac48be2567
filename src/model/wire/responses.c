/* The Responses API, without state on the server: each request holds the whole conversation. */
#include "model/calls/formats.h"
#include "model/wire/api.h"
#include "json/loose.h"

static void add_fields(json_object *body, const Question *question, const char *effort)
{
	json_object *tools = question->tool_count ? json_add_array(body, "tools") : NULL;

	for (guint i = 0; i < question->tool_count; i++) {
		json_object *tool = api_add_item(tools, "type", "function");

		api_describe_tool(tool, &question->tools[i]);
		json_set_bool(tool, "strict", false);
	}
	json_set_bool(body, "store", false);
	if (effort)
		json_set_string(json_add_object(body, "reasoning"), "effort", effort);
	if (!api_add_grammar(body, question) && !strv_is_empty(question->choices)) {
		json_object *format = json_add_object(json_add_object(body, "text"), "format");

		json_set_string(format, "type", "json_schema");
		api_describe_choices(format, question->choices);
	}
}

static void add_part(json_object *item, const char *type, const char *text)
{
	json_set_string(api_add_item(json_add_array(item, "content"), "type", type), "text", text);
}

static void add_message(json_object *list, const Message *message, guint position,
			const char *server)
{
	json_object *item;

	if (message->reasoning) {
		g_autofree char *id = g_strdup_printf("rs_%u", position);

		item = api_add_item(list, "type", "reasoning");
		json_set_string(item, "id", id);
		json_add_array(item, "summary");
		add_part(item, "reasoning_text", message->reasoning);
		/* Ollama reads no other field, and encrypts nothing. */
		if (g_str_equal(server, "ollama"))
			json_set_string(item, "encrypted_content", message->reasoning);
	}
	if (message_is(message, "tool")) {
		item = api_add_item(list, "type", "function_call_output");
		json_set_string(item, "call_id", message->call_id);
		json_set_string(item, "output", message->content);
	} else if (*message->content || !message->calls->len) {
		item = api_add_item(list, "type", "message");
		json_set_string(item, "role", message->role);
		json_set_string(item, "content", message->content);
	}
	for (guint i = 0; i < message->calls->len; i++) {
		const ToolCall *call = message->calls->pdata[i];

		item = api_add_item(list, "type", "function_call");
		json_set_string(item, "call_id", call->id);
		json_set_string(item, "name", call->name);
		json_set_string(item, "arguments", call->arguments);
	}
}

static bool has_type(json_object *object, const char *type)
{
	return g_strcmp0(json_get_string(object, "type"), type) == 0;
}

/* Arguments that come whole replace the pieces before them. `json` is the text of `item`. */
static void take_call(Draft *draft, json_object *item, gint64 index, const char *json)
{
	json_object *arguments = json_object_object_get(item, "arguments");
	const char *id = json_get_string(item, "call_id");
	DraftCall *call = draft_call(draft, index, id, json_get_string(item, "name"));

	if (json_object_is_type(arguments, json_type_object)) {
		g_string_truncate(call->arguments, 0);
		draft_append_value(draft, call, loose_member(json, "arguments"));
	} else if (json_object_get_string_len(arguments)) {
		draft->bytes -= MIN(draft->bytes, call->arguments->len);
		draft_append(draft, g_string_truncate(call->arguments, 0), arguments);
	}
}

/* Text that comes whole counts only where none came in pieces. */
static void take_parts(Draft *draft, GString *text, json_object *parts)
{
	for (gsize i = text->len ? G_MAXSIZE : 0; i < json_length(parts); i++)
		draft_append(draft, text,
			     json_object_object_get(json_object_array_get_idx(parts, i), "text"));
}

static void take_item(Draft *draft, json_object *item, gint64 index, const char *json)
{
	if (has_type(item, "function_call")) {
		take_call(draft, item, index, json);
	} else if (has_type(item, "message")) {
		take_parts(draft, draft->content, json_object_object_get(item, "content"));
	} else if (has_type(item, "reasoning")) {
		take_parts(draft, draft->reasoning, json_object_object_get(item, "content"));
		take_parts(draft, draft->reasoning, json_object_object_get(item, "summary"));
	}
	if (g_strcmp0(json_get_string(item, "status"), "incomplete") == 0)
		draft->ending = ENDING_CUT;
}

static void take_response(Draft *draft, json_object *response, const char *json, bool cut)
{
	json_object *output = json_get(response, "output", json_type_array);
	json_object *usage = json_get(response, "usage", json_type_object);
	const char *status = json_get_string(response, "status");
	const char *items = loose_member(json, "output");
	bool replaced = false;

	for (guint i = 0; i < MIN(json_length(output), 2 * MAX_CALLS); i++) {
		json_object *item = json_object_array_get_idx(output, i);

		/* The last word on the calls is this list, whatever indexes the events had. */
		if (has_type(item, "function_call") && !replaced) {
			g_ptr_array_set_size(draft->calls, 0);
			replaced = true;
		}
		take_item(draft, item, i, loose_item(items, i));
	}
	if (!draft->model)
		draft->model = g_strdup(json_get_string(response, "model"));
	draft->prompt_tokens = draft_count(usage, "input_tokens", 0);
	draft->tokens = draft_count(usage, "output_tokens", 0);
	draft->cached_tokens = draft_count(
		json_get(usage, "input_tokens_details", json_type_object), "cached_tokens", 0);
	cut |= status && !g_str_equal(status, "completed");
	draft->ending = MAX(draft->ending, cut ? ENDING_CUT : ENDING_STOP);
	draft->closed = true;
}

static void take_event(Draft *draft, json_object *event, const char *text)
{
	json_object *delta = json_object_object_get(event, "delta");
	json_object *item = json_object_object_get(event, "item");
	json_object *response = json_object_object_get(event, "response");
	gint64 index = json_get_int(event, "output_index", -1);

	if (has_type(event, "response.output_text.delta"))
		draft_append(draft, draft->content, delta);
	else if (has_type(event, "response.reasoning_text.delta") ||
		 has_type(event, "response.reasoning_summary_text.delta"))
		draft_append(draft, draft->reasoning, delta);
	else if (has_type(event, "response.function_call_arguments.delta"))
		draft_append(draft, draft_call(draft, index, NULL, NULL)->arguments, delta);
	else if (has_type(event, "response.function_call_arguments.done"))
		take_call(draft, event, index, text);
	else if (has_type(event, "response.output_item.done") || has_type(item, "function_call"))
		take_item(draft, item, index, loose_member(text, "item"));
	else if (has_type(event, "response.completed") || has_type(event, "response.incomplete"))
		take_response(draft, response, loose_member(text, "response"),
			      has_type(event, "response.incomplete"));
	else if (has_type(event, "response.failed") && !draft->failure)
		draft->failure = g_strdup(json_text(response ? response : event));
	else if (json_get(event, "output", json_type_array))
		take_response(draft, event, text, false);
}

const Wire wire_responses = {
	.path = "/responses",
	.limit_key = "max_output_tokens",
	.list_key = "input",
	.add_fields = add_fields,
	.add_message = add_message,
	.take_event = take_event,
};
