#include "model/ask/decoder.h"

#include "base/error.h"
#include "base/sse.h"
#include "model/ask/opening.h"
#include "model/ask/runaway.h"
#include "model/ask/verdict.h"
#include "model/calls/channels.h"
#include "model/refusal.h"
#include "model/wire/wire.h"
#include "json/loose.h"

#define MAX_EVENT (16 << 20)

struct Decoder {
	const Question *question;
	Draft *draft;
	SseReader *events;
	bool begun;
	GString *document; /* when the server ignored "stream" */
	RunawayWatch watch;
	bool stopped; /* by us, with `verdict` */
	Verdict verdict;
	bool prepended; /* the opening in the content is our copy, not the server's */
	bool joined;	/* the content has the opening, if it is to have one */
	gsize scanned;	/* bytes of the content that were searched for a line end */
	bool complete;	/* as the question's is_complete said */
};

static bool wants_more(const Decoder *decoder)
{
	return !decoder->stopped && !decoder->draft->closed && !decoder->draft->failure;
}

static bool is_error(json_object *event)
{
	json_object *error = json_object_object_get(event, "error");

	return json_object_is_type(error, json_type_object) || json_object_get_boolean(error) ||
	       g_strcmp0(json_get_string(event, "type"), "error") == 0 ||
	       g_strcmp0(json_get_string(event, "object"), "error") == 0;
}

static void join_opening(Decoder *decoder)
{
	const char *opening = decoder->question->opening;

	if (!decoder->joined)
		decoder->joined =
			!opening || opening_join(opening, decoder->draft, &decoder->prepended);
	if (decoder->prepended && opening_withdraw(opening, decoder->draft->content)) {
		decoder->prepended = false;
		decoder->scanned = 0;
	}
}

static bool has_become_complete(Decoder *decoder)
{
	const Question *question = decoder->question;
	const GString *content = decoder->draft->content;
	g_autoptr(GString) thought = NULL, said = NULL;
	g_autoptr(Message) addressed = NULL;
	g_autofree char *valid = NULL;
	gsize from = MIN(decoder->scanned, content->len);

	if (!question->is_complete || !decoder->joined || decoder->draft->calls->len)
		return false;
	decoder->scanned = content->len;
	if (!memchr(content->str + from, '\n', content->len - from))
		return false;
	thought = g_string_new(NULL);
	said = g_string_new(NULL);
	addressed = message_new("assistant", NULL);
	valid = g_utf8_make_valid(content->str, content->len);
	return channels_split(valid, thought, said, addressed) && !text_is_blank(said->str) &&
	       question->is_complete(question->data, said->str);
}

static bool take_json(Decoder *decoder, const char *text, gsize length)
{
	g_autoptr(json_object) event = json_parse(text, length, NULL);
	Draft *draft = decoder->draft;

	if (!event)
		return false;
	draft->events++;
	if (is_error(event)) {
		draft->failure = g_strndup(text, length);
		return true;
	}
	wire_of(decoder->question->target)->take_event(draft, event, text);
	join_opening(decoder);
	if (has_become_complete(decoder)) {
		/* After the server's own ending, its counts are about to come. */
		decoder->complete = true;
		draft->closed |= !draft->ending;
		draft->ending = ENDING_STOP;
	}
	decoder->stopped =
		runaway_check(&decoder->watch, decoder->question, draft, &decoder->verdict);
	return true;
}

/* To skip an event that cannot be read would leave a hole in a file. Other text is a ping. */
static void take_line(Decoder *decoder, const char *line, gsize length)
{
	Draft *draft = decoder->draft;

	if (strncmp(line, "[DONE]", strlen("[DONE]")) == 0) {
		draft->closed = true;
		draft->ending = MAX(draft->ending, ENDING_STOP);
	} else if (*line == '{' && !take_json(decoder, line, length) && !draft->ending) {
		draft->failure = g_strdup("an event is cut off or is not JSON");
	}
}

static bool take_event(void *data, const char *name, const char *text, gsize length)
{
	Decoder *decoder = data;
	const char *end = text + length, *stop;

	if (g_str_equal(name, "error")) {
		decoder->draft->failure = g_strdup(text);
	} else if (!memchr(text, '\n', length) || !take_json(decoder, text, length)) {
		/* Some servers leave out the blank line between events. */
		for (; text < end && wants_more(decoder); text = stop + 1) {
			text += strspn(text, " ");
			stop = memchr(text, '\n', end - text);
			stop = stop ? stop : end;
			take_line(decoder, text, stop - text);
		}
	}
	return wants_more(decoder);
}

