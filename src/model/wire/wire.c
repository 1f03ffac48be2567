#include "model/wire/wire.h"

#include "model/family.h"

#define CLOSING_TOKENS 16 /* that a server adds to the reasoning when it ends it */

/* A request works without these. A complaint is about one when it holds its name or `word`. */
static const struct {
	const char *key, *word;
} optional[] = {
	{ "stream_options", "include_usage" },
	{ "return_progress" },
	{ "reasoning_effort", "think" },
	{ "reasoning_effort", "reasoning" },
	{ "reasoning", "think" },
	{ "reasoning_content" },
	{ "chat_template_kwargs", "enable_thinking" },
	{ "tool_choice", "tool choice" },
	{ "response_format", "json_schema" },
	{ "text", "json_schema" },
	{ "grammar" },
	{ "temperature" },
	{ "top_p" },
	{ "store" },
	{ "seed" },
	{ "top_logprobs", "logprobs" },
	{ "logprobs" },
	{ "repeat_penalty" },
	{ "reasoning_budget_tokens" },
	{ "reasoning_budget_message" },
	{ "thinking_token_budget" },
	{ "echo" },
	{ "timings_per_token" },
};

#define VAGUE_COMPLAINT                                                                            \
	"(unknown|unrecogni[sz]ed|unsupported|unexpected|extra|additional|invalid) "               \
	"(request )?(field|param|argument|key|input|propert|option)"

const Wire *wire_of(const Target *target)
{
	return g_strcmp0(target->api, "responses") == 0 ? &wire_responses : &wire_chat;
}

/* Elsewhere a last message of the assistant may be closed, and nothing in the reply would tell. */
const char *wire_opening(const Question *question)
{
	bool allowed =
		wire_of(question->target) == &wire_chat &&
		strv_has(STRINGS("llama-server", "vllm", "lmstudio"), question->target->server) &&
		g_strcmp0(question->reasoning, "off") == 0;

	return allowed && !text_is_blank(question->opening) ? question->opening : NULL;
}

/* json-c would print 0.2 as 0.20000000000000001. */
static void set_fraction(json_object *body, const char *key, double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	g_ascii_formatd(text, sizeof text, "%g", number);
	json_object_object_add(body, key, json_object_new_double_s(number, text));
}

/* Calibration may have missed a small effect, so where it saw none, all switches are still sent. */
static bool uses_switch(const Question *question, const char *name)
{
	const char *known = question->reasoning_switch;

	return question->reasoning && !g_str_equal(question->reasoning, "default") &&
	       (!known || g_str_equal(known, "none") || g_str_equal(known, name));
}

/*
 * The server then ends the reasoning and has the model answer. That must come before we would stop
 * the stream, and leave tokens for the answer.
 */
static void add_reasoning_budget(json_object *body, const Question *question)
{
	const char *server = question->target->server;
	int limit = question->max_reasoning_tokens, budget = limit - MAX(limit / 8, CLOSING_TOKENS);

	if (question->max_tokens > 0)
		budget = MIN(budget, question->max_tokens - question->max_tokens / 4);
	if (budget > 0 && g_str_equal(server, "vllm"))
		json_set_int(body, "thinking_token_budget", budget);
	if (budget > 0 && g_str_equal(server, "llama-server")) {
		json_set_int(body, "reasoning_budget_tokens", budget);
		json_set_string(body, "reasoning_budget_message", "\n\nI will answer now.\n");
	}
}

static const char *choose_effort(const Question *question, const Family *family)
{
	if (!uses_switch(question, "effort"))
		return NULL;
	/* For a level that a model lacks, LM Studio takes the model's default, which may be high.
	 */
	if (question->target->always_reasons && g_str_equal(question->reasoning, "off"))
		return "low";
	return family_effort(family, question->reasoning);
}

