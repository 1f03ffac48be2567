/* What a question's opening, is_code and is_complete do to the request and to the reply. */
#include "model/ask/decoder.h"
#include "model/wire/wire.h"

#define OPENING "```python\ndef f(x):\n"
#define CAT "<tool_call>{\"name\": \"cat\", \"arguments\": {}}</tool_call>"

static Target llama = { "url", "chat", .server = "llama-server", .model = "SmolLM3-3B" };

static bool is_tool(void *data, const char *name)
{
	return g_str_equal(name, "cat");
}

static bool closes_fence(void *data, const char *content)
{
	g_assert_null(strstr(content, "think"));
	return strstr(content, "\n```\n") != NULL;
}

/* Streams `text`, which is ASCII, in pieces of `step` bytes. Returns how much of it was taken. */
static gsize decode(const Question *question, const char *text, gsize step, Reply *reply)
{
	g_autoptr(Decoder) decoder = decoder_new(question);
	gsize at = 0, length = strlen(text);

	for (bool more = true; more && at < length; at += step) {
		g_autoptr(GString) event =
			g_string_new("data: {\"choices\":[{\"delta\":{\"content\":");

		json_quote(event, text + at, MIN(step, length - at));
		g_string_append(event, "}}]}\n\n");
		more = decoder_feed(decoder, event->str, event->len);
	}
	decoder_feed(decoder, "data: [DONE]\n\n", strlen("data: [DONE]\n\n"));
	g_assert_true(decoder_finish(decoder, 0, reply, NULL));
	return MIN(at, length);
}

static void expect(const Question *question, const char *text, Verdict verdict, const char *content)
{
	for (gsize step = 1; step <= 4096; step *= 8) {
		g_auto(Reply) reply = { 0 };

		decode(question, text, step, &reply);
		g_assert_cmpstr(reply.message->content, ==, content);
		g_assert_cmpint(reply.verdict, ==, verdict);
	}
}

static void test_opening_comes_once(void)
{
	Question question = { &llama, .opening = OPENING, .is_code = true };

	strv_foreach(text, STRINGS("    x\n```", OPENING "    x\n```", "\n    x\n```",
				   "<think></think>" OPENING "    x\n```"))
		expect(&question, *text, REPLY_ANSWER, OPENING "    x\n```");
	expect(&question, "```", REPLY_ANSWER, OPENING "```");
	expect(&question, "```c\nint f;\n```", REPLY_ANSWER, "```c\nint f;\n```");
	expect(&question, "Here:\n```python\nx\n```", REPLY_ANSWER, "Here:\n```python\nx\n```");
	expect(&question, "x\n```\n```sh\ny", REPLY_ANSWER, OPENING "x\n```\n```sh\ny");
	expect(&question, "<think>Hm.</think>No.", REPLY_ANSWER, "No.");
}

static void test_hangs_up_when_complete(void)
{
	Question question = { &llama, .opening = OPENING, .is_code = true,
			      .is_complete = closes_fence };
	g_auto(Reply) reply = { 0 }, thoughtful = { 0 };

	g_assert_cmpuint(decode(&question, "  x\n```\nThis does", 1, &reply), ==, 8);
	g_assert_cmpint(reply.verdict, ==, REPLY_ANSWER);
	g_assert_cmpstr(reply.message->content, ==, OPENING "  x\n```\n");
	g_assert_cmpint(reply.tokens, ==, 8);

	question.opening = NULL;
	decode(&question, "<think>a\n```\n</think>```\nb\n```\nmore", 1, &thoughtful);
	g_assert_cmpstr(thoughtful.message->content, ==, "```\nb\n```\n");
}

static void test_code_is_no_call(void)
{
	Question question = { &llama, .is_code = true, .is_tool = is_tool };

	strv_foreach(text, STRINGS("\n\n    x = 1 \n\n", "```\ncat(path='a')\n```",
				   "```\ncat(path='a' + b)\n```", "```\n" CAT "\n```", "```\n" CAT,
				   "x = 1\ncat(path='a')\n", "print(end='a')", CAT "\nx = 1"))
		expect(&question, *text, REPLY_ANSWER, *text);
	expect(&question, CAT, REPLY_CALLS, NULL);
	expect(&question, "cat(path='a')\n", REPLY_CALLS, NULL);
	expect(&question, "First this.\n" CAT "\n", REPLY_CALLS, "First this.\n");
	expect(&question, "Hm.\n</think>\n  x\n", REPLY_ANSWER, "  x\n");
}

static void test_code_loops(void)
{
	g_autoptr(GPtrArray) messages =
		g_ptr_array_new_with_free_func((GDestroyNotify)message_free);
	Question question = { &llama, messages, .is_code = true };
	g_autoptr(GString) text = g_string_new("```\n");
	g_auto(Reply) reply = { 0 };

	for (int i = 1; i <= 500; i++) {
		g_string_append(text, "    advance(state)\n");
		if (i == 60)
			expect(&question, text->str, REPLY_ANSWER, text->str);
	}
	g_assert_cmpuint(decode(&question, text->str, 4, &reply), <, 1700);
	g_assert_cmpint(reply.verdict, ==, REPLY_REPEATING);
	g_ptr_array_add(messages, message_new("user", text->str));
	expect(&question, text->str, REPLY_ANSWER, text->str);
}

static void expect_request(json_object *body, const Question *question, const char *messages)
{
	g_autofree char *text = wire_print(body, question);
	g_autoptr(json_object) sent = json_parse(text, -1, NULL);

	g_assert_cmpstr(json_text(json_object_object_get(sent, "messages")), ==, messages);
	g_assert_cmpint(json_get_bool(sent, "continue_final_message"), ==, !!question->opening);
	g_assert_cmpint(json_get_int(sent, "seed", 0), ==, 7);
}

#define ASKED                                                                                      \
	"[{\"role\":\"system\",\"content\":\"/no_think\"},{\"role\":\"user\",\"content\":\"u\"}"

static void test_request(void)
{
	g_autoptr(GPtrArray) messages =
		g_ptr_array_new_with_free_func((GDestroyNotify)message_free);
	Question question = { &llama, messages, .opening = "o", .reasoning = "off", .seed = 7 };
	g_autoptr(json_object) body = wire_request(&question);

	g_ptr_array_add(messages, message_new("user", "u"));
	g_assert_nonnull(wire_opening(&question));
	expect_request(body, &question, ASKED ",{\"role\":\"assistant\",\"content\":\"o\"}]");
	g_assert_true(wire_concede(body, &question, "unknown field 'echo'"));
	expect_request(body, &question, ASKED ",{\"role\":\"assistant\",\"content\":\"o\"}]");
	g_assert_true(wire_concede(body, &question, "prefill is incompatible with thinking"));
	expect_request(body, &question, ASKED "]");
	g_assert_null(wire_opening(&(Question){ &llama, .opening = "o", .reasoning = "low" }));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	g_test_add_func("/questions/opening-comes-once", test_opening_comes_once);
	g_test_add_func("/questions/hangs-up-when-complete", test_hangs_up_when_complete);
	g_test_add_func("/questions/code-is-no-call", test_code_is_no_call);
	g_test_add_func("/questions/code-loops", test_code_loops);
	g_test_add_func("/questions/request", test_request);
	return g_test_run();
}
