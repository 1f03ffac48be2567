#include "model/runaway.h"

#include "model/channels.h"
#include "model/formats.h"
#include "model/recover.h"

#define MAX_BYTES (8 << 20)
#define MAX_PERIOD 2048
#define MAX_BLANKS 1024
#define SAME_CALLS 4

/* How often, and over how many bytes, a passage must come in a row to be a loop. */
typedef struct {
	gsize times, bytes;
	gsize data_bytes; /* for a passage that is not words: a rule, a row of zeros */
} Patience;

static const Patience with_reasoning = { 4, 400, 2048 };
static const Patience with_answers = { 8, 1024, 4096 };
static const Patience with_code = { 4, 1536, 4096 };
static const Patience with_quotations = { 16, 8192, 8192 }; /* in a fence, within an answer */

static bool is_words(const char *text, gsize length)
{
	gsize letters = 0;

	for (gsize i = 0; i < length; i++)
		letters += g_ascii_isalpha(text[i]) || text[i] & 0x80;
	return length >= 4 && 2 * letters > length && !memchr(text, '|', length);
}

static bool ends_in_loop(const GString *text, const Patience *patience)
{
	const char *end = text->str + text->len;

	for (gsize period = 1; period <= MAX_PERIOD; period++) {
		gsize span = MAX(period * patience->times, patience->bytes);

		if (span > text->len)
			break;
		if (memcmp(end - span, end - span + period, span - period) != 0)
			continue;
		/* The shortest period decides: its multiples would pass a row of zeros as words. */
		if (is_words(end - period, period))
			return true;
		span = MAX(span, patience->data_bytes);
		return span <= text->len &&
		       memcmp(end - span, end - span + period, span - period) == 0;
	}
	return false;
}

/* Whether the last `length` bytes of `text` stand in what the model was given to read. */
static bool is_copied(const Question *question, const GString *text, gsize length)
{
	for (guint i = 0; question->messages && i < question->messages->len; i++) {
		const Message *message = question->messages->pdata[i];

		if (message->content && !message_is(message, "assistant") &&
		    strstr(message->content, text->str + text->len - length))
			return true;
	}
	return false;
}

static bool repeats_a_call(const Message *message)
{
	ToolCall **calls = (ToolCall **)message->calls->pdata;
	guint count = message->calls->len, same = 0;

	/* The last may be unfinished. */
	for (guint i = 0; i + 1 < count; i++)
		same += g_str_equal(calls[i]->name, calls[count - 2]->name) &&
			g_str_equal(calls[i]->arguments, calls[count - 2]->arguments);
	return same >= SAME_CALLS;
}

/* A grammar lets a model pad JSON with white space for ever. */
static bool pads_arguments(const GString *arguments)
{
	bool in_string = false;

	if (arguments->len < MAX_BLANKS ||
	    !text_is_blank(arguments->str + arguments->len - MAX_BLANKS))
		return false;
	for (const char *at = arguments->str; *at; at++) {
		in_string ^= *at == '"';
		at += *at == '\\' && at[1];
	}
	return !in_string;
}

static bool calls_run_away(const Draft *draft)
{
	g_autoptr(Message) message = message_new("assistant", NULL);
	const DraftCall *call = NULL;

	for (guint i = 0; i < draft->calls->len; i++) {
		call = draft->calls->pdata[i];
		if (call->name->len)
			message_add_call(message, NULL, call->name->str, call->arguments->str);
	}
	return call && (repeats_a_call(message) || pads_arguments(call->arguments));
}

/* Also tells whether `text` ends inside a call, which must not be cut. */
static bool text_runs_away(const Question *question, const GString *text, bool is_reasoning,
			   bool *in_call)
{
	g_autoptr(Message) message = message_new("assistant", NULL);
	g_autoptr(GString) prose = g_string_new(NULL);
	Recovery recovery = recover_calls(question, text->str, is_reasoning, prose, message);

	*in_call = recovery.found == FOUND_BROKEN;
	if (repeats_a_call(message))
		return true;
	if (*in_call)
		return false;
	if (recovery.in_code)
		return ends_in_loop(text, &with_quotations);
	return ends_in_loop(text, is_reasoning ? &with_reasoning : &with_answers);
}

static bool look(Watch *watch, const Question *question, const Draft *draft, Verdict *verdict)
{
	g_autoptr(GString) thought = g_string_new(draft->reasoning->str), said = g_string_new(NULL);
	g_autoptr(Message) addressed = message_new("assistant", NULL);
	bool in_call = !channels_split(draft->content->str, thought, said, addressed);
	int pieces = draft->reasoning->len ? draft->reasoning_pieces : draft->pieces;

	watch->reasoning = thought->len > watch->reasoning_length && !in_call &&
			   text_is_blank(said->str) && !draft->calls->len;
	watch->reasoning_length = thought->len;
	*verdict = REPLY_REPEATING;
	if (calls_run_away(draft) || repeats_a_call(addressed))
		return true;
	if (in_call || draft->calls->len)
		return false;
	if (question->is_code && !watch->reasoning)
		return ends_in_loop(said, &with_code) &&
		       !is_copied(question, said, with_code.bytes);
	if (text_runs_away(question, watch->reasoning ? thought : said, watch->reasoning, &in_call))
		return true;
	*verdict = REPLY_OVERTHINKING;
	return watch->reasoning && !in_call && question->max_reasoning_tokens > 0 &&
	       MAX(MIN((gsize)pieces, thought->len / 2), thought->len / 5) >
		       (gsize)question->max_reasoning_tokens;
}

bool runaway_check(Watch *watch, const Question *question, const Draft *draft, Verdict *verdict)
{
	if (draft->bytes > MAX_BYTES || draft->calls->len > MAX_CALLS) {
		*verdict = draft->bytes > MAX_BYTES ? REPLY_TRUNCATED : REPLY_REPEATING;
		return true;
	}
	if (draft->bytes <= watch->next_look || draft->ending != ENDING_NONE)
		return false;
	/* A look reads everything, so looks grow rarer, which keeps the total linear. */
	watch->next_look = draft->bytes + MAX(32, draft->bytes / 32);
	return look(watch, question, draft, verdict);
}
