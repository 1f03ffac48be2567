/* Running the calls of a reply, one a step. */
#include "runners/loop/agent.h"

#include "base/log.h"
#include "runners/loop/demand.h"
#include "runners/loop/guards.h"
#include "runners/loop/offer.h"
#include "runners/loop/prompt.h"
#include "runners/loop/transcript.h"
#include "runners/loop/window.h"
#include "toolbox/params.h"

/* Pointing to a result that is no longer than this would save nothing. */
#define SHORT_RESULT 200

static Outcome run(Agent *agent, const Tool *tool, const char *name, json_object *args,
		   GString *out)
{
	gsize room = window_room_for_output(agent);
	gsize cap = agent->call.config->limits.output_bytes;
	Outcome outcome;

	agent->call.output_limit = tool && tool->effects & EFFECT_UNCAPPED ? room : MIN(room, cap);
	outcome = gate_call(&agent->call, name, args, out);
	room = window_refit_output(agent, out);
	if (outcome != GATE_DONE || !tool || tool->effects & EFFECT_WRITES || room >= out->len)
		return outcome;
	/* Only the tool can cut its output so that the model learns how to get the rest. */
	transcript_load_job_context(agent);
	agent->call.output_limit = room;
	return gate_call(&agent->call, name, args, g_string_truncate(out, 0));
}

/* Output that was cut to the window ends elsewhere each time, and is the same result all the same.
 */
static bool is_fitted(const Agent *agent, const GString *out)
{
	gsize limit = agent->call.output_limit;

	return limit < (gsize)agent->call.config->limits.output_bytes && out->len > limit / 2;
}

/* By the row's order and names, so that a repeat in another spelling is still a repeat. */
static void add_to_digest(Round *round, const Tool *tool, json_object *args, const char *result)
{
	g_autoptr(GString) facts = g_string_new(round->digest);
	const char *command = json_get_string(args, "command");

	g_string_append_printf(facts, "%s %s", tool ? tool->name : "", result);
	for (const Param *param = args ? tool->params : NULL; param && param->name; param++)
		g_string_append(facts, json_text(json_object_object_get(args, param->name)));
	text_take(&round->digest,
		  g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, facts->len));
	round->commanded |= command != NULL;
	round->waited |= json_get_int(args, "wait_seconds", 0) > 0 ||
			 (command && g_regex_match_simple("\\bsleep\\s", command, G_REGEX_RAW, 0));
}

static void keep_result(Agent *agent, const ToolCall *call, const Tool *tool, Outcome outcome,
			const GString *out)
{
	AgentState *state = agent->state;
	g_autofree char *text = g_strconcat(
		outcome == GATE_DONE ? "" : "error: ", out->len ? out->str : "(empty)", NULL);
	g_autofree char *name = mask_text(agent->call.config->masker, call->name);
	Message *result = message_new("tool", text);

	result->call_id = g_strdup(call->id);
	result->declined = outcome == GATE_FAILED && agent->job_context.was_declined;
	transcript_add(agent, result);
	transcript_keep_job_context(agent);
	g_string_append_printf(agent->log, "  call: %s %s\n", g_strdelimit(name, "\r\n", ' '),
			       call->arguments);
	transcript_log(agent, "result", text);
	log_line("job %s round %d: %s, %zu bytes%s", agent->id, agent->progress->rounds,
		 tool ? tool->name : "unknown tool", out->len,
		 outcome == GATE_DONE ? "" : ", error");
	agent->progress->calls++;
	state->round.failed |= outcome != GATE_DONE;
	state->round.invalid |= outcome == GATE_INVALID;
	state->tried_change |= tool && strv_has(STRINGS("write", "edit", "move", "delete",
							"site_edit", "site_create", "site_upload"),
						tool->name);
	state->had_effect |= tool && tool->effects & EFFECT_WRITES && outcome == GATE_DONE;
	state->round.ran |= outcome == GATE_DONE || outcome == GATE_FAILED;
	if (tool && outcome == GATE_SPENT)
		text_set(&state->round.over, tool->name);
}

/* Whether `result` is a file's text that came with the task, as agent_attach() shows it. */
static bool was_attached(const Agent *agent, const char *path, const char *result)
{
	const char *first = transcript_at(agent, 1)->content;
	g_autofree char *fenced = path ? prompt_fence(path, result) : NULL;

	return fenced && strstr(first, fenced);
}

/* A small model reads what it was just shown, and a second copy costs time and room. */
static void weigh_result(Agent *agent, const char *path, const char *gist, GString *out)
{
	Round *round = &agent->state->round;
	bool attached = was_attached(agent, path, out->str);

	if (attached && !agent->state->tried_change && out->len > SHORT_RESULT)
		g_string_printf(out, "%s is unchanged: its whole text is in the first message.",
				path);
	if (guards_is_news(agent, path, gist) && !attached)
		round->news = true;
	else
		round->reread = true;
}

static void end_round(Agent *agent)
{
	AgentState *state = agent->state;

	state->step = STEP_ASK;
	guards_judge_calls(agent);
	if (state->step != STEP_ASK)
		return;
	if (state->round.note)
		transcript_say(agent, "%s", state->round.note);
	demand_review(agent);
	offer_mention_others(agent);
}

void agent_call(Agent *agent, const char *result)
{
	guint position = transcript_last_reply(agent), index = agent->messages->len - position - 1;
	const GPtrArray *calls = transcript_at(agent, position)->calls;
	const ToolCall *call = calls->pdata[index];
	const Tool *tool = toolbox_resolve(agent->call.toolbox, agent->call.tools, call->name);
	/* After a restart only the masked arguments are left, and the file tools refuse a mask. */
	g_autoptr(json_object) args =
		json_parse(agent->verbatim ? agent->verbatim[index] : call->arguments, -1, NULL);
	g_autoptr(json_object) checked = tool ? params_check(tool, FOR_SLAVE, args, NULL) : NULL;
	g_autoptr(GString) out = g_string_new(result);
	Outcome outcome = result ? GATE_DONE : run(agent, tool, call->name, args, out);
	g_autofree char *gist = NULL;

	if (g_cancellable_is_cancelled(agent->call.cancel))
		return;
	gist = g_strndup(out->str, is_fitted(agent, out) ? WINDOW_MIN_BYTES / 2 : out->len);
	add_to_digest(&agent->state->round, tool, checked, gist);
	if (outcome == GATE_DONE)
		weigh_result(agent, json_get_string(checked, "path"), gist, out);
	keep_result(agent, call, tool, outcome, out);
	if (index + 1 == calls->len)
		end_round(agent);
}
