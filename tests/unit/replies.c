/* From a response's bytes to a verdict. GESELLE_FUZZ_ROUNDS makes the mutation test run longer. */
#include "base/error.h"
#include "model/ask/decoder.h"

#define MAX_TOKENS 8192
#define DONE "data: [DONE]\n\n"
#define EVENT(...) "data: " #__VA_ARGS__ "\n\n"
#define CALL(...) EVENT({ "choices" : [ { "delta" : { "tool_calls" : [__VA_ARGS__] } } ] })
#define FINISH(...) EVENT({ "choices" : [ { "delta" : {}, "finish_reason" : __VA_ARGS__ } ] })

static bool is_tool(void *data, const char *name)
{
	return strv_has(STRINGS("ls", "cat", "grep", "write", "edit"), name);
}

static char *describe(const Reply *reply)
{
	static const char *const verdicts[] = {
		"",	     "answer",	"reasoning", "empty",
		"truncated", "garbled", "repeating", "overthinking"
	};
	const Message *message = reply->doubtful ? reply->doubtful : reply->message;
	const Fault *fault = &reply->fault;
	GString *out = g_string_new(reply->doubtful ? "doubtful " : verdicts[reply->verdict]);

	g_assert_true((reply->message->calls->len > 0) == (reply->verdict == REPLY_CALLS));
	g_assert_true(!reply->doubtful || message->calls->len > 0);
	strv_foreach(text, STRINGS(message->content ? message->content : "", message->reasoning))
		g_assert_true(g_utf8_validate(*text, -1, NULL));
	if (reply->verdict == REPLY_ANSWER && !reply->doubtful)
		g_string_append_printf(out, " %s", message->content);
	for (guint i = 0; i < message->calls->len; i++) {
		const ToolCall *call = message->calls->pdata[i];
		g_autoptr(json_object) arguments = json_parse(call->arguments, -1, NULL);

		g_assert_true(json_object_is_type(arguments, json_type_object));
		g_assert_true(*call->id && g_utf8_validate(call->arguments, -1, NULL));
		if (i)
			g_assert_cmpstr(call->id, !=,
					((ToolCall *)message->calls->pdata[i - 1])->id);
		g_string_append_printf(out, "%s%s%s", i ? " " : "", call->name, call->arguments);
	}
	if (message->calls->len > 0 && fault->count > 0)
		g_string_append_printf(out, ", malformed after %u: %s(%s)", fault->position,
				       fault->tool, fault->parameter);
	return g_string_free(out, FALSE);
}

/* Feeds `stream` in pieces of `step` bytes. */
static bool decode_into(const char *stream, gsize step, int max_tokens, Reply *reply,
			GError **error)
{
	Target target = { "url", strstr(stream, "\"response") ? "responses" : "chat",
			  .model = "m" };
	Question question = { &target, .max_reasoning_tokens = 2048, .is_tool = is_tool };
	g_autoptr(Decoder) decoder = decoder_new(&question);

	for (gsize at = 0, length = strlen(stream); at < length; at += step) {
		if (!decoder_feed(decoder, stream + at, MIN(step, length - at)))
			break;
	}
	return decoder_finish(decoder, max_tokens, reply, error);
}

static char *decode(const char *stream, gsize step)
{
	g_autoptr(GError) error = NULL;
	g_auto(Reply) reply = { 0 };

	if (decode_into(stream, step, MAX_TOKENS, &reply, &error))
		return describe(&reply);
	if (error_is(error, ERR_OVERFLOW))
		return g_strdup_printf("overflow %d", reply.context_tokens);
	return g_strdup(error_is(error, ERR_UNAVAILABLE) ? "unavailable" : error->message);
}

static void expect(const char *stream, gsize step, const char *expected)
{
	g_autofree char *outcome = decode(stream, step);

	if (!g_str_equal(outcome, expected))
		g_test_message("in steps of %zu, from %zu bytes", step, strlen(stream));
	g_assert_cmpstr(outcome, ==, expected);
}

/* A stream that sends `text` in `field`, about `step` bytes an event. */
static char *stream_of(const char *field, const char *text, gsize step)
{
	GString *out = g_string_new(NULL);
	bool is_call = g_str_equal(field, "arguments");

	for (gsize length; *text; text += length) {
		length = MAX(text_fit(text, strnlen(text, step + 1), step),
			     g_utf8_skip[(guchar)*text]);
		g_string_append_printf(
			out, "data: {\"choices\":[{\"delta\":{%s\"%s\":",
			is_call ? "\"tool_calls\":[{\"function\":{\"name\":\"write\"," : "", field);
		json_quote(out, text, length);
		g_string_append(out, is_call ? "}}]}}]}\n\n" : "}}]}\n\n");
	}
	return g_string_free(g_string_append(out, FINISH("stop")), FALSE);
}

