#include "model/ask/runaway.h"

#include "model/calls/channels.h"
#include "model/calls/formats.h"
#include "model/calls/recover.h"

#define MAX_BYTES (8 << 20)
#define MAX_PERIOD 2048
#define MAX_BLANKS 1024
#define SAME_CALLS 4
#define PHRASE_BYTES 256

/* How often, and over how many bytes, a passage must come in a row to be a loop. */
typedef struct {
	gsize times, bytes;
	gsize data_bytes; /* for a passage that is not words: a rule, a row of zeros */
	gsize line_bytes; /* for any passage within one line, unless 0 */
} Patience;

static const Patience with_reasoning = { 4, 400, 2048 };
static const Patience with_answers = { 8, 1024, 4096 };
static const Patience with_code = { 4, 1536, 4096, .line_bytes = 512 };
static const Patience with_arguments = { 6, 4096, 4096 };   /* a file may have many like lines */
static const Patience with_cut_arguments = { 3, 256, 512 }; /* nothing is lost by stopping these */
static const Patience with_quotations = { 16, 8192, 8192 }; /* in a fence, within an answer */

static bool is_words(const char *text, gsize length)
{
	gsize letters = 0;

	for (gsize i = 0; i < length; i++)
		letters += g_ascii_isalpha(text[i]) || text[i] & 0x80;
	return length >= 4 && 2 * letters > length && !memchr(text, '|', length);
}

/* How many times in a row the passage that ends `text` must have come, if that is a loop; else 0.
 */
static gsize count_loop(const GString *text, const Patience *patience)
{
	const char *end = text->str + text->len;

	for (gsize period = 1; period <= MAX_PERIOD; period++) {
		bool in_line = patience->line_bytes && period <= text->len &&
			       !memchr(end - period, '\n', period);
		gsize span = MAX(period * patience->times,
				 in_line ? patience->line_bytes : patience->bytes);

		if (span > text->len)
			break;
		if (memcmp(end - span, end - span + period, span - period) != 0)
			continue;
		/* The shortest period decides: its multiples would pass a row of zeros as words. */
		if (!in_line && !is_words(end - period, period))
			span = MAX(span, patience->data_bytes);
		if (span > text->len || memcmp(end - span, end - span + period, span - period) != 0)
			break;
		return span / period;
	}
	return 0;
}

/* The longest stretch near the end of a long `text` that has neither a line end nor an escape. */
static char *last_phrase(const GString *text)
{
	const char *best = "";
	gsize longest = 0;

	for (const char *at = text->str + text->len - MIN(text->len, PHRASE_BYTES); *at;) {
		gsize length = strcspn(at, "\r\n\\");

		if (length > longest) {
			best = at;
			longest = length;
		}
		at += length;
		at += *at == '\\' && at[1] ? 2 : *at != '\0';
	}
	return g_strndup(best, longest);
}

/* A model that copies a repetitive file is in no loop. Line numbers may stand in what it read. */
static bool file_loops(const Question *question, const GString *text, const Patience *patience)
{
	gsize times = count_loop(text, patience);
	g_autofree char *phrase = times ? last_phrase(text) : NULL;

	for (guint i = 0; phrase && *phrase && question->messages && i < question->messages->len;
	     i++) {
		const Message *message = question->messages->pdata[i];
		const char *at = message_is(message, "assistant") ? NULL : message->content;
		gsize count = 0;

		while (at && count < times && (at = strstr(at, phrase))) {
			at++;
			count++;
		}
		if (count == times)
			return false;
	}
	return times > 0;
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

static bool calls_run_away(const Question *question, const Draft *draft)
{
	g_autoptr(Message) message = message_new("assistant", NULL);
	const DraftCall *call = NULL;

	for (guint i = 0; i < draft->calls->len; i++) {
		call = draft->calls->pdata[i];
		if (call->name->len)
			message_add_call(message, NULL, call->name->str, call->arguments->str);
	}
	return call && (repeats_a_call(message) || pads_arguments(call->arguments) ||
			file_loops(question, call->arguments, &with_arguments));
}

/* Also tells whether `text` ends inside a call, which has more room. */
static bool text_runs_away(const Question *question, const GString *text, bool is_reasoning,
			   bool *in_call)
{
	g_autoptr(Message) message = message_new("assistant", NULL);
	g_autoptr(GString) prose = g_string_new(NULL);
	Recovery recovery = recover_calls(question, text->str, is_reasoning, prose, message);

	*in_call = recovery.in_call;
	if (repeats_a_call(message))
		return true;
	if (*in_call)
		return file_loops(question, text, &with_arguments);
	if (recovery.in_code)
		return count_loop(text, &with_quotations) > 0;
	return count_loop(text, is_reasoning ? &with_reasoning : &with_answers) > 0;
}

static bool look(RunawayWatch *watch, const Question *question, const Draft *draft,
		 Verdict *verdict)
{
	g_autoptr(GString) thought = g_string_new(draft->reasoning->str), said = g_string_new(NULL);
	g_autoptr(Message) addressed = message_new("assistant", NULL);
	bool in_call = !channels_split(draft->content->str, thought, said, addressed);
	int pieces = draft->reasoning->len ? draft->reasoning_pieces : draft->pieces;

	watch->reasoning = thought->len > watch->reasoning_length && !in_call &&
			   text_is_blank(said->str) && !draft->calls->len;
	watch->reasoning_length = thought->len;
	*verdict = REPLY_REPEATING;
	if (calls_run_away(question, draft) || repeats_a_call(addressed))
		return true;
	if (in_call || draft->calls->len)
		return in_call && file_loops(question, said, &with_arguments);
	if (question->is_code && !watch->reasoning)
		return file_loops(question, said, &with_code);
	if (text_runs_away(question, watch->reasoning ? thought : said, watch->reasoning, &in_call))
		return true;
	*verdict = REPLY_OVERTHINKING;
	return watch->reasoning && !in_call && question->max_reasoning_tokens > 0 &&
	       MAX(MIN((gsize)pieces, thought->len / 2), thought->len / 5) >
		       (gsize)question->max_reasoning_tokens;
}

bool runaway_explains_cut(const Question *question, const Draft *draft)
{
	g_autoptr(Message) message = message_new("assistant", NULL);
	g_autoptr(GString) prose = g_string_new(NULL);
	const GString *text = draft->content;

	if (draft->calls->len)
		text = ((const DraftCall *)draft->calls->pdata[draft->calls->len - 1])->arguments;
	else if (!recover_calls(question, text->str, false, prose, message).in_call)
		return false;
	return file_loops(question, text, &with_cut_arguments);
}

bool runaway_check(RunawayWatch *watch, const Question *question, const Draft *draft,
		   Verdict *verdict)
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