static void add_settings(json_object *body, const Question *question, const Family *family)
{
	const char *level = question->reasoning;

	set_fraction(body, "temperature",
		     question->temperature < 0 ? family->temperature : question->temperature);
	set_fraction(body, "top_p", question->top_p < 0 ? family->top_p : question->top_p);
	/* Its default of 1.1 punishes the copying that edits are made of. */
	if (g_str_equal(question->target->server, "lmstudio"))
		set_fraction(body, "repeat_penalty", 1);
	add_reasoning_budget(body, question);
	if (uses_switch(question, "template"))
		family_set_variables(family, level, json_add_object(body, "chat_template_kwargs"));
	if (question->tool_count && (question->must_call || question->choices))
		json_set_string(body, "tool_choice", question->must_call ? "required" : "none");
	wire_of(question->target)->add_fields(body, question, choose_effort(question, family));
}

static void add_text(json_object *list, const Question *question, const char *role,
		     const char *text)
{
	g_autoptr(Message) message = message_new(role, text);

	wire_of(question->target)->add_message(list, message, 0, question->target->server);
}

/* In the syntax that most models know, and that we read back if the model follows it. */
static char *spell_calls(const Message *message)
{
	GString *text = g_string_new(message->content);

	for (guint i = 0; i < message->calls->len; i++) {
		const ToolCall *call = message->calls->pdata[i];

		g_string_append_printf(text, "%s<tool_call>\n{\"name\": ", text->len ? "\n" : "");
		json_quote(text, call->name, -1);
		g_string_append_printf(text, ", \"arguments\": %s}\n</tool_call>", call->arguments);
	}
	return g_string_free(text, FALSE);
}

static void add_message(json_object *list, const Question *question, guint position)
{
	Message message = *(Message *)question->messages->pdata[position];
	g_autofree char *line =
		position == 0 && uses_switch(question, "prompt")
			? family_line(family_of(question->target), question->reasoning)
			: NULL;
	g_autofree char *content = NULL;
	g_autoptr(GPtrArray) no_calls = NULL;

	if (!message.content)
		message.content = "";
	if (question->target->drops_calls && message.calls->len) {
		message.content = content = spell_calls(&message);
		message.calls = no_calls = g_ptr_array_new();
	}
	if (line && message_is(&message, "system"))
		message.content = content = g_strconcat(message.content, "\n\n", line, NULL);
	else if (line)
		add_text(list, question, "system", line);
	wire_of(question->target)->add_message(list, &message, position, question->target->server);
}

/* Its items, which are one or more, without the brackets of their list. */
static char *print_message(const Question *question, guint position)
{
	g_autoptr(json_object) list = json_object_new_array();
	const char *text;

	add_message(list, question, position);
	text = json_text(list);
	return g_strndup(text + 1, strlen(text) - 2);
}

json_object *wire_request(const Question *question)
{
	const Wire *wire = wire_of(question->target);
	const Family *family = family_of(question->target);
	g_autoptr(json_object) extra =
		question->extra ? json_parse(question->extra, -1, NULL) : NULL;
	json_object *body = json_object_new_object();

	json_set_string(body, "model", question->target->model);
	json_set_bool(body, "stream", true);
	if (question->max_tokens > 0)
		json_set_int(body, wire->limit_key, question->max_tokens);
	add_settings(body, question, family);
	if (json_object_is_type(extra, json_type_object))
		json_merge(body, extra);
	json_object_object_del(body, wire->list_key);
	return body;
}