static void expect_text(const char *field, const char *text, gsize step, const char *expected)
{
	g_autofree char *stream = stream_of(field, text, step);

	expect(stream, 4096, expected);
}

static char *read_data(const char *folder, const char *name)
{
	char *text = NULL;

	g_assert_true(g_file_get_contents(
		g_test_get_filename(G_TEST_DIST, "data", folder, name, NULL), &text, NULL, NULL));
	return text;
}

static GStrv read_texts(void)
{
	g_autofree char *file = read_data("", "texts.txt");

	return g_strsplit(strstr(file, "\n== ") + 4, "\n== ", -1);
}

static void test_texts(void)
{
	g_auto(GStrv) cases = read_texts();

	g_assert_cmpuint(g_strv_length(cases), >, 50);
	strv_foreach(entry, cases) {
		g_auto(GStrv) parts = g_strsplit(strchr(*entry, '\n') + 1, "\n-> ", 2);
		const char *field =
			g_str_has_prefix(*entry, "reasoning:") ? "reasoning" : "content";
		bool itself = g_str_equal(g_strchomp(parts[1]), "answer");
		g_autofree char *expected =
			g_strjoin(" ", parts[1], itself ? parts[0] : NULL, NULL);

		expect_text(field, parts[0], 1, expected);
		expect_text(field, parts[0], 4096, expected);
	}
}

static char *stream_of_case(json_object *file)
{
	json_object *chunks = json_get(file, "chunks", json_type_array);
	GString *out = g_string_new(NULL);

	for (gsize i = 0; i < json_length(chunks); i++) {
		json_object *chunk = json_object_array_get_idx(chunks, i);

		if (json_object_is_type(chunk, json_type_string))
			g_string_append(out, json_object_get_string(chunk));
		else
			g_string_append_printf(out, "data: %s\n\n", json_text(chunk));
	}
	return g_string_free(g_string_append(out, json_object_object_get(file, "done") ? "" : DONE),
			     FALSE);
}

static GPtrArray *read_streams(void)
{
	g_autoptr(GDir) folder =
		g_dir_open(g_test_get_filename(G_TEST_DIST, "data", "replies", NULL), 0, NULL);
	GPtrArray *streams = g_ptr_array_new_with_free_func(g_free);

	for (const char *name; (name = g_dir_read_name(folder));) {
		g_autofree char *text = read_data("replies", name);
		g_autoptr(json_object) file = json_parse(text, -1, NULL);

		if (file)
			g_ptr_array_add(streams, stream_of_case(file));
	}
	g_assert_cmpuint(streams->len, >=, 60);
	return streams;
}

/* What each case must come to is checked through the gateway, by test_replies.py. */
static void test_any_boundary(void)
{
	g_autoptr(GPtrArray) streams = read_streams();

	for (guint i = 0; i < streams->len; i++) {
		g_autofree char *whole = decode(streams->pdata[i], 1 << 20);

		for (gsize step = 1; step <= 7; step += 3)
			expect(streams->pdata[i], step, whole);
	}
}

