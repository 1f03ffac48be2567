/* An agent's life, and what others say to it. reply.c and calls.c have the steps. */
#include "runners/loop/agent.h"

#include "runners/loop/offer.h"
#include "runners/loop/prompt.h"
#include "runners/loop/transcript.h"
#include "runners/loop/window.h"

/* clang-format off */
static const Record tally_record = RECORD(Tally,
	FIELD(Tally, bad, INT),
	FIELD(Tally, bare, INT),
	FIELD(Tally, reasoning, INT),
	FIELD(Tally, repeats, INT),
	FIELD(Tally, overflows, INT),
	FIELD(Tally, rounds, STRINGS),
	FIELD(Tally, results, STRINGS),
	FIELD(Tally, counts, JSON),
	FIELD(Tally, spent, STRINGS),
	FIELD(Tally, hurried, BOOL));

static const Record round_record = RECORD(Round,
	FIELD(Round, digest, STRING),
	FIELD(Round, disk, STRING),
	FIELD(Round, ran, BOOL),
	FIELD(Round, waited, BOOL),
	FIELD(Round, commanded, BOOL),
	FIELD(Round, failed, BOOL),
	FIELD(Round, invalid, BOOL),
	FIELD(Round, news, BOOL),
	FIELD(Round, reread, BOOL),
	FIELD(Round, note, STRING),
	FIELD(Round, over, STRING));

const Record agent_state_record = RECORD(AgentState,
	FIELD(AgentState, step, INT, .max = STEP_STOPPED),
	FIELD(AgentState, tools, STRINGS),
	FIELD(AgentState, offered, STRINGS),
	FIELD(AgentState, picking, BOOL),
	FIELD(AgentState, must_call, BOOL),
	FIELD(AgentState, must_write, BOOL),
	FIELD(AgentState, change_due, BOOL),
	FIELD(AgentState, asked_to_act, BOOL),
	FIELD(AgentState, doubted, JSON),
	FIELD(AgentState, failed_with, INT),
	FIELD(AgentState, no_reasoning, BOOL),
	FIELD(AgentState, tried_change, BOOL),
	FIELD(AgentState, had_effect, BOOL),
	FIELD(AgentState, seen, STRING),
	FIELD(AgentState, token_factor, DOUBLE),
	FIELD(AgentState, learnt_context, INT),
	FIELD(AgentState, round_seconds, DOUBLE),
	FIELD(AgentState, reason, STRING),
	FIELD(AgentState, detail, STRING),
	FIELD(AgentState, tally, RECORD, .record = &tally_record),
	FIELD(AgentState, round, RECORD, .record = &round_record));
/* clang-format on */

void agent_open(Agent *agent, GPtrArray *messages)
{
	agent->messages = messages;
	agent->stored = messages->len;
	agent->loads = g_array_new(FALSE, FALSE, sizeof(Load));
	agent->forms = g_array_new(FALSE, FALSE, sizeof(ToolOffer));
	agent->printed = g_ptr_array_new_with_free_func(g_free);
	agent->job_context.counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	transcript_load_job_context(agent);
	agent->job_context.max_calls = agent->slave->max_calls;
	agent->job_context.max_calls_per_tool = agent->slave->max_calls_per_tool;
	agent->call.job_context = &agent->job_context;
	agent->call.tools = (Strings)agent->state->tools;
	offer_set(agent,
		  (Strings)(agent->state->offered ? agent->state->offered : agent->state->tools));
}

void agent_close(Agent *agent)
{
	g_clear_pointer(&agent->messages, g_ptr_array_unref);
	g_clear_pointer(&agent->job_context.seen, seen_free);
	g_clear_pointer(&agent->job_context.counts, g_hash_table_unref);
	g_clear_pointer(&agent->loads, g_array_unref);
	g_clear_pointer(&agent->printed, g_ptr_array_unref);
	g_clear_pointer(&agent->offers, g_array_unref);
	g_clear_pointer(&agent->forms, g_array_unref);
	g_clear_pointer(&agent->choices, g_strfreev);
	g_clear_pointer(&agent->aside, message_free);
	g_clear_pointer(&agent->with_aside, g_ptr_array_unref);
	g_clear_pointer(&agent->verbatim, g_strfreev);
	g_clear_pointer(&agent->changed, g_strfreev);
	g_clear_pointer(&agent->disk, g_free);
	g_clear_pointer(&agent->reminder, g_free);
}

void agent_begin(Agent *agent, const char *before, const char *after)
{
	offer_choose(agent, *before);
	prompt_open(agent, before, after);
}

static void go_on(Agent *agent, bool must_call)
{
	AgentState *state = agent->state;

	g_clear_pointer(&agent->progress->answer, g_free);
	state->step = STEP_ASK;
	state->must_call = state->change_due = must_call;
	state->must_write = false;
	g_clear_pointer(&state->doubted, g_free);
	offer_restore(agent);
}

void agent_tell(Agent *agent, const char *text, bool must_call)
{
	transcript_say(agent, "%s", text);
	go_on(agent, must_call);
}

/* Every call needs a result before anything else may be said. */
static void drop_calls(Agent *agent)
{
	guint position = transcript_last_reply(agent);
	const GPtrArray *calls = transcript_at(agent, position)->calls;

	for (guint i = agent->messages->len - position - 1; i < calls->len; i++) {
		Message *result = message_new("tool", "interrupted; it may not have run");

		result->call_id = g_strdup(((ToolCall *)calls->pdata[i])->id);
		transcript_add(agent, result);
		agent->progress->calls++;
	}
}

void agent_amend(Agent *agent, const char *text, const char *attached)
{
	AgentState *state = agent->state;
	g_autofree char *message = g_strconcat(attached, text, NULL);

	text_take(&agent->progress->task, g_strconcat(agent->progress->task, "\n\n", text, NULL));
	if (agent->messages->len == 0)
		return;
	if (state->step == STEP_CALL)
		drop_calls(agent);
	/* The master's word must not look like part of a tool's output. */
	if (message_is(transcript_at(agent, agent->messages->len - 1), "tool")) {
		transcript_log(agent, "told", text);
		transcript_add(agent, message_new("user", message));
	} else {
		transcript_say(agent, "%s", message);
	}
	go_on(agent, false);
}

void agent_restart(Agent *agent, bool afresh)
{
	AgentState *state = agent->state;

	record_clear(&tally_record, &state->tally);
	state->tally = (Tally){ 0 };
	agent->progress->first_round = agent->progress->rounds;
	agent->progress->first_second = agent->progress->seconds;
	state->learnt_context = 0;
	state->no_reasoning = false;
	state->tried_change = state->had_effect = false;
	transcript_load_job_context(agent);
	if (afresh && state->step == STEP_CALL)
		drop_calls(agent);
	if (afresh || state->step == STEP_STOPPED)
		go_on(agent, false);
	if (afresh) {
		g_ptr_array_set_size(agent->messages, 0);
		transcript_touch(agent, 0);
		state->picking = false;
		transcript_forget_files(agent);
	}
}
