#include "runners/loop/demand.h"

#include "runners/loop/transcript.h"

static bool writes(const Agent *agent, const char *name)
{
	const Tool *tool = toolbox_find(agent->call.toolbox, name);

	return tool && tool->effects & EFFECT_WRITES;
}

/* The tools on offer that the next call may be of. */
static GStrv find_allowed(const Agent *agent)
{
	GStrv allowed = NULL;

	strv_foreach(name, agent->state->offered) {
		if (!agent->state->must_write || writes(agent, *name))
			strv_add(&allowed, *name);
	}
	return allowed;
}

void demand_apply(Agent *agent, Question *question)
{
	const Message *last = transcript_at(agent, transcript_last_reply(agent));
	g_auto(GStrv) allowed = find_allowed(agent);

	question->must_call = agent->state->must_call && allowed;
	/* A form holds from the first token, and a model that reasons must stay free to do so. */
	if (!question->must_call || !text_is_blank(last->reasoning))
		return;
	g_array_set_size(agent->forms, 0);
	for (guint i = 0; i < question->tool_count; i++) {
		if (strv_has((Strings)allowed, question->tools[i].name))
			g_array_append_vals(agent->forms, &question->tools[i], 1);
	}
	question->forms = (const ToolOffer *)agent->forms->data;
	question->form_count = agent->forms->len;
}

void demand_log(Agent *agent)
{
	const AgentState *state = agent->state;
	g_auto(GStrv) allowed = find_allowed(agent);
	g_autofree char *offered = strv_join((Strings)state->offered, ", ");
	g_autofree char *calls = strv_join((Strings)allowed, ", ");

	if (state->picking) {
		g_string_append(agent->log, "  forced: the name of a tool\n");
		return;
	}
	if (g_strv_length(state->offered) < g_strv_length(state->tools))
		g_string_append_printf(agent->log, "  narrowed: the tools on offer were %s\n",
				       *offered ? offered : "none");
	if (state->must_call && allowed)
		g_string_append_printf(agent->log, "  forced: a call of %s\n", calls);
}

/* The model has answered without the change that its job needs, or repeats its calls without it. */
static bool is_change_overdue(const Agent *agent)
{
	return agent->state->change_due || (agent->must_change && agent->state->tally.repeats > 0 &&
					    !agent->changed && !agent->ran_commands);
}

void demand_review(Agent *agent)
{
	AgentState *state = agent->state;
	const Round *round = &state->round;
	g_auto(GStrv) allowed = NULL;
	g_autofree char *list = NULL;

	if (round->commanded || g_strcmp0(agent->disk, round->disk) != 0)
		state->change_due = false;
	/* The model wanted a call. Where the server enforces its form, the next has no such fault.
	 */
	state->must_call = round->invalid && !round->ran && !state->tally.hurried;
	/* After a failure it may have to read first. */
	if (!is_change_overdue(agent) || !round->reread || round->news || round->failed)
		return;
	state->must_write = true;
	allowed = find_allowed(agent);
	list = strv_join((Strings)allowed, " or ");
	state->must_call = state->must_write = allowed != NULL;
	if (allowed)
		transcript_say(agent, "Make the change now, with %s.", list);
}
