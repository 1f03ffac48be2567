/* Asking the model, and what its reply means. */
#include "runners/loop/agent.h"

#include "base/log.h"
#include "runners/loop/demand.h"
#include "runners/loop/doubt.h"
#include "runners/loop/guards.h"
#include "runners/loop/malformed.h"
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
	if (agent->state->doubted)
		doubt_ask(agent, question);
	else
		demand_apply(agent, question);
}

static int reasoning_cap(const Agent *agent)
{
	return runner_reasoning_cap(agent->call.config, agent->reasoning);
}

static int reasoning_that_fits(const Agent *agent)
{
	return runner_fit_reasoning(agent->profile, reasoning_cap(agent),
				    agent_seconds_left(agent));
}

static void fit_reasoning(Agent *agent, Question *question)
{
	int fitted = reasoning_that_fits(agent);
	bool off = agent->state->no_reasoning || g_str_equal(agent->reasoning, "off");

	agent->short_of_time = !off && fitted < reasoning_cap(agent);
	off |= agent->short_of_time && fitted == RUNNER_LEAST_REASONING;
	question->max_reasoning_tokens = fitted;
	question->reasoning = off ? "off" : agent->reasoning;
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
		.reasoning_switch = agent->profile->reasoning_switch,
		.temperature = slave->temperature,
		.top_p = slave->top_p,
		.extra = slave->extra,
		.silence_seconds = agent->call.config->limits.silence_seconds,
		.cancel = agent->call.cancel,
	};
	fit_reasoning(agent, question);
	add_offer(agent, question);
	return true;
}

static void shorten(char *text)
{
	if (text)
		text[text_fit(text, strlen(text), KEPT_OF_BAD_REPLY)] = '\0';
}

/* Reasoning and text that were cut off cost minutes, so they stay for the model to build on. */
static void keep_reply(Agent *agent, Verdict verdict, Message *message)
{
	transcript_add(agent, message);
	transcript_log(agent, "thinks", message->reasoning);
	transcript_log(agent, "says", message->content);
	if (verdict == REPLY_REPEATING)
		shorten(message->reasoning);
	if (verdict == REPLY_REPEATING || verdict == REPLY_GARBLED)
		shorten(message->content);
}

/* A copy of `message` with the calls that can run. Readies the round for them. */
static Message *prepare_calls(Agent *agent, const Message *message, const Fault *fault)
{
	Message *copy = g_new0(Message, 1);
	Round *round = &agent->state->round;
	g_autofree char *note = NULL;

	record_copy(&message_record, message, copy);
	note = malformed_sort_out(agent, fault, copy);
	text_take(&round->note, mask_text(agent->call.config->masker, note));
	g_strfreev(agent->verbatim);
	agent->verbatim = g_new0(char *, copy->calls->len + 1);
	for (guint i = 0; i < copy->calls->len; i++)
		agent->verbatim[i] = g_strdup(((ToolCall *)copy->calls->pdata[i])->arguments);
	return copy;
}

static void take_calls(Agent *agent)
{
	AgentState *state = agent->state;
	Round *round = &state->round;

	offer_learn(agent);
	text_set(&round->digest, "");
	text_set(&round->disk, agent->disk);
	text_set(&round->over, NULL);
	round->ran = round->waited = round->commanded = round->failed = false;
	round->invalid = round->news = round->reread = false;
	state->must_call = state->must_write = false;
	state->step = STEP_CALL;
}

static void take_text(Agent *agent, const char *text)
{
	AgentState *state = agent->state;
	Naming naming = offer_take_name(agent, text);

	if (naming == NAMED_IN_VAIN)
		guards_count_bad(agent, "stalled", "named tools and called none", "");
	if (naming != NAMED_NOTHING || doubt_inaction(agent))
		return;
	state->tally.bad = state->tally.bare = 0;
	text_take(&agent->progress->answer, g_strstrip(g_strdup(text)));
	state->step = STEP_ANSWERED;
}

