/* What an agent calls on its endpoint passes the gate as a slave's call does, or as a master's. */
#include "base/log.h"
#include "runners/agent/inside.h"
#include "toolbox/gate.h"

/* Agents give up on a call after a minute. */
#define MASTER_WAIT_SECONDS 45

void acp_keep_message(AcpRunner *runner, Message *message)
{
	message_mask(message, runner->runner.host->call.config->masker);
	g_ptr_array_add(runner->messages, message);
}

void acp_calls_open(AcpRunner *runner)
{
	const RunnerHost *host = runner->runner.host;
	JobContext *context = &runner->context;

	*context = host->context;
	context->seen = seen_new(runner->state->seen);
	context->counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	context->max_calls = host->slave->max_calls;
	context->max_calls_per_tool = host->slave->max_calls_per_tool;
	raw_foreach(count, raw_of(runner->state->counts))
		g_hash_table_insert(context->counts, raw_string(count.key),
				    GINT_TO_POINTER(raw_int(count.value, 0)));
}

void acp_calls_close(AcpRunner *runner)
{
	g_clear_pointer(&runner->context.seen, seen_free);
	g_clear_pointer(&runner->context.counts, g_hash_table_unref);
}

static void keep_context(AcpRunner *runner)
{
	g_autoptr(json_object) counts = json_object_new_object();
	const char *name;
	void *count;

	table_foreach(name, count, runner->context.counts)
		json_set_int(counts, name, GPOINTER_TO_INT(count));
	text_set(&runner->state->counts, json_text(counts));
	seen_deliver(runner->context.seen);
	text_take(&runner->state->seen, seen_print(runner->context.seen));
}

static Outcome pass_gate(AcpRunner *runner, const char *name, json_object *args, GString *out)
{
	const RunnerHost *host = runner->runner.host;
	Client client = { MASTER_WAIT_SECONDS, .name = host->slave->agent, .connection = host->id };
	Call call = host->call;

	call.output_limit = call.config->limits.output_bytes;
	if (host->master) {
		g_strlcpy(client.session, host->id, sizeof client.session);
		call.caller = host->master;
		call.cage = host->master_cage;
		call.client = &client;
	} else {
		call.job_context = &runner->context;
	}
	return gate_call(&call, name, args, out);
}

static void keep_call(AcpRunner *runner, const char *name, json_object *args, const char *result)
{
	Progress *progress = runner->runner.host->progress;
	g_autofree char *id = g_strdup_printf("call_%d", ++progress->calls);
	const char *arguments = args ? json_text(args) : "{}";
	Message *call = message_new("assistant", NULL), *answer = message_new("tool", result);
	g_autofree char *called = NULL;
	g_autofree char *answered = g_strconcat("result: ", result, NULL);

	message_add_call(call, id, name, arguments);
	answer->call_id = g_strdup(id);
	answer->declined = runner->context.was_declined;
	acp_keep_message(runner, call);
	acp_keep_message(runner, answer);
	called = g_strconcat("call: ", name, " ", ((ToolCall *)*call->calls->pdata)->arguments,
			     NULL);
	acp_visit_log(&runner->visit, called);
	acp_visit_log(&runner->visit, answered);
}

bool acp_calls_run(void *data, const char *name, json_object *args, GString *out)
{
	AcpRunner *runner = data;
	AcpState *state = runner->state;
	const RunnerHost *host = runner->runner.host;
	const Tool *tool = toolbox_resolve(host->call.toolbox, host->call.tools, name);
	g_autofree char *result = NULL;
	bool is_done;

	if (!runner->visit.client->in_turn || runner->visit.is_stopped) {
		g_string_assign(out, "nothing ran: the job is stopping");
		return false;
	}
	host->agent->reread_secrets(host->data);
	is_done = pass_gate(runner, name, args, out) == GATE_DONE;
	result = g_strconcat(is_done ? "" : "error: ", out->str, NULL);
	keep_call(runner, name, args, result);
	keep_context(runner);
	log_line("job %s round %d: %s, %zu bytes%s", host->id, host->progress->rounds,
		 tool ? tool->name : "unknown tool", out->len, is_done ? "" : ", error");
	state->tried_change |= !host->master && tool &&
			       strv_has(STRINGS("write", "edit", "move", "delete"), tool->name);
	state->had_effect |= is_done && tool && tool->effects & EFFECT_WRITES;
	/* The agent must not hear of a change that a crash could still take back. */
	state->is_briefed = state->is_cut = true;
	host->agent->save(host->data);
	return is_done;
}