Decoder *decoder_new(const Question *question)
{
	Decoder *decoder = g_new0(Decoder, 1);

	decoder->question = question;
	decoder->draft = draft_new();
	decoder->events = sse_new(MAX_EVENT, take_event, decoder);
	return decoder;
}

void decoder_free(Decoder *decoder)
{
	if (decoder->document)
		g_string_free(decoder->document, TRUE);
	sse_free(decoder->events);
	draft_free(decoder->draft);
	g_free(decoder);
}

bool decoder_feed(Decoder *decoder, const char *bytes, gsize length)
{
	g_autoptr(GError) error = NULL;

	for (gsize i = 0; i < length && !decoder->begun; i++) {
		decoder->begun = !g_ascii_isspace(bytes[i]);
		if (bytes[i] == '{')
			decoder->document = g_string_new(NULL);
	}
	if (!wants_more(decoder))
		return false;
	if (decoder->document)
		return g_string_append_len(decoder->document, bytes, length)->len <= MAX_EVENT;
	if (!sse_feed(decoder->events, bytes, length, &error) && error)
		decoder->draft->failure = g_strdup(error->message);
	return wants_more(decoder);
}

void decoder_fail(Decoder *decoder, const char *body)
{
	text_set(&decoder->draft->failure, body);
}

const Draft *decoder_draft(const Decoder *decoder)
{
	return decoder->draft;
}

bool decoder_is_reasoning(const Decoder *decoder)
{
	return decoder->watch.reasoning;
}

/* vLLM, and llama-server's Responses API, call a cut-off reply finished; the counts tell. */
static bool is_used_up(const Draft *draft, int max_tokens, int context_tokens)
{
	return draft->tokens > 0 && ((max_tokens > 0 && draft->tokens >= max_tokens) ||
				     draft->prompt_tokens + draft->tokens == context_tokens);
}

/* LM Studio takes the constrained reply of a model that reasons for its reasoning. */
static void rescue_choice(Strings choices, Draft *draft)
{
	g_autofree char *bare = g_strstrip(g_strdup(draft->reasoning->str));
	g_autofree char *quoted = loose_string(bare);

	if (text_is_blank(draft->content->str) && strv_has(choices, quoted ? quoted : bare)) {
		g_string_assign(draft->content, quoted ? quoted : bare);
		g_string_truncate(draft->reasoning, 0);
	}
}

bool decoder_finish(Decoder *decoder, int max_tokens, Reply *reply, GError **error)
{
	const Target *target = decoder->question->target;
	Draft *draft = decoder->draft;

	if (decoder->document)
		take_event(decoder, "", decoder->document->str, decoder->document->len);
	else if (wants_more(decoder))
		sse_flush(decoder->events);
	reply->prompt_tokens = draft->prompt_tokens;
	reply->cached_tokens = draft->cached_tokens;
	reply->tokens = draft_tokens(draft);
	if (draft->failure && !refusal_is_garbled(draft->failure))
		return refusal_explain(target->url, 200, draft->failure, reply, error);
	if (draft->failure) {
		decoder->stopped = true;
		decoder->verdict = REPLY_GARBLED;
	}
	if (!draft->ending && !decoder->stopped)
		return error_set(error, ERR_UNAVAILABLE, "%s broke off its reply before the end",
				 target->url);
	join_opening(decoder);
	if (decoder->question->choices)
		rescue_choice(decoder->question->choices, draft);
	if (!decoder->complete && is_used_up(draft, max_tokens, target->context_tokens))
		draft->ending = ENDING_CUT;
	if (draft->ending == ENDING_CUT && !decoder->stopped &&
	    runaway_explains_cut(decoder->question, draft)) {
		decoder->stopped = true;
		decoder->verdict = REPLY_REPEATING;
	}
	reply->model =
		text_excerpt(text_is_blank(draft->model) ? target->model : draft->model, 200);
	reply->odds = draft->odds->len ? g_array_ref(draft->odds) : NULL;
	verdict_reach(decoder->question, draft, decoder->stopped ? &decoder->verdict : NULL, reply);
	return true;
}
