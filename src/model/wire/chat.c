/* The Chat Completions API. */
#include "model/calls/formats.h"
#include "model/odds.h"
#include "model/wire/api.h"
#include "json/loose.h"

static void add_llama_fields(json_object *body, const Question *question)
{
	json_set_bool(body, "return_progress", true);
	/* The server then joins the opening and the rest itself, as they stand in its prompt. */
	if (question->opening)
		json_set_bool(body, "echo", true);
	/* We may hang up before the counts at the end. */
	if (question->is_complete)
		json_set_bool(body, "timings_per_token", true);
}

static void add_fields(json_object *body, const Question *question, const char *effort)
{
	json_object *tools = question->tool_count ? json_add_array(body, "tools") : NULL;

	for (guint i = 0; i < question->tool_count; i++)
		api_describe_tool(
			json_add_object(api_add_item(tools, "type", "function"), "function"),
			&question->tools[i]);
	json_set_bool(json_add_object(body, "stream_options"), "include_usage", true);
	json_set_string(body, "reasoning_effort", effort);
	if (g_str_equal(question->target->server, "llama-server"))
		add_llama_fields(body, question);
	if (question->seed)
		json_set_int(body, "seed", question->seed);
	if (question->wants_odds) {
		json_set_bool(body, "logprobs", true);
		json_set_int(body, "top_logprobs", ODDS_CHOICES);
	}
	if (question->opening) {
		json_set_bool(body, "continue_final_message", true);
		json_set_bool(body, "add_generation_prompt", false);
	}
	if (!api_add_grammar(body, question) && !strv_is_empty(question->choices)) {
		json_object *format = json_add_object(body, "response_format");

		json_set_string(format, "type", "json_schema");
		api_describe_choices(json_add_object(format, "json_schema"), question->choices);
	}
}

static void add_message(json_object *list, const Message *message, guint position,
			const char *server)
{
	json_object *item = api_add_item(list, "role", message->role), *calls = NULL;

	json_set_string(item, "content", message->content);
	json_set_string(item, "tool_call_id", message->call_id);
	/* LM Studio and vLLM have used both names, by model and by version. */
	if (!g_str_equal(server, "ollama"))
		json_set_string(item, "reasoning_content", message->reasoning);
	if (strv_has(STRINGS("ollama", "vllm", "lmstudio"), server))
		json_set_string(item, "reasoning", message->reasoning);
	if (message->calls->len)
		calls = json_add_array(item, "tool_calls");
	for (guint i = 0; i < message->calls->len; i++) {
		const ToolCall *call = message->calls->pdata[i];
		json_object *entry = api_add_item(calls, "id", call->id), *function;

		json_set_string(entry, "type", "function");
		function = json_add_object(entry, "function");
		json_set_string(function, "name", call->name);
		json_set_string(function, "arguments", call->arguments);
	}
}

/* `part` is "delta" or "message"; `position` is the entry's among the tool calls. */
static const char *find_arguments(const char *text, const char *part, guint position)
{
	const char *delta = loose_member(loose_item(loose_member(text, "choices"), 0), part);
	const char *entry = loose_item(loose_member(delta, "tool_calls"), position);

	return loose_member(loose_member(entry, "function"), "arguments");
}

static void take_calls(Draft *draft, json_object *delta, const char *text, const char *part)
{
	json_object *entries = json_get(delta, "tool_calls", json_type_array);
	json_object *old = json_get(delta, "function_call", json_type_object);

	for (guint i = 0; i < json_length(entries) && draft->calls->len <= MAX_CALLS; i++) {
		json_object *entry = json_object_array_get_idx(entries, i);
		json_object *function = json_get(entry, "function", json_type_object);
		json_object *arguments = json_object_object_get(function, "arguments");
		gint64 index = json_get_int(entry, "index", *part == 'm' ? (gint64)i : -1);
		DraftCall *call = draft_call(draft, index, json_get_string(entry, "id"),
					     json_get_string(function, "name"));

		if (arguments && !json_object_is_type(arguments, json_type_string))
			draft_append_value(draft, call, find_arguments(text, part, i));
		else
			draft_append(draft, call->arguments, arguments);
	}
	if (old)
		draft_append(draft,
			     draft_call(draft, -1, NULL, json_get_string(old, "name"))->arguments,
			     json_object_object_get(old, "arguments"));
}

