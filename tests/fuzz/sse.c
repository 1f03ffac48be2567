/* An event stream means the same however it is cut up, to the reader and to a model's decoder. */
#include "fuzz.h"

#include "base/sse.h"
#include "model/ask/decoder.h"

#define MAX_EVENT_BYTES 400

static bool note_event(void *data, const char *name, const char *text, gsize length)
{
	g_assert_true(text[length] == '\0' && length <= MAX_EVENT_BYTES);
	g_assert_null(memchr(text, '\r', length));
	g_string_append_printf(data, "[%s %zu]", name, length);
	g_string_append_len(data, text, length);
	return true;
}

static void read_events(const char *stream, gsize size, gsize step, GString *events)
{
	g_autoptr(SseReader) reader = sse_new(MAX_EVENT_BYTES, note_event, events);

	for (gsize at = 0; at < size; at += step) {
		g_autoptr(GError) error = NULL;
		bool fed = sse_feed(reader, stream + at, MIN(step, size - at), &error);

		fuzz_check_outcome(fed, error);
		if (!fed)
			return;
	}
	sse_flush(reader);
}

static bool is_tool(void *data, const char *name)
{
	return strv_has(STRINGS("ls", "cat", "write"), name);
}

static void check_reply(const Reply *reply)
{
	const Message *message = reply->message;

	g_assert_true((message->calls->len > 0) == (reply->verdict == REPLY_CALLS));
	g_assert_true(reply->tokens >= 0 && reply->prompt_tokens >= 0 && reply->cached_tokens >= 0);
	g_assert_true(!message->content || g_utf8_validate(message->content, -1, NULL));
	g_assert_true(!message->reasoning || g_utf8_validate(message->reasoning, -1, NULL));
	for (guint i = 0; i < message->calls->len; i++) {
		const ToolCall *call = message->calls->pdata[i];
		g_autoptr(json_object) arguments = json_parse(call->arguments, -1, NULL);

		g_assert_true(*call->id && json_object_is_type(arguments, json_type_object));
	}
}

static void decode(const char *stream, gsize size, gsize step)
{
	Target target = { "url", memmem(stream, size, "\"response", 9) ? "responses" : "chat",
			  .model = "m" };
	Question question = { &target, .max_reasoning_tokens = 2048, .is_tool = is_tool };
	g_autoptr(Decoder) decoder = decoder_new(&question);
	g_autoptr(GError) error = NULL;
	g_auto(Reply) reply = { 0 };
	bool finished;

	for (gsize at = 0; at < size && decoder_feed(decoder, stream + at, MIN(step, size - at));)
		at += step;
	finished = decoder_finish(decoder, 8192, &reply, &error);
	fuzz_check_outcome(finished, error);
	if (finished)
		check_reply(&reply);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) whole = g_string_new(NULL);
	g_autoptr(GString) pieces = g_string_new(NULL);

	read_events((const char *)data, size, size, whole);
	read_events((const char *)data, size, 1 + size % 7, pieces);
	g_assert_true(g_string_equal(whole, pieces));
	decode((const char *)data, size, 1 + size % 97);
	return 0;
}