static void take_bad(Agent *agent, Verdict verdict, const Fault *fault)
{
	AgentState *state = agent->state;
	const char *correction = verdicts[verdict].correction;

	if (verdict == REPLY_EMPTY && g_strv_length(state->tools) > 1) {
		offer_ask_name(agent);
		correction = "";
	}
	if (verdict == REPLY_GARBLED && (*fault->tool || *fault->parameter)) {
		correction = state->round.note;
		state->must_call = true;
	}
	/* The switch may cost the cache, so the model is first told, if there is time for that. */
	if (verdict == REPLY_OVERTHINKING &&
	    (state->tally.bad > 0 || reasoning_that_fits(agent) < reasoning_cap(agent)))
		state->no_reasoning = true;
	guards_count_bad(agent, verdicts[verdict].reason, verdicts[verdict].problem, correction);
}

/*
 * LM Studio drops a call that it cannot parse, and sends the reasoning before it. Once may be the
 * model's own doing, and a smaller offer costs the cache.
 */
static void take_reasoning(Agent *agent)
{
	bool narrow = agent->state->tally.reasoning > 0 && agent->offers->len > 1;

	guards_count_reasoning(agent, narrow ? "" : "Now call a tool or give your answer.");
	if (narrow && agent->state->step == STEP_ASK)
		offer_ask_name(agent);
}

/* The last reply has no calls, and is no bad one. */
static void take_words(Agent *agent)
{
	const char *text = transcript_at(agent, transcript_last_reply(agent))->content;

	if (text)
		take_text(agent, text);
	else
		take_reasoning(agent);
}

static void take_settlement(Agent *agent, const Reply *reply)
{
	Doubt doubt = doubt_settle(agent, reply);

	if (doubt == DOUBT_MEANT)
		take_calls(agent);
	else if (doubt == DOUBT_UNDONE)
		agent_tell(agent, "Nothing has been done yet. Do it yourself, one call at a time.",
			   true);
	else if (doubt == DOUBT_SHOWN)
		take_words(agent);
	else
		guards_count_bad(agent, "stalled", "left open whether its call was meant",
				 verdicts[REPLY_GARBLED].correction);
}

static void count_round(Agent *agent, const Reply *reply)
{
	AgentState *state = agent->state;
	g_autofree char *time = text_duration(reply->seconds);

	if (!state->picking && !state->doubted)
		window_calibrate(agent, reply->prompt_tokens);
	agent->progress->rounds++;
	agent->progress->tokens += reply->tokens;
	state->round_seconds = reply->seconds;
	state->tally.overflows = 0;
	if (reply->verdict != REPLY_REASONING && !state->doubted)
		state->tally.reasoning = 0;
	g_string_append_printf(agent->log, "round %d: %s, %d token%s, %s\n",
			       agent->progress->rounds, verdicts[reply->verdict].name,
			       reply->tokens, text_plural(reply->tokens), time);
	if (!state->doubted)
		demand_log(agent);
	if (agent->short_of_time)
		transcript_log(agent, "forced", "less reasoning, to fit the time left");
	if (reply->verdict != REPLY_CALLS)
		log_line("job %s round %d: %s, %d tokens", agent->id, agent->progress->rounds,
			 verdicts[reply->verdict].name, reply->tokens);
}

static void take_reply(Agent *agent, const Reply *reply)
{
	Message *message = prepare_calls(agent, reply->message, &reply->fault);
	g_autoptr(Message) meant =
		reply->doubtful ? prepare_calls(agent, reply->doubtful, &reply->fault) : NULL;
	Verdict verdict = reply->verdict;

	/* Every whole call may have depended on a malformed one. */
	if ((verdict == REPLY_CALLS && message->calls->len == 0) ||
	    (meant && meant->calls->len == 0))
		verdict = REPLY_GARBLED;
	keep_reply(agent, verdict, message);
	if (verdict == REPLY_CALLS)
		take_calls(agent);
	else if (verdict != REPLY_ANSWER && verdict != REPLY_REASONING)
		take_bad(agent, verdict, &reply->fault);
	else if (meant && !strv_is_empty(agent->call.tools))
		doubt_raise(agent, meant);
	else
		take_words(agent);
}

void agent_hear(Agent *agent, const Reply *reply)
{
	seen_deliver(agent->job_context.seen);
	transcript_keep_job_context(agent);
	count_round(agent, reply);
	if (agent->state->doubted)
		take_settlement(agent, reply);
	else
		take_reply(agent, reply);
}