static void take_text(Draft *draft, json_object *delta)
{
	json_object *content = json_object_object_get(delta, "content");
	json_object *reasoning = json_get(delta, "reasoning_content", json_type_string);

	/* Some servers send the same reasoning under both names. */
	if (!json_object_get_string_len(reasoning))
		reasoning = json_object_object_get(delta, "reasoning");
	draft_append(draft, draft->reasoning, reasoning);
	draft_append(draft, draft->content, content);
	for (gsize i = 0; i < json_length(content); i++)
		draft_append(draft, draft->content,
			     json_object_object_get(json_object_array_get_idx(content, i), "text"));
}

static void take_ending(Draft *draft, const char *reason)
{
	static const char *const cuts[] = { "length",	      "max_tokens", "model_length",
					    "content_filter", "repetition", NULL };
	Ending ending = ENDING_STOP;

	if (text_is_blank(reason) || g_str_equal(reason, "null"))
		return;
	if (strv_has(STRINGS("error", "abort"), reason) && !draft->failure)
		draft->failure = g_strdup_printf("the reply ended with '%s'", reason);
	if (strv_has(cuts, reason))
		ending = ENDING_CUT;
	else if (strv_has(STRINGS("tool_calls", "function_call"), reason))
		ending = ENDING_CALLS;
	draft->ending = MAX(draft->ending, ending);
}

static void take_counts(Draft *draft, json_object *event)
{
	json_object *usage = json_get(event, "usage", json_type_object);
	json_object *details = json_get(usage, "prompt_tokens_details", json_type_object);
	json_object *progress = json_get(event, "prompt_progress", json_type_object);
	/* Beside progress, llama-server sends the timings of the request before. */
	json_object *timings = progress ? NULL : json_get(event, "timings", json_type_object);
	int total = draft_count(progress, "total", 0);

	draft->cached_tokens = draft_count(timings, "cache_n", draft->cached_tokens);
	draft->cached_tokens = draft_count(details, "cached_tokens", draft->cached_tokens);
	draft->prompt_tokens = draft_count(usage, "prompt_tokens", draft->prompt_tokens);
	draft->tokens = draft_count(timings, "predicted_n", draft->tokens);
	draft->tokens = draft_count(usage, "completion_tokens", draft->tokens);
	if (total) {
		/* For a stream that we stop, these are the only counts there will be. */
		draft->prompt_tokens = total;
		draft->cached_tokens = draft_count(progress, "cache", 0);
		draft->prompt_percent =
			MIN(100, 100.0 * draft_count(progress, "processed", 0) / total);
	}
}

static void take_event(Draft *draft, json_object *event, const char *text)
{
	json_object *choices = json_get(event, "choices", json_type_array);
	json_object *choice = json_length(choices) ? json_object_array_get_idx(choices, 0) : NULL;
	const char *part = json_get(choice, "delta", json_type_object) ? "delta" : "message";
	json_object *delta = json_get(choice, part, json_type_object);

	if (!draft->model)
		draft->model = g_strdup(json_get_string(event, "model"));
	take_counts(draft, event);
	if (json_get_int(choice, "index", 0) != 0)
		return;
	/* A whole message after deltas only says them again. */
	if (*part == 'd' || !draft->bytes) {
		take_text(draft, delta);
		odds_take(draft->odds, json_get(choice, "logprobs", json_type_object));
		take_calls(draft, delta, text, part);
	}
	if (*part == 'm' && delta)
		take_ending(draft, "stop");
	take_ending(draft, json_get_string(choice, "finish_reason"));
}

const Wire wire_chat = {
	.path = "/chat/completions",
	.limit_key = "max_tokens",
	.list_key = "messages",
	.add_fields = add_fields,
	.add_message = add_message,
	.take_event = take_event,
};
