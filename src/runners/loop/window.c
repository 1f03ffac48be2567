#include "runners/loop/window.h"

#include "runners/loop/prompt.h"
#include "runners/loop/transcript.h"

#define ASSUMED_CONTEXT 16384
#define BYTES_PER_TOKEN 2.5 /* of text not yet seen: on the dense side */
#define KEPT_BYTES 160
#define MIN_REPLY_TOKENS 64
#define MAX_OVERFLOWS 3

/* Typical of what a chat template wraps around each. */
#define AROUND_MESSAGE "<|im_start|>assistant\n<|im_end|>\n"
#define AROUND_CALL                                                                                \
	"<tool_call>{'name': '', 'arguments': }</tool_call><tool_response></tool_response>"
#define AROUND_OFFER "{'type': 'function', 'function': {'name': , 'description': , 'parameters': }}"

/* Shares of the window. */
#define FILES_AT 0.6
#define CONDENSE_AT 0.7
#define HAND_OVER_AT 0.8
#define FULL_AT 0.88
#define BIG_STEP 0.1
#define MARGIN 0.03

/* Tokenisers pack letters and indentation tightly, and digits and punctuation hardly at all. */
static double weigh(const char *text)
{
	double tokens = 0;

	for (; text && *text; text++) {
		if (g_ascii_isalpha(*text))
			tokens += 0.25;
		else if (*text == ' ')
			tokens += 0.1;
		else
			tokens += g_ascii_isdigit(*text) ? 0.9 : 0.55;
	}
	return tokens;
}

static gsize length_of(const char *text)
{
	return text ? strlen(text) : 0;
}

static void add_text(Load *load, const char *text)
{
	load->tokens += weigh(text);
	load->bytes += length_of(text);
}

static bool is_condensable(const Message *message)
{
	return message_is(message, "tool") && length_of(message->content) > 2 * KEPT_BYTES;
}

static Load weigh_message(const Message *message)
{
	Load load = { .spare = weigh(message->reasoning) };

	add_text(&load, AROUND_MESSAGE);
	add_text(&load, message->content);
	add_text(&load, message->reasoning);
	for (guint i = 0; i < message->calls->len; i++) {
		add_text(&load, AROUND_CALL);
		add_text(&load, ((ToolCall *)message->calls->pdata[i])->arguments);
	}
	if (is_condensable(message))
		load.spare += weigh(message->content + 3 * KEPT_BYTES / 2);
	return load;
}

/* Of the messages from `first` up to `end`, without that. */
static Load weigh_messages(const Agent *agent, guint first, guint end)
{
	Load sum = { 0 };

	for (guint i = agent->loads->len; i < end; i++) {
		Load load = weigh_message(transcript_at(agent, i));

		g_array_append_val(agent->loads, load);
	}
	for (guint i = first; i < end; i++) {
		const Load *load = &g_array_index(agent->loads, Load, i);

		sum = (Load){ sum.tokens + load->tokens, sum.bytes + load->bytes,
			      sum.spare + load->spare };
	}
	return sum;
}

/* Of every text of the next request. */
static Load weigh_request(const Agent *agent)
{
	g_autofree char *system = NULL;
	Load sum = weigh_messages(agent, 0, agent->messages->len);

	for (guint i = 0; i < agent->offers->len; i++) {
		const ToolOffer *offer = &g_array_index(agent->offers, ToolOffer, i);

		add_text(&sum, AROUND_OFFER);
		add_text(&sum, offer->name);
		add_text(&sum, offer->description);
		add_text(&sum, offer->schema);
	}
	if (agent->messages->len == 0) {
		add_text(&sum, system = prompt_system(agent));
		add_text(&sum, agent->progress->task);
	}
	return sum;
}

static double factor(const Agent *agent)
{
	return agent->state->token_factor > 0 ? agent->state->token_factor : 1.1;
}

/* New text may be unlike what the server last counted, so the higher of two estimates holds. */
static double used(const Agent *agent)
{
	double per_token = agent->state->token_factor > 0 ? agent->profile->bytes_per_token : 0;
	Load load = weigh_request(agent);
	double by_kind = load.tokens * factor(agent);

	return per_token > 0 ? MAX(by_kind, load.bytes / per_token) : by_kind;
}

static int size(const Agent *agent)
{
	int told = agent->context_tokens, learnt = agent->state->learnt_context;

	if (told && learnt)
		return MIN(told, learnt);
	return told || learnt ? told + learnt : ASSUMED_CONTEXT;
}

void window_calibrate(Agent *agent, int prompt_tokens)
{
	Load load = weigh_request(agent);
	double measured = prompt_tokens / load.tokens;

	/* Some servers report 0, or only what they did not have in their cache. */
	if (measured < 0.4)
		return;
	agent->state->token_factor = MIN(measured, 6);
	agent->profile->bytes_per_token = load.bytes / prompt_tokens;
}

static gssize bytes_for(const Agent *agent, double tokens)
{
	return tokens * BYTES_PER_TOKEN / MAX(factor(agent), 1);
}

gssize window_room_for_files(const Agent *agent)
{
	return bytes_for(agent, size(agent) * FILES_AT - used(agent));
}

bool agent_check_fit(Agent *agent, const char *extra, GError **error)
{
	double needed = used(agent) + weigh(extra) * factor(agent);

	return needed <= size(agent) * HAND_OVER_AT ||
	       error_advise(
		       error, ERR_OVERFLOW,
		       ADVICE("shorten", "shorten or split the task, name fewer tools, or load the "
					 "model with a larger context"),
		       "the task and the tools need about %.0f tokens, and the model's context of "
		       "%d must also hold its work",
		       needed, size(agent));
}

