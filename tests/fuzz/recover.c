/* A call that is found in a model's text can be run, and what is read as JSON is strict JSON. */
#include "fuzz.h"

#include "model/calls/channels.h"
#include "model/calls/recover.h"
#include "json/loose.h"

static const ToolOffer offers[] = {
	{ "cat", "",
	  "{\"properties\":{\"path\":{\"type\":\"string\"},\"limit\":{\"type\":\"integer\"}}}" },
	{ "write", "",
	  "{\"properties\":{\"path\":{\"type\":\"string\"},\"content\":{\"type\":\"string\"}}}" },
};

static bool is_tool(void *data, const char *name)
{
	return strv_has(STRINGS("ls", "cat", "grep", "write", "edit"), name);
}

static void check_calls(const Message *message)
{
	for (guint i = 0; i < message->calls->len; i++) {
		const ToolCall *call = message->calls->pdata[i];
		g_autoptr(json_object) arguments = json_parse(call->arguments, -1, NULL);

		g_assert_true(*call->name && g_utf8_validate(call->name, -1, NULL));
		g_assert_true(json_object_is_type(arguments, json_type_object));
	}
}

static void check_recovery(const char *text, bool is_reasoning)
{
	const Question question = { .tools = offers,
				    .tool_count = G_N_ELEMENTS(offers),
				    .is_tool = is_tool };
	g_autoptr(Message) message = message_new("assistant", NULL);
	g_autoptr(GString) prose = g_string_new(NULL);
	Recovery recovery = recover_calls(&question, text, is_reasoning, prose, message);

	g_assert_true(recovery.thought_length <= strlen(text) && prose->len <= strlen(text));
	g_assert_true(g_utf8_validate(prose->str, -1, NULL));
	if (recovery.found != FOUND_CALLS)
		return;
	g_assert_cmpuint(message->calls->len, >, 0);
	check_calls(message);
}

static void check_channels(const char *text)
{
	g_autoptr(Message) message = message_new("assistant", NULL);
	g_autoptr(GString) thought = g_string_new(NULL);
	g_autoptr(GString) said = g_string_new(NULL);

	if (channels_split(text, thought, said, message))
		check_calls(message);
}

static void check_loose(const char *text)
{
	g_autofree char *strict = loose_copy(strchr(text, '{'));
	g_autofree char *again = loose_copy(strict);
	g_autoptr(json_object) parsed = strict ? json_parse(strict, -1, NULL) : NULL;

	g_assert_cmpstr(strict, ==, again);
	g_assert_true(!strict || parsed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);

	check_recovery(text, false);
	check_recovery(text, true);
	check_channels(text);
	check_loose(text);
	return 0;
}
