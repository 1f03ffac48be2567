/* Asking the model, and what its reply means. */
#include "runners/loop/agent.h"

#include "base/log.h"
#include "runners/loop/guards.h"
#include "runners/loop/offer.h"
#include "runners/loop/transcript.h"
#include "runners/loop/window.h"
#include "runners/reasoning.h"

/* Of a reply that is of no use, so much text is kept: more would teach the model to repeat it. */
#define KEPT_OF_BAD_REPLY 300

static const struct {
	const char *name; /* for logs */
	const char *reason, *problem, *correction;
} verdicts[] = {
	[REPLY_CALLS] = { "calls" },
	[REPLY_ANSWER] = { "text" },
	[REPLY_REASONING] = { "reasoning alone" },
	[REPLY_EMPTY] = { "nothing", "empty", "was empty",
			  "Your reply was empty. Call a tool or give your answer." },
	[REPLY_TRUNCATED] = { "cut off", "truncated", "was cut off at the token limit",
			      "Your reply was cut off, and nothing ran. Be shorter; make a large "
			      "change in several small calls." },
	[REPLY_GARBLED] = { "an unreadable call", "stalled", "held a call that could not be read",
			    "Nothing ran. If you mean that call, send it alone and well-formed." },
	[REPLY_REPEATING] = { "repeating itself", "stalled", "repeated itself without end",
			      "You were repeating yourself. Call a tool or answer briefly." },
	[REPLY_OVERTHINKING] = { "too much reasoning", "reasoning_only", "reasoned without end",
				 "You have thought enough. Call a tool or give your answer now." },
};

static void add_offer(Agent *agent, Question *question)
{
	if (agent->state->picking) {
		g_strfreev(agent->choices);
		agent->choices = g_strdupv(agent->state->tools);
		strv_add(&agent->choices, OFFER_NONE);
		question->choices = (Strings)agent->choices;
		return;
	}
	question->tools = (const ToolOffer *)agent->offers->data;
	question->tool_count = agent->offers->len;
	question->must_call = agent->state->must_call && agent->offers->len > 0;
}

bool agent_ask(Agent *agent, Question *question)
{
	const SlaveConfig *slave = agent->slave;
	int room = 0;

	guards_check_allowance(agent);
	if (agent->state->step == STEP_ASK)
		room = window_make_room(agent);
	if (room == 0) {
		transcript_stop(agent, "context", "the task leaves no room in the model's context");
		return false;
	}
	*question = (Question){
		.messages = agent->messages,
		.printed = agent->printed,
		.max_tokens = MIN(agent->max_tokens, room),
		.max_reasoning_tokens = runner_fit_reasoning(
			agent->profile, runner_reasoning_cap(agent->call.config, agent->reasoning),
			agent_seconds_left(agent)),
		.reasoning = agent->state->no_reasoning ? "off" : agent->reasoning,
		.reasoning_switch = agent->profile->reasoning_switch,
		.temperature = slave->temperature,
		.top_p = slave->top_p,
		.extra = slave->extra,
		.silence_seconds = agent->call.config->limits.silence_seconds,
		.cancel = agent->call.cancel,
	};
	add_offer(agent, question);
	return true;
}

static void shorten(char *text)
{
	if (text)
		text[text_fit(text, strlen(text), KEPT_OF_BAD_REPLY)] = '\0';
}

/* Reasoning and text that were cut off cost minutes, so they stay for the model to build on. */
static void keep_reply(Agent *agent, const Reply *reply)
{
	Message *message = g_new0(Message, 1);

	record_copy(&message_record, reply->message, message);
	transcript_add(agent, message);
	transcript_log(agent, "thinks", message->reasoning);
	transcript_log(agent, "says", message->content);
	if (reply->verdict == REPLY_REPEATING)
		shorten(message->reasoning);
	if (reply->verdict == REPLY_REPEATING || reply->verdict == REPLY_GARBLED)
		shorten(message->content);
}

static void take_calls(Agent *agent, const GPtrArray *calls)
{
	Round *round = &agent->state->round;

	offer_learn(agent);
	g_strfreev(agent->verbatim);
	agent->verbatim = g_new0(char *, calls->len + 1);
	for (guint i = 0; i < calls->len; i++)
		agent->verbatim[i] = g_strdup(((ToolCall *)calls->pdata[i])->arguments);
	text_set(&round->digest, "");
	text_set(&round->disk, agent->disk);
	text_set(&round->over, NULL);
	round->ran = round->waited = round->commanded = agent->state->must_call = false;
	agent->state->step = STEP_CALL;
}

static void take_text(Agent *agent, const char *text)
{
	AgentState *state = agent->state;
	Naming naming = offer_take_name(agent, text);

	if (naming == NAMED_IN_VAIN)
		guards_count_bad(agent, "stalled", "named tools and called none", "");
	if (naming != NAMED_NOTHING)
		return;
	state->tally.bad = state->tally.bare = 0;
	text_take(&agent->progress->answer, g_strstrip(g_strdup(text)));
	state->step = STEP_ANSWERED;
}

static void take_bad(Agent *agent, Verdict verdict)
{
	AgentState *state = agent->state;
	bool ask_name = verdict == REPLY_EMPTY && g_strv_length(state->tools) > 1;

	if (ask_name)
		offer_ask_name(agent);
	/* Told once to stop thinking and at it again: take the switch, though it may cost the
	 * cache. */
	if (verdict == REPLY_OVERTHINKING && state->tally.bad > 0)
		state->no_reasoning = true;
	guards_count_bad(agent, verdicts[verdict].reason, verdicts[verdict].problem,
			 ask_name ? "" : verdicts[verdict].correction);
}

static void count_round(Agent *agent, const Reply *reply)
{
	AgentState *state = agent->state;
	g_autofree char *time = text_duration(reply->seconds);

	if (!state->picking)
		window_calibrate(agent, reply->prompt_tokens);
	agent->progress->rounds++;
	agent->progress->tokens += reply->tokens;
	state->round_seconds = reply->seconds;
	state->tally.overflows = 0;
	if (reply->verdict != REPLY_REASONING)
		state->tally.reasoning = 0;
	g_string_append_printf(agent->log, "round %d: %s, %d token%s, %s\n",
			       agent->progress->rounds, verdicts[reply->verdict].name,
			       reply->tokens, text_plural(reply->tokens), time);
	if (reply->verdict != REPLY_CALLS)
		log_line("job %s round %d: %s, %d tokens", agent->id, agent->progress->rounds,
			 verdicts[reply->verdict].name, reply->tokens);
}

void agent_hear(Agent *agent, const Reply *reply)
{
	seen_deliver(agent->job_context.seen);
	transcript_keep_job_context(agent);
	count_round(agent, reply);
	keep_reply(agent, reply);
	if (reply->verdict == REPLY_CALLS)
		take_calls(agent, reply->message->calls);
	else if (reply->verdict == REPLY_ANSWER)
		take_text(agent, transcript_at(agent, agent->messages->len - 1)->content);
	else if (reply->verdict == REPLY_REASONING)
		guards_count_reasoning(agent);
	else
		take_bad(agent, reply->verdict);
}
