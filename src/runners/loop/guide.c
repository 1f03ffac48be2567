#include "runners/loop/guide.h"

#include "runners/loop/cues.h"
#include "runners/loop/offer.h"
#include "runners/loop/transcript.h"

/* From this many lapses on, the count is set to the most. Each flawless job takes one off. */
#define GUIDED_FROM 2
#define MOST_LAPSES 12

/* While the first message is this short, writing a file anew fails less often than editing it. */
#define SHORT_BYTES 1500

bool agent_is_guided(const Agent *agent)
{
	return agent->profile->lapses >= GUIDED_FROM;
}

void guide_note_lapse(Agent *agent)
{
	const Message *reply = transcript_at(agent, transcript_last_reply(agent));
	bool shows_code = reply->calls->len == 0 && reply->content && strstr(reply->content, "```");

	/* A model that reasons must stay free to do so before it acts. */
	if (!text_is_blank(reply->reasoning))
		return;
	/* To show code in place of writing it leaves no doubt. */
	if (++agent->profile->lapses >= GUIDED_FROM || shows_code)
		agent->profile->lapses = MOST_LAPSES;
	agent->state->lapsed = true;
}

void agent_credit(Agent *agent)
{
	if (!agent->state->lapsed && agent->profile->lapses > 0)
		agent->profile->lapses--;
}

static bool is_named(const Agent *agent, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return strstr(agent->progress->task, name);
}

static bool names_any(const Agent *agent)
{
	strv_foreach(path, agent->editable) {
		if (is_named(agent, *path))
			return true;
	}
	return false;
}

/* The editable files that the task names, or all if it names none; the unchanged ones, if any. */
static GStrv find_targets(const Agent *agent, bool unchanged_only)
{
	bool all = !names_any(agent);
	GStrv targets = NULL;

	strv_foreach(path, agent->editable) {
		if ((all || is_named(agent, *path)) &&
		    !(unchanged_only && strv_has((Strings)agent->changed, *path)))
			strv_add(&targets, *path);
	}
	return targets;
}

static GStrv split_lines(GBytes *bytes)
{
	g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	GStrv lines = g_strsplit(text ? text : "", "\n", -1);

	for (GStrv line = lines; *line; line++)
		g_strchomp(*line);
	return lines;
}

/* The lines of `one` that are not blank and not in `other`. */
static GPtrArray *lines_lacking(Strings one, Strings other)
{
	g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *lacking = g_ptr_array_new();

	strv_foreach(line, other)
		g_hash_table_add(present, (char *)*line);
	strv_foreach(line, one) {
		if (**line && !g_hash_table_contains(present, *line))
			g_ptr_array_add(lacking, (char *)*line);
	}
	return lacking;
}

bool agent_vet_change(Agent *agent, GBytes *before, GBytes *after, GError **error)
{
	bool applies = agent_is_guided(agent) && before && !cues_allow_loss(agent->progress->task);
	g_auto(GStrv) old = applies ? split_lines(before) : NULL;
	g_auto(GStrv) new = applies ? split_lines(after) : NULL;
	g_autoptr(GPtrArray) lost = lines_lacking((Strings)old, (Strings) new);
	g_autoptr(GPtrArray) gained = lines_lacking((Strings) new, (Strings)old);

	if (lost->len > (cues_order_addition(agent->progress->task) ? 0 : gained->len))
		return error_set(error, ERR_CONFLICT,
				 "that would lose the line '%s'; keep it and all other lines",
				 (char *)lost->pdata[0]);
	return true;
}

/* The tools that only look and that the task suggests most; none when it suggests none. */
static GStrv find_opening(const Agent *agent)
{
	GStrv best = NULL;
	int top = 1;

	strv_foreach(name, agent->state->offered) {
		const Tool *tool = toolbox_find(agent->call.toolbox, *name);
		int level = tool && !(tool->effects & EFFECT_WRITES)
				    ? cues_suggest_tool(agent->progress->task, *name)
				    : 0;

		if (level > top)
			g_clear_pointer(&best, g_strfreev);
		if (level >= top)
			strv_add(&best, *name);
		top = MAX(top, level);
	}
	return best;
}

/* The looks that the task suggests, unless it has come with files or led to a change. */
static GStrv find_looks(const Agent *agent)
{
	return agent->editable || agent->state->tried_change ? NULL : find_opening(agent);
}

static const char *next_look(const Agent *agent, Strings looks)
{
	strv_foreach(tool, looks) {
		if (!g_hash_table_contains(agent->job_context.counts, *tool))
			return *tool;
	}
	return NULL;
}

/* A task that spells out several looks, and no change, is over with the last of them. */
static bool has_seen_all(const Agent *agent)
{
	g_auto(GStrv) looks = find_looks(agent);
	const char *task = agent->progress->task;

	return looks && looks[1] && !next_look(agent, (Strings)looks) &&
	       !cues_suggest_tool(task, "edit") && !cues_suggest_tool(task, "write");
}