/* The tokens that condense() would free. */
static double condensable(const Agent *agent)
{
	return weigh_messages(agent, 0, transcript_last_reply(agent)).spare * factor(agent);
}

/* What stays clear of a hand-over, with or without condensing; else what a hand-over would carry.
 */
static double tokens_for_output(const Agent *agent)
{
	double window = size(agent), now = used(agent);
	double limit = MAX(window * HAND_OVER_AT, window * CONDENSE_AT + condensable(agent));

	return now < limit ? MAX(limit - window * MARGIN - now, window * BIG_STEP) : 0;
}

gsize window_room_for_output(const Agent *agent)
{
	return MAX(bytes_for(agent, tokens_for_output(agent)), WINDOW_MIN_BYTES);
}

gsize window_refit_output(const Agent *agent, const GString *output)
{
	double share = tokens_for_output(agent) / (1 + weigh(output->str) * factor(agent));

	return share < 1 ? MAX(output->len * share, WINDOW_MIN_BYTES) : output->len;
}

/* All but the latest round at once, since every condensing costs the cache. */
static void condense(Agent *agent)
{
	for (guint i = 0, end = transcript_last_reply(agent); i < end; i++) {
		Message *message = transcript_at(agent, i);
		g_autofree char *stub = NULL;

		g_clear_pointer(&message->reasoning, g_free);
		if (!is_condensable(message))
			continue;
		stub = g_strdup_printf("%.*s\n[the rest was removed to save room]",
				       (int)text_fit(message->content, G_MAXSIZE, KEPT_BYTES),
				       message->content);
		transcript_rewrite(agent, i, stub);
	}
	transcript_touch(agent, 0);
	transcript_forget_files(agent);
	transcript_log(agent, "context", "condensed older tool output");
}

static void append_start(GString *out, const char *text, gsize limit)
{
	gsize length = length_of(text), kept = text_fit(text, length, limit);

	g_string_append_printf(out, "%.*s%s\n", (int)kept, length ? text : "",
			       kept < length ? "…" : "");
}

/* The calls of the last rounds in brief, and what came after the very last reply in full. */
static void append_last_results(const Agent *agent, GString *facts, gsize limit)
{
	guint last = transcript_last_reply(agent), count = agent->messages->len - last - 1;

	for (guint i = last > 10 ? last - 10 : 0; last && i <= last; i++) {
		const GPtrArray *calls = transcript_at(agent, i)->calls;

		for (guint j = 0; j < MIN(calls->len, 3); j++) {
			const ToolCall *call = calls->pdata[j];

			g_string_append_printf(facts, "You called %.40s ", call->name);
			append_start(facts, call->arguments, 80);
		}
	}
	for (guint i = last + 1; last && i <= last + count; i++) {
		g_string_append(facts, "Last result: ");
		append_start(facts, transcript_at(agent, i)->content, limit / count);
	}
}

static void hand_over(Agent *agent)
{
	g_autoptr(GString) facts = g_string_new(agent->reminder);
	g_autofree char *changed = strv_join((Strings)agent->changed, ", ");

	g_string_append(facts, "\nYou have already begun this task. Files changed so far: ");
	append_start(facts, *changed ? changed : "none", 600);
	append_last_results(agent, facts, size(agent) / 3);
	g_string_append(facts, "Go on from there.");
	agent->state->picking = false;
	agent->state->must_call = agent->state->must_write = false;
	g_clear_pointer(&agent->state->doubted, g_free);
	prompt_open(agent, "", g_strchug(facts->str));
	transcript_forget_files(agent);
	transcript_log(agent, "context", "handed over to a fresh conversation");
}

/* Whether there is more to lose than the results that the model has yet to read. */
static bool has_past(const Agent *agent)
{
	guint end = MIN(transcript_last_reply(agent) + 1, agent->messages->len);
	double tokens = weigh_messages(agent, 1, end).tokens - weigh(agent->progress->task);

	return tokens * factor(agent) >= size(agent) * BIG_STEP;
}

int window_make_room(Agent *agent)
{
	double window = size(agent), before = used(agent);
	double freed = before >= window * CONDENSE_AT ? condensable(agent) : 0;
	int left;

	if (before >= window * HAND_OVER_AT && before - freed >= window * CONDENSE_AT) {
		if (has_past(agent) || (before >= window * FULL_AT && transcript_last_reply(agent)))
			hand_over(agent);
	} else if (freed >= window * BIG_STEP) {
		condense(agent);
	}
	left = window - 1.1 * used(agent);
	return left < MIN_REPLY_TOKENS ? 0 : left;
}

void agent_overflow(Agent *agent, int context_tokens)
{
	AgentState *state = agent->state;
	int refused = used(agent);

	transcript_log(agent, "context", "the server found the request too long");
	if (++state->tally.overflows > MAX_OVERFLOWS) {
		transcript_stop(agent, "context",
				"the server finds even the shortened request too long");
		return;
	}
	if (context_tokens > 0 && context_tokens < size(agent)) {
		state->learnt_context = context_tokens;
		return;
	}
	/* Either our count is too low or the window smaller than we think: both mean the same. */
	state->learnt_context = MAX(refused * 1.2, size(agent) / 2.0);
	if (condensable(agent) > 0)
		condense(agent);
	else if (transcript_last_reply(agent))
		hand_over(agent);
}