char *wire_print(json_object *body, const Question *question)
{
	const char *key = wire_of(question->target)->list_key;
	const char *head = json_text(body);
	g_autoptr(GPtrArray) printed = NULL;
	GString *text;

	if (json_object_object_get(body, key))
		return g_strdup(head);
	printed = question->printed ? g_ptr_array_ref(question->printed)
				    : g_ptr_array_new_with_free_func(g_free);
	/* The system message may carry the switch for reasoning. */
	if (printed->len > 0)
		text_take((char **)printed->pdata, print_message(question, 0));
	while (printed->len < question->messages->len)
		g_ptr_array_add(printed, print_message(question, printed->len));
	text = g_string_new_len(head, strlen(head) - 1);
	g_string_append_printf(text, ",\"%s\":[", key);
	for (guint i = 0; i < printed->len; i++)
		g_string_append(i ? g_string_append_c(text, ',') : text, printed->pdata[i]);
	if (question->opening) {
		json_quote(g_string_append(text, ",{\"role\":\"assistant\",\"content\":"),
			   question->opening, -1);
		g_string_append_c(text, '}');
	}
	return g_string_free(g_string_append(text, "]}"), FALSE);
}

/* A body that has its own conversation can lose fields of the messages. */
static void adopt_conversation(json_object *body, const Question *question)
{
	const char *key = wire_of(question->target)->list_key;
	json_object *list = json_object_object_get(body, key) ? NULL : json_add_array(body, key);

	for (guint i = 0; list && i < question->messages->len; i++)
		add_message(list, question, i);
	if (list && question->opening)
		add_text(list, question, "assistant", question->opening);
}

static bool remove_key(json_object *object, const char *key)
{
	bool present = json_object_object_get_ex(object, key, NULL);

	json_object_object_del(object, key);
	return present;
}

static bool remove_field(json_object *body, const char *key)
{
	json_object *messages = json_get(body, "messages", json_type_array);
	bool removed = remove_key(body, key);

	/* With a grammar, this only kept the server's own grammar away. */
	if (removed && g_str_equal(key, "grammar"))
		remove_key(body, "tool_choice");
	for (gsize i = 0; i < json_length(messages); i++)
		removed |= remove_key(json_object_array_get_idx(messages, i), key);
	return removed;
}

static bool names(const char *complaint, const char *key)
{
	g_autofree char *pattern = g_strdup_printf("\\b%s\\b", key);

	return g_regex_match_simple(pattern, complaint, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool remove_opening(json_object *body, Question *question)
{
	json_object *messages = json_get(body, "messages", json_type_array);

	json_object_array_del_idx(messages, json_length(messages) - 1, 1);
	strv_foreach(key, STRINGS("continue_final_message", "add_generation_prompt", "echo"))
		remove_key(body, *key);
	question->opening = NULL;
	return true;
}

bool wire_relax(json_object *body)
{
	bool removed = remove_key(body, "response_format");

	removed |= remove_key(body, "text");
	if (g_strcmp0(json_get_string(body, "tool_choice"), "required") == 0)
		removed |= remove_key(body, "tool_choice");
	return removed;
}

bool wire_concede(json_object *body, Question *question, const char *complaint)
{
	json_object *limit = json_get(body, "max_tokens", json_type_int);
	bool removed = false;

	if (limit && names(complaint, "max_completion_tokens") && names(complaint, "instead")) {
		json_object_object_add(body, "max_completion_tokens", json_object_get(limit));
		return remove_key(body, "max_tokens");
	}
	adopt_conversation(body, question);
	for (gsize i = 0; i < G_N_ELEMENTS(optional); i++) {
		if (names(complaint, optional[i].key))
			removed |= remove_field(body, optional[i].key);
	}
	/* Servers and templates refuse an opening in words of their own. */
	if (!removed && question->opening)
		return remove_opening(body, question);
	for (gsize i = 0; i < G_N_ELEMENTS(optional) && !removed; i++) {
		if (optional[i].word && strstr(complaint, optional[i].word))
			removed = remove_key(body, optional[i].key);
	}
	if (removed ||
	    !g_regex_match_simple(VAGUE_COMPLAINT, complaint, G_REGEX_CASELESS | G_REGEX_RAW, 0))
		return removed;
	for (gsize i = 0; i < G_N_ELEMENTS(optional); i++)
		removed |= remove_field(body, optional[i].key);
	return removed;
}