void guide_comment(Agent *agent)
{
	const Round *round = &agent->state->round;
	g_auto(GStrv) left = find_targets(agent, true);
	g_autofree char *names = strv_join((Strings)left, ", ");
	g_autofree char *task = text_excerpt(agent->progress->task, 300);

	if (!agent_is_guided(agent) || agent->check_fails || round->failed)
		return;
	if (agent->state->tally.repeats > 0 || has_seen_all(agent))
		transcript_say(agent, "Answer from the results so far: %s", task);
	else if (g_strcmp0(agent->disk, round->disk) == 0)
		transcript_say(agent, "If this answers the task, say the answer in words.");
	else if (left)
		transcript_say(agent, "Not changed yet: %s.", names);
	else
		transcript_say(agent, "If the task is done, say so in words.");
}

/* Such a model fills in every parameter, so it gets an optional one only when that has come up. */
static char *trim_schema(const Agent *agent, const ToolOffer *offer, Strings paths)
{
	const char *latest = transcript_at(agent, agent->messages->len - 1)->content;
	g_autoptr(json_object) schema = json_parse(offer->schema, -1, NULL);
	g_autoptr(json_object) all =
		json_object_get(json_get(schema, "properties", json_type_object));
	g_auto(GStrv) required = json_get_strings(schema, "required");
	bool names_folder = strchr(agent->progress->task, '/') || strstr(latest, "did you mean");
	json_object *kept = json_add_object(schema, "properties");

	json_object_object_foreach(all, name, property) {
		g_autofree char *mention = g_strconcat(name, "=", NULL);
		bool needed = strv_has((Strings)required, name) ||
			      strv_has(STRINGS("from", "to", "at"), name) ||
			      (!required && g_str_equal(name, "path") && names_folder);

		if (needed || strstr(latest, mention))
			json_object_object_add(kept, name, json_object_get(property));
	}
	if (paths && json_object_object_get(kept, "path"))
		json_set_strings(json_object_object_get(kept, "path"), "enum", paths);
	return g_strdup(json_text(schema));
}

/* Demands a call of one of those `tools` that are on offer; `paths` may narrow its path. */
static void demand_call(Agent *agent, Strings tools, Strings paths, Question *question)
{
	g_clear_pointer(&agent->forms, g_array_unref);
	agent->forms = offer_new_list();
	for (guint i = 0; i < agent->offers->len; i++) {
		ToolOffer form = g_array_index(agent->offers, ToolOffer, i);

		if (!strv_has(tools, form.name))
			continue;
		form.schema = trim_schema(agent, &form, paths);
		g_array_append_val(agent->forms, form);
	}
	question->forms = (const ToolOffer *)agent->forms->data;
	question->form_count = agent->forms->len;
	question->must_call |= agent->forms->len > 0;
}

static void demand_change(Agent *agent, Question *question)
{
	g_auto(GStrv) unchanged = find_targets(agent, true);
	g_auto(GStrv) all = find_targets(agent, false);
	bool is_short = strlen(transcript_at(agent, 1)->content) < SHORT_BYTES &&
			agent->state->tally.failures < 2 &&

			strv_has((Strings)agent->state->offered, "write");

	/* Within a string no loop can be told from data, so only the limit ends one. */
	if (is_short)
		question->max_tokens = MIN(question->max_tokens, SHORT_BYTES);
	demand_call(agent, is_short ? STRINGS("write") : STRINGS("edit", "cat"),
		    (Strings)(unchanged ? unchanged : all), question);
}

/* One at a time, in the order of the offer, which has listing before reading. */
static void demand_look(Agent *agent, Question *question)
{
	g_auto(GStrv) looks = find_looks(agent);
	const char *tool = next_look(agent, (Strings)looks);
	g_auto(GStrv) paths =
		g_strcmp0(tool, "cat") == 0 ? cues_find_files(agent->progress->task) : NULL;

	if (tool)
		demand_call(agent, STRINGS(tool), (Strings)paths, question);
	else
		question->must_answer = has_seen_all(agent);
}

/* A change is demanded only on an order to make one: a wrong guess here would cost a file. */
static void demand_opening(Agent *agent, Question *question)
{
	const char *task = agent->progress->task;

	if (cues_order_creation(task)) {
		demand_call(agent, STRINGS("write"), NULL, question);
	} else if (agent->editable) {
		/* Tests are not among the editable files, so a task on tests is left free. */
		if (cues_order_change(task) && (names_any(agent) || !strstr(task, "test")))
			demand_change(agent, question);
	} else {
		demand_look(agent, question);
	}
}

void guide_demand(Agent *agent, Question *question)
{
	AgentState *state = agent->state;
	const Round *round = &state->round;
	bool after_calls = message_is(transcript_at(agent, agent->messages->len - 1), "tool");

	if (!agent_is_guided(agent) || state->picking)
		return;
	if (!transcript_last_reply(agent) && agent->progress->calls == 0)
		demand_opening(agent, question);
	else if (agent->check_fails && agent->editable && (state->must_call || after_calls))
		demand_change(agent, question);
	else if (state->must_call)
		demand_call(agent, (Strings)state->offered, NULL, question);
	else if (after_calls && round->failed && state->tally.failures == 1)
		demand_call(agent, STRINGS(round->failed), NULL, question);
	else if (after_calls && !round->failed && state->tally.repeats > 0)
		question->must_answer = state->made_to_answer = true;
	else if (after_calls && !round->failed)
		demand_look(agent, question);
}