/* clang-format off */
static const char *const quirks[][2] = {
	{ CALL({"index":0,"function":{"name":"c"}}) CALL({"index":0,"function":{"name":"at","arguments":"{}"}}) DONE, "cat{}" },
	{ CALL({"function":{"arguments":"{}"}}) CALL({"function":{"name":"ls"}}) DONE, "ls{}" },
	{ CALL({"function":{"name":"ls","arguments":"{}"}},{"function":{"name":"cat","arguments":"{}"}}) DONE, "ls{} cat{}" },
	{ CALL({"function":{"name":"ls","arguments":"{a:1}"}}) CALL({"function":{"name":"ls","arguments":"{a:2}"}}) DONE, "ls{\"a\":1} ls{\"a\":2}" },
	{ CALL({"function":{"name":"ls","arguments":"{}"}}) CALL({"function":{"arguments":"{a:1}{a:1}"}}) DONE, "ls{\"a\":1}" },
	{ CALL({"id":"a","function":{"name":"ls","arguments":"{a:"}}) CALL({"id":"b","function":{"name":"ls","arguments":"1}"}}) DONE, "ls{\"a\":1}" },
	{ CALL({"index":0,"function":{"name":"ls","arguments":"{a:"}}) CALL({"index":1,"function":{"arguments":"1}"}}) DONE, "ls{\"a\":1}" },
	{ CALL({"index":0,"id":"a","function":{"name":"ls"}},{"index":1,"id":"a","function":{"name":"cat"}}) DONE, "ls{} cat{}" },
	{ CALL({"index":0,"id":"a","function":{"name":"ls","arguments":"{}"}}) CALL({"index":1,"id":"a","function":{"name":"ls","arguments":"{}"}}) DONE, "ls{} ls{}" },
	{ CALL({"function":{"name":"ls<|channel|>commentary","arguments":{"n":99999999999999999999}}}) DONE, "ls{\"n\":99999999999999999999}" },
	{ CALL({"index":0,"function":{"name":"grep","arguments":"{a:1,b:r'x'}"}},{"index":1,"function":{"name":"ls"}}) DONE, "ls{}, malformed after 0: grep(b)" },
	{ CALL({"function":{"name":"ls","arguments":"{a:1}{a:"}}) DONE, "garbled" },
	{ CALL({"function":{"arguments":"{a:1}"}}) DONE, "garbled" },
	{ CALL({"function":{"name":"ls","arguments":"{a:'\u0000'}"}}) DONE, "garbled" },
	{ CALL({"function":{"name":"ls","arguments":"{a:'\\ud83d'}"}}) DONE, "garbled" },
	{ CALL({"function":{"name":"ls"}}) FINISH("tool_calls"), "ls{}" },
	{ CALL({"function":{"name":"ls"}}) FINISH("tool_calls") "data: {\"usa", "ls{}" },
	{ CALL({"function":{"name":"ls"}}), "unavailable" },
	{ CALL({"function":{"name":"ls"}}) "data: {\"cho\n\n" FINISH("stop"), "unavailable" },
	{ CALL({"function":{"name":"ls"}}) FINISH("abort") DONE, "unavailable" },
	{ CALL({"function":{"name":"ls"}}) FINISH("tool_calls") EVENT({"usage":{"completion_tokens":8191}}), "ls{}" },
	{ CALL({"function":{"name":"ls"}}) FINISH("tool_calls") EVENT({"usage":{"completion_tokens":8192}}), "truncated" },
	{ EVENT({"choices":[{"delta":{"content":"I will look."}}]}) FINISH("tool_calls"), "garbled" },
	{ EVENT({"error":null,"choices":[{"delta":{"content":"a"}}]}) "data: ping\n\n" DONE, "answer a" },
	{ "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\ndata: [DONE]\n", "answer a" },
	{ " {\"choices\": [{\"message\":\n{\"content\": \"whole\"}}]}", "answer whole" },
	{ "<html>", "unavailable" },
	{ "error: {\"code\":400,\"type\":\"exceed_context_size_error\",\"n_ctx\":4096}\n\n", "overflow 4096" },
	{ EVENT({"error":"Trying to keep the first 9000 tokens when context overflows. However, the model is loaded with context length of only 8192 tokens"}), "overflow 8192" },
	{ EVENT({"object":"error","message":"The maximum context length is 2048 tokens. However, you requested 3000"}), "overflow 2048" },
	{ "{\"error\":{\"message\":\"the input length exceeds the context length\"}}", "overflow 0" },
	{ EVENT({"type":"response.output_text.delta","delta":"a"}), "unavailable" },
	{ EVENT({"type":"response.output_text.delta","delta":"a"}) EVENT({"type":"response.incomplete"}), "truncated" },
	{ EVENT({"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}), "overflow 0" },
	{ EVENT({"type":"response.completed","response":{"output":[{"type":"function_call","name":"ls","arguments":"{}"}]}}), "ls{}" },
	{ EVENT({"type":"response.output_item.added","output_index":0,"item":{"type":"function_call","name":"ls"}})
	  EVENT({"type":"response.completed","response":{"output":[{"type":"function_call","name":"ls","arguments":"{a:1}"}]}}), "ls{\"a\":1}" },
	{ "{\"object\":\"response\",\"output\":[{\"type\":\"message\",\"content\":[{\"text\":\"a\"}]}]}", "answer a" },
};
/* clang-format on */

static void test_quirks(void)
{
	for (gsize i = 0; i < G_N_ELEMENTS(quirks); i++) {
		expect(quirks[i][0], 1, quirks[i][1]);
		expect(quirks[i][0], 4096, quirks[i][1]);
	}
}

static void test_recorded(void)
{
	static const struct {
		const char *name, *outcome;
		int max_tokens, prompt_tokens, cached_tokens, tokens;
	} cases[] = {
		{ "chat-call.sse", "cat{\"path\":\"notes.txt\"}", 48, 159, 0, 31 },
		{ "chat-cut.sse", "truncated", 12, 159, 158, 12 },
		{ "chat-answer.sse", "answer ls", 12, 22, 6, 3 },
		{ "responses-call.sse", "cat{\"path\":\"notes.txt\"}", 48, 159, 6, 31 },
		{ "responses-cut.sse", "truncated", 12, 159, 158, 12 },
	};
	g_autofree char *overflow = read_data("recorded", "chat-overflow.json");

	expect(overflow, 1, "overflow 2048");
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *stream = read_data("recorded", cases[i].name), *outcome = NULL;
		g_auto(Reply) reply = { 0 };

		g_assert_true(decode_into(stream, 1, cases[i].max_tokens, &reply, NULL));
		outcome = describe(&reply);
		g_assert_cmpstr(outcome, ==, cases[i].outcome);

		g_assert_cmpint(reply.prompt_tokens, ==, cases[i].prompt_tokens);
		g_assert_cmpint(reply.cached_tokens, ==, cases[i].cached_tokens);
		g_assert_cmpint(reply.tokens, ==, cases[i].tokens);
	}
}

/* `unit` `count` times; a # in it becomes the count so far. */
static char *repeat(const char *before, const char *unit, int count, const char *after)
{
	GString *out = g_string_new(before);

	for (int i = 0; i < count; i++) {
		for (const char *at = unit; *at; at++) {
			if (*at == '#')
				g_string_append_printf(out, "%d", i);
			else
				g_string_append_c(out, *at);
		}
	}
	return g_string_free(g_string_append(out, after), FALSE);
}

#define BLOCK "def helper(value):\\n    result = transform(value)\\n    return result\\n"

static void test_runaways(void)
{
	static const struct {
		const char *field, *before, *unit;
		int count;
		const char *after, *outcome;
	} cases[] = {
		{ "content", "", "I will check the file again. ", 100, "", "repeating" },
		{ "content", "", "I will check the file again. ", 5, "", "answer" },
		{ "content", "", "| none | none |\n", 100, "", "answer" },
		{ "content", "", "Line # is fine.\n", 1000, "", "answer" },
		{ "content", "```\n", "same line again\n", 200, "```", "answer" },
		{ "content", "```\n", "same line again\n", 2000, "```", "repeating" },
		{ "content", "", "\n", 6000, "", "repeating" },
		{ "content", "", "<tool_call>{\"name\":\"ls\"}</tool_call>\n", 12, "",
		  "repeating" },
		{ "content", "<tool_call>{name:'write',args:{a:'", "same line\n", 300, "'}}",
		  "write" },
		{ "content", "<function=write><parameter=a>", "0,0\n", 900,
		  "</parameter></function>", "write" },
		{ "content", "```json\n{\"name\":\"write\",\"arguments\":{a:'", "same line\\n", 300,
		  "'}}\n```", "write" },
		{ "content", "I'll write it.\nwrite(a='", "same line\\n", 300, "')",
		  "doubtful write" },
		{ "content", "<think>", "Step # is next. ", 900, "</think>Yes.", "overthinking" },
		{ "content", "<think>", "Step # is next. ", 200, "</think>Yes.", "answer" },
		{ "content", " to=self<|message|>", "Wait, let me think. ", 40, "", "repeating" },
		{ "reasoning", "", "Wait, let me think. ", 40, "", "repeating" },
		{ "reasoning", "", "Step # is next. ", 900, "", "overthinking" },
		{ "reasoning", "<function=write><parameter=a>", "same line\n", 300,
		  "</parameter></function>", "write" },
		{ "arguments", "{\"a\":\"", "same line\\n", 300, "\"}", "write" },
		{ "arguments", "{\"a\":\"", "same line\\n", 600, "\"}", "repeating" },
		{ "arguments", "{\"a\":\"", "a|", 3000, "\"}", "repeating" },
		{ "arguments", "{\"a\":\"", "\\n", 3000, "\"}", "repeating" },
		{ "arguments", "{\"a\":[", "0,", 3000, "0]}", "repeating" },
		{ "content", "<function=write><parameter=a>", "0,0\n", 1500,
		  "</parameter></function>", "repeating" },
		{ "arguments", "{\"a\":\"", " ", 3000, "\"}", "write" },
		{ "arguments", "{\"a\":\"", BLOCK, 12, "\"}", "write" },
		{ "arguments", "{\"a\":\"", BLOCK "#", 200, "\"}", "write" },
		{ "arguments", "{\"a\":\"", BLOCK, 200, "\"}", "repeating" },
		{ "content", "<tool_call>{name:'write',args:{a:'", BLOCK, 200, "'}}", "repeating" },
		{ "arguments", "{\"a\":1", " ", 3000, "}", "repeating" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text =
			repeat(cases[i].before, cases[i].unit, cases[i].count, cases[i].after);
		g_autofree char *stream = stream_of(cases[i].field, text, 8);
		g_autofree char *outcome = decode(stream, 4096);

		if (!g_str_has_prefix(outcome, cases[i].outcome))
			g_test_message("case %zu: got '%.60s'", i, outcome);
		g_assert_true(g_str_has_prefix(outcome, cases[i].outcome));
	}
}

/* Each of these would take minutes if some search were quadratic. */
static void test_floods(void)
{
	strv_foreach(unit,
		     STRINGS("[\n", "{'#\n", "<tool_call> # ", "`` `#", "```\n#\n", "ls()\n#\n",
			     "<function=ls><parameter=a>", "<|eom|> to=#<|message|>", "#<a ",
			     "'<tool_call>{\"name\":\"ls\"}</tool_call>' ")) {
		g_autofree char *text = repeat("", *unit, 20000, "");
		g_autofree char *stream = stream_of("content", text, 1 << 20);
		g_autofree char *outcome = decode(stream, 1 << 16);

		g_assert_false(g_str_has_prefix(outcome, "ls"));
	}
}

static char *mutate(GRand *random, const char *text, const char *donor)
{
	GString *out = g_string_new(text);

	for (int edits = g_rand_int_range(random, 1, 4); edits > 0; edits--) {
		gsize at = g_rand_int_range(random, 0, out->len + 1);
		gsize length = g_rand_int_range(random, 1, 30);
		const char *piece = donor + g_rand_int_range(random, 0, strlen(donor));
		int kind = g_rand_int_range(random, 0, 8);

		if (kind < 3)
			g_string_erase(out, at, MIN(length, out->len - at));
		else if (kind < 6)
			g_string_insert_len(out, at, piece, strnlen(piece, length));
		else if (kind < 7)
			g_string_insert_c(out, at, g_rand_int_range(random, 1, 256));
		else
			g_string_truncate(out, at);
	}
	return g_string_free(out, FALSE);
}

/* describe() holds what must be true of any reply. */
static void test_mutations(void)
{
	const char *setting = g_getenv("GESELLE_FUZZ_ROUNDS");
	gint64 rounds = setting ? g_ascii_strtoll(setting, NULL, 10) : 1000;
	g_autoptr(GRand) random = g_rand_new_with_seed(rounds);
	g_autoptr(GPtrArray) streams = read_streams();
	g_auto(GStrv) texts = read_texts();

	for (gsize i = 0; i < G_N_ELEMENTS(quirks); i++)
		g_ptr_array_add(streams, g_strdup(quirks[i][0]));
	for (gint64 i = 0; i < rounds; i++) {
		guint a = g_rand_int(random), b = g_rand_int(random), count = g_strv_length(texts);
		const char *entry = strchr(texts[a % count], '\n') + 1;
		g_autofree char *reply = g_strndup(entry, strstr(entry, "\n-> ") - entry);
		g_autofree char *text = mutate(random, reply, texts[b % count]);
		g_autofree char *valid = g_utf8_make_valid(text, -1);
		g_autofree char *wrapped = stream_of(i % 4 ? "content" : "reasoning", valid, 40);
		g_autofree char *stream = mutate(random, streams->pdata[a % streams->len],
						 streams->pdata[b % streams->len]);

		g_free(decode(wrapped, 4096));
		g_free(decode(stream, 1 + b % 200));
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	g_test_add_func("/replies/texts", test_texts);
	g_test_add_func("/replies/any-boundary", test_any_boundary);
	g_test_add_func("/replies/quirks", test_quirks);
	g_test_add_func("/replies/recorded", test_recorded);
	g_test_add_func("/replies/runaways", test_runaways);
	g_test_add_func("/replies/floods", test_floods);
	g_test_add_func("/replies/mutations", test_mutations);
	return g_test_run();
}
