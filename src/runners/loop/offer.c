#include "runners/loop/offer.h"

#include "runners/loop/transcript.h"
#include "toolbox/params.h"

/* After one failure a model keeps this many, since a single empty reply may be chance. */
#define FEW_TOOLS 3

/* A longer reply is an answer, whatever tools it mentions. */
#define MOST_WORDS 12

static void offer_clear(void *offer)
{
	g_free((char *)((ToolOffer *)offer)->schema);
}

void offer_set(Agent *agent, Strings names)
{
	GStrv offered = g_strdupv((GStrv)names);

	g_strfreev(agent->state->offered);
	agent->state->offered = offered;
	g_clear_pointer(&agent->offers, g_array_unref);
	agent->offers = g_array_new(FALSE, FALSE, sizeof(ToolOffer));
	g_array_set_clear_func(agent->offers, offer_clear);
	strv_foreach(name, offered) {
		const Tool *tool = toolbox_find(agent->call.toolbox, *name);
		ToolOffer offer;

		if (!tool)
			continue;
		offer = (ToolOffer){ tool->name, tool->brief ? tool->brief : tool->doc,
				     params_schema(tool, FOR_SLAVE) };
		g_array_append_val(agent->offers, offer);
	}
}

/* With the files already before it, a model's next need is to change them; else to look. */
static bool is_needed_first(const Agent *agent, const char *name, bool has_files)
{
	const Tool *tool = toolbox_find(agent->call.toolbox, name);

	return tool && has_files == !!(tool->effects & EFFECT_WRITES);
}

void offer_choose(Agent *agent, bool has_files)
{
	Strings tools = (Strings)agent->state->tools;
	guint limit = agent->profile->max_tools, count = 0;
	g_auto(GStrv) chosen = NULL;

	if (limit == 0 || limit >= g_strv_length((GStrv)tools))
		return;
	for (int first = 1; first >= 0; first--) {
		strv_foreach(tool, tools) {
			if (count < limit && is_needed_first(agent, *tool, has_files) == first) {
				strv_add(&chosen, *tool);
				count++;
			}
		}
	}
	offer_set(agent, (Strings)chosen);
}

void offer_restore(Agent *agent)
{
	if (agent->offers->len > 0 || strv_is_empty(agent->call.tools))
		return;
	offer_set(agent, agent->call.tools);
	offer_choose(agent, false);
}

void offer_mention_others(Agent *agent)
{
	g_auto(GStrv) others = NULL;
	g_autofree char *list = NULL;

	strv_foreach(tool, agent->state->tools) {
		if (!strv_has((Strings)agent->state->offered, *tool))
			strv_add(&others, *tool);
	}
	list = strv_join((Strings)others, ", ");
	if (others)
		transcript_say(agent, "(To get another tool, reply with only its name: %s.)", list);
}

void offer_ask_name(Agent *agent)
{
	AgentState *state = agent->state;
	g_autofree char *list = strv_join((Strings)state->tools, ", ");

	if (!state->picking && agent->offers->len > 1)
		state->failed_with = agent->offers->len;
	state->picking = true;
	transcript_say(agent, "Which tool do you need next? Reply with only its name: %s; or %s.",
		       list, OFFER_NONE);
}

static GStrv find_named(const Agent *agent, Strings words)
{
	GStrv named = g_new0(char *, 1);

	strv_foreach(word, words) {
		const Tool *tool = toolbox_resolve(agent->call.toolbox, agent->call.tools, *word);

		/* Aliases are everyday words, so they count only by themselves. */
		if (tool && (g_str_equal(tool->name, *word) || !words[1]))
			strv_add(&named, tool->name);
	}
	return named;
}

static GStrv split_words(const char *reply)
{
	g_autofree char *lower = g_ascii_strdown(reply, -1);
	g_auto(GStrv) parts = g_strsplit_set(lower, " \t\r\n`'\"*.,:;!()", -1);
	GStrv words = g_new0(char *, 1);

	strv_foreach(part, parts) {
		if (**part)
			strv_add(&words, *part);
	}
	return words;
}

Naming offer_take_name(Agent *agent, const char *reply)
{
	AgentState *state = agent->state;
	bool narrowed = g_strv_length(state->offered) < g_strv_length(state->tools);
	bool asked = state->picking, demanded = state->must_call;
	g_auto(GStrv) words = split_words(reply);
	guint count = g_strv_length(words);
	g_auto(GStrv) named = count <= MOST_WORDS ? find_named(agent, (Strings)words) : NULL;

	state->picking = state->must_call = state->must_write = false;
	if (asked && count == 1 && g_str_equal(words[0], OFFER_NONE)) {
		offer_set(agent, STRINGS(NULL));
		transcript_say(agent, "Give your answer now.");
		return NAMED_TOOL;
	}
	if (!named || !named[0] ||
	    (!asked && (!narrowed || !g_strv_equal((Strings)named, (Strings)words))))
		return NAMED_NOTHING;
	if (named[1]) {
		offer_ask_name(agent);
		return NAMED_IN_VAIN;
	}
	offer_set(agent, (Strings)named);
	transcript_say(agent, "Call %s now.", named[0]);
	state->must_call = true;
	return demanded && !asked ? NAMED_IN_VAIN : NAMED_TOOL;
}

void offer_learn(Agent *agent)
{
	AgentState *state = agent->state;

	if (state->failed_with > (int)agent->offers->len)
		agent->profile->max_tools = state->failed_with > FEW_TOOLS ? FEW_TOOLS : 1;
	state->failed_with = 0;
	state->picking = false;
}
