#include "runners/loop/guards.h"

#include "runners/loop/transcript.h"

#define LAST_ROUND "This is your last round"
#define REMEMBERED 32 /* rounds, and results */
#define ALL_TOOLS "*"

static const Limits *limits(const Agent *agent)
{
	return &agent->call.config->limits;
}

double agent_seconds_left(const Agent *agent)
{
	return agent->timeout_seconds - (agent->progress->seconds - agent->progress->first_second);
}

static bool agent_is_late(const Agent *agent)
{
	return agent_seconds_left(agent) <= 0;
}

void guards_check_allowance(Agent *agent)
{
	AgentState *state = agent->state;
	int rounds_left = limits(agent)->max_rounds -
			  (agent->progress->rounds - agent->progress->first_round);
	bool closing = rounds_left == 1 || agent_seconds_left(agent) <= 2 * state->round_seconds;

	if (rounds_left <= 0) {
		transcript_stop(agent, "round_limit", "the model had not finished after %d rounds",
				limits(agent)->max_rounds);
	} else if (agent_is_late(agent)) {
		transcript_stop(agent, "timeout", "the model had not finished after %d seconds",
				agent->timeout_seconds);
	} else if (closing && !state->tally.hurried && !state->doubted &&
		   transcript_last_reply(agent)) {
		state->tally.hurried = true;
		transcript_say(agent, "%s: finish now, and say what is left to do.",
			       rounds_left == 1 ? LAST_ROUND : "Time is nearly up");
	}
}

static void correct(Agent *agent, const char *correction, bool is_last)
{
	if (is_last)
		transcript_say(agent, "%s%s" LAST_ROUND " to get it right.", correction,
			       *correction ? " " : "");
	else if (*correction)
		transcript_say(agent, "%s", correction);
}

void guards_count_bad(Agent *agent, const char *reason, const char *problem, const char *correction)
{
	int count = ++agent->state->tally.bad, max = limits(agent)->max_bad_rounds;

	if (count >= max)
		transcript_stop(agent, reason, "%d replies in a row were unusable; the last %s",
				count, problem);
	else
		correct(agent, correction, count == max - 1);
}

void guards_count_reasoning(Agent *agent, const char *correction)
{
	int count = ++agent->state->tally.reasoning, max = limits(agent)->max_reasoning_rounds;

	if (count >= max)
		transcript_stop(agent, "reasoning_only",
				"%d replies in a row held only reasoning, and no call or answer",
				count);
	else
		correct(agent, correction, count == max - 1);
}

/* The model has these results already, and they cost context. */
static void shorten_results(Agent *agent)
{
	for (guint i = transcript_last_reply(agent) + 1; i < agent->messages->len; i++) {
		if (strlen(transcript_at(agent, i)->content) > 400)
			transcript_rewrite(agent, i, "(the same output as before)");
	}
}

/* Adds `facts` to a list of recent digests. False when it has them already. */
static bool remember(GStrv *recent, const char *facts)
{
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);

	digest[16] = '\0';
	if (strv_has((Strings)*recent, digest))
		return false;
	strv_add(recent, digest);
	if (g_strv_length(*recent) > REMEMBERED) {
		g_free(**recent);
		memmove(*recent, *recent + 1, (REMEMBERED + 1) * sizeof **recent);
	}
	return true;
}

bool guards_is_news(Agent *agent, const char *path, const char *result)
{
	g_autofree char *facts = g_strconcat(path ? path : "", "\n", result, NULL);

	return remember(&agent->state->tally.results, facts);
}

/* A round repeats when its calls, results and files have all been so before: cycles count too. */
static void judge_repeats(Agent *agent)
{
	Tally *tally = &agent->state->tally;
	g_autofree char *facts = g_strconcat(agent->state->round.digest, agent->disk, NULL);
	int max = limits(agent)->max_repeats;

	if (remember(&tally->rounds, facts) || agent->state->round.waited) {
		tally->repeats = 0;
	} else if (++tally->repeats >= max - 1) {
		transcript_stop(agent, "stalled", "the model kept repeating the same calls");
	} else {
		shorten_results(agent);
		transcript_say(agent,
			       "You repeated a call and got the same result. %s something else, or "
			       "give your answer.",
			       tally->repeats == max - 2 ? LAST_ROUND " unless you do" : "Do");
	}
}

static void judge_bareness(Agent *agent)
{
	const Message *reply = transcript_at(agent, transcript_last_reply(agent));
	Tally *tally = &agent->state->tally;
	bool bare = !agent->state->round.news && !agent->state->round.commanded &&
		    text_is_blank(reply->content) && text_is_blank(reply->reasoning) &&
		    g_strcmp0(agent->disk, agent->state->round.disk) == 0;

	tally->bare = bare ? tally->bare + 1 : 0;
	if (tally->bare >= limits(agent)->max_bare_rounds)
		transcript_stop(agent, "tool_only",
				"in %d rounds in a row, the model's calls found nothing new and "
				"changed no file",
				tally->bare);
	else if (tally->bare == limits(agent)->max_bare_rounds - 1)
		transcript_say(agent,
			       LAST_ROUND " unless you say what you found or make the change.");
}

static void judge_budgets(Agent *agent)
{
	const JobContext *job_context = &agent->job_context;
	const char *over = agent->state->round.over;
	GStrv *spent = &agent->state->tally.spent;

	if (over && strv_has((Strings)*spent, ALL_TOOLS)) {
		transcript_stop(agent, "budget", "the model used all %d tool calls",
				job_context->max_calls);
	} else if (over && strv_has((Strings)*spent, over)) {
		transcript_stop(agent, "budget", "the model used all %d calls of %s",
				job_context->max_calls_per_tool, over);
	} else if (gate_count_calls(job_context) >= job_context->max_calls) {
		strv_add(spent, ALL_TOOLS);
		transcript_say(agent, "No tool calls are left. " LAST_ROUND ": give your answer.");
	} else {
		strv_foreach(tool, agent->state->tools) {
			int count =
				GPOINTER_TO_INT(g_hash_table_lookup(job_context->counts, *tool));

			if (count < job_context->max_calls_per_tool ||
			    strv_has((Strings)*spent, *tool))
				continue;
			strv_add(spent, *tool);
			transcript_say(agent,
				       "That was your last call of %s; another ends the job.",
				       *tool);
		}
	}
}

void guards_judge_calls(Agent *agent)
{
	const Round *round = &agent->state->round;

	if (!round->ran && !round->over) {
		guards_count_bad(agent, "stalled", "called an unknown tool or had bad arguments",
				 "");
		return;
	}
	agent->state->tally.bad = 0;
	judge_repeats(agent);
	judge_budgets(agent);
	judge_bareness(agent);
}
