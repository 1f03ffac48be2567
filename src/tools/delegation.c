/* Handing work to a slave, and following and steering the job. */
#include "jobs/queue.h"
#include "sites/site.h"
#include "team/team.h"
#include "tools/catalog.h"

#define DAY 86400

static int wait_seconds(const Call *call, json_object *args)
{
	return json_get_int(args, "wait_seconds", call->client->wait_seconds);
}

static char *submit(const Call *call, const Order *order, GError **error)
{
	g_autoptr(Config) config = NULL;
	Call of_session = *call;

	if (!order->session)
		return queue_submit(call, order, error);
	if (!team_use_session(call, order->session, error))
		return NULL;
	of_session.config = config = team_configure_jobs(call, order->session);
	return queue_submit(&of_session, order, error);
}

static bool run_delegate(const Call *call, json_object *args, GString *out, GError **error)
{
	int seconds = wait_seconds(call, args);
	bool told_to_wait = json_object_object_get(args, "wait_seconds");
	g_auto(Order) order = { 0 };
	g_autofree char *id = NULL;

	order.says_confirm = json_object_object_get(args, "confirm");
	order.says_hold = json_object_object_get(args, "apply");
	if (order.says_hold)
		json_set_bool(args, "hold", !json_get_bool(args, "apply"));
	json_object_object_del(args, "apply");
	json_object_object_del(args, "wait_seconds");
	if (!record_read(&order_record, args, NULL, &order, error))
		return false;
	/* Masters fill in a list that they do not need with an empty one. */
	if (strv_is_empty((Strings)order.tool_names))
		g_clear_pointer(&order.tool_names, g_strfreev);
	if (strv_is_empty((Strings)order.edit))
		g_clear_pointer(&order.edit, g_strfreev);
	if (strv_is_empty((Strings)order.files))
		g_clear_pointer(&order.files, g_strfreev);
	if (strv_is_empty((Strings)order.each))
		g_clear_pointer(&order.each, g_strfreev);
	order.kind = order.each ? KIND_EACH : KIND_DELEGATION;
	if (text_is_blank(order.check))
		g_clear_pointer(&order.check, g_free);
	if (text_is_blank(order.session))
		g_clear_pointer(&order.session, g_free);
	id = submit(call, &order, error);
	return id &&
	       queue_await(call, id, order.background && !told_to_wait ? 0 : seconds, out, error);
}

static bool take_site(const Call *call, const char *name, Order *order, GError **error)
{
	g_autoptr(Site) site = NULL;

	if (text_is_blank(name))
		return true;
	site = site_open_for(call->config, call->caller, name, NULL, error);
	order->site = g_strdup(name);
	return site;
}

static bool run_reading(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *command = json_get_string(args, "output_of");
	g_auto(Order) order = {
		.kind = KIND_READING,
		.task = g_strdup(json_get_string(args, "question")),
		.slave_type = g_strdup(json_get_string(args, "slave_type") ?: "general"),
		.cwd = g_strdup(json_get_string(args, "cwd")),
		.files = json_get_strings(args, "files"),
		.output_of = text_is_blank(command) ? NULL : g_strdup(command),
		.input = json_get_string(args, "input"),
		.whole = json_get_bool(args, "whole"),
		.reasoning = g_strdup("off"),
		.background = json_get_bool(args, "background"),
	};
	g_autofree char *id = NULL;

	if (strv_is_empty((Strings)order.files))
		g_clear_pointer(&order.files, g_strfreev);
	if (text_is_blank(order.task))
		return error_set(error, ERR_INVALID,
				 "'question' is empty; say what you want to know");
	if (!take_site(call, json_get_string(args, "site"), &order, error))
		return false;
	if (!order.files && !order.output_of && !order.input && !order.site)
		return error_set(error, ERR_INVALID,
				 "there is nothing to read; give 'files' or 'output_of'");
	if (order.output_of && order.input)
		return error_set(error, ERR_INVALID,
				 "give a command's output or an input, not both");
	if (order.input)
		order.input_hash =
			g_compute_checksum_for_string(G_CHECKSUM_SHA256, order.input, -1);
	id = queue_submit(call, &order, error);
	return id &&
	       queue_await(call, id, order.background ? 0 : wait_seconds(call, args), out, error);
}

static bool run_result(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *id = json_get_string(args, "job_id"), *show = json_get_string(args, "show");
	bool receipt = !show || g_str_equal(show, "receipt") || g_str_equal(show, "answer");

	if (!id)
		return queue_list(call, out, error);
	return queue_report(call, id,
			    receipt ? wait_seconds(call, args)
				    : json_get_int(args, "wait_seconds", 0),
			    show ? show : "receipt", json_get_int(args, "offset", 0), out, error);
}

static bool run_control(const Call *call, json_object *args, GString *out, GError **error)
{
	return queue_control(call, json_get_string(args, "job_id"), json_get_string(args, "action"),
			     json_get_string(args, "text"), out, error);
}

/* clang-format off */
#define WAIT_PARAM \
	{ .name = "wait_seconds", .type = PARAM_INT, .max = DAY, \
	  .doc = "Longest wait. Default: what this client allows." }

static const Param delegate_params[] = {
	{ .name = "task", .required = true, .aliases = "prompt",
	  .doc = "One small step, with all that the model must know." },
	{ .name = "slave_type", .aliases = "type",
	  .doc = "coder (default), general, math, researcher, ..." },
	{ .name = "tool_names", .type = PARAM_STRINGS, .aliases = "tools",
	  .doc = "Only these of its tools." },
	{ .name = "max_tokens", .type = PARAM_INT, .min = 1, .max = 1000000,
	  .doc = "Per round. Default 8192." },
	{ .name = "timeout", .type = PARAM_INT, .min = 1, .max = 7 * DAY,
	  .doc = "Seconds. Default 3600." },
	{ .name = "cwd", .doc = "Project folder, if there are several." },
	{ .name = "edit", .type = PARAM_STRINGS,
	  .doc = "The only paths or globs it may change or create. Give it for any change." },
	{ .name = "files", .type = PARAM_STRINGS,
	  .doc = "To read: path, path:10-40 or path#name. Never paste files." },
	{ .name = "each", .type = PARAM_STRINGS,
	  .doc = "Globs. Runs once for each file, which {file} stands for in task, check, edit, files." },
	{ .name = "check", .max = 65536,
	  .doc = "Sandboxed command that must pass, e.g. \"make test\"." },
	{ .name = "stop_on_pass", .type = PARAM_BOOL,
	  .doc = "End once the check passes." },
	{ .name = "attempts", .type = PARAM_INT, .min = 1, .max = 100,
	  .doc = "Most tries. Default: several with a check, else 1." },
	{ .name = "apply", .type = PARAM_BOOL, .doc = "false holds the change for review." },
	{ .name = "background", .type = PARAM_BOOL, .doc = "Queue it and return at once." },
	{ .name = "after", .doc = "Start when this job is done, with its receipt." },
	{ .name = "continue_job", .doc = "Send task into this ended job." },
	{ .name = "session", .doc = "Your id from session_open, if any." },
	WAIT_PARAM,
	{ .name = "confirm", .type = PARAM_BOOL, .terminal_only = true,
	  .doc = "Ask before each write and command." },
	{ 0 }
};

static const Param reading_params[] = {
	{ .name = "question", .required = true, .max = 8192, .aliases = "task prompt query",
	  .doc = "Best with words that the text has." },
	{ .name = "files", .type = PARAM_STRINGS, .aliases = "path paths file",
	  .doc = "Paths or globs." },
	{ .name = "output_of", .max = 65536, .aliases = "command",
	  .doc = "Sandboxed command, e.g. \"make\"." },
	{ .name = "whole", .type = PARAM_BOOL, .doc = "For a summary or list. Slow." },
	{ .name = "slave_type", .aliases = "type" },
	{ .name = "cwd" },
	{ .name = "site" },
	{ .name = "background", .type = PARAM_BOOL },
	{ .name = "wait_seconds", .type = PARAM_INT, .max = DAY },
	{ .name = "input", .terminal_only = true, .doc = "A text to read." },
	{ 0 }
};

static const Param result_params[] = {
	{ .name = "job_id", .aliases = "id job", .doc = "Leave out to list your jobs." },
	WAIT_PARAM,
	{ .name = "show", .choices = "receipt answer diff log journal output" },
	{ .name = "offset", .type = PARAM_INT, .doc = "Into a long text." },
	{ 0 }
};

static const Param control_params[] = {
	{ .name = "job_id", .required = true, .aliases = "id job" },
	{ .name = "action", .required = true,
	  .choices = "cancel pause resume retry prioritize amend confirm apply discard undo record" },
	{ .name = "text", .max = 65536,
	  .doc = "amend, retry: what to add to the task. apply, discard, undo: only these files. "
		 "record: a decision, \"commit: HASH\" or \"release: NAME\"." },
	{ 0 }
};

static const Tool tools[] = {
	{ .name = "delegate_to_slave", .params = delegate_params, .run = run_delegate,
	  .effects = EFFECT_WRITES | EFFECT_WAITS | EFFECT_STEERS,
	  .doc = "Have the free, slow local model make the same change in many files (each + "
		 "check); do a single small edit yourself. Returns a receipt of what was measured. "
		 "Can be undone." },
	{ .name = "delegate_reading", .params = reading_params, .run = run_reading,
	  .effects = EFFECT_WAITS | EFFECT_STEERS,
	  .doc = "Ask the free local model about a long log, diff, source or command output "
		 "instead of reading it. Returns a short answer with verified quotations." },
	{ .name = "job_result", .params = result_params, .run = run_result,
	  .effects = EFFECT_WAITS | EFFECT_STEERS,
	  .doc = "Wait for a job and get its receipt, or its full answer, diff or log." },
	{ .name = "job_control", .params = control_params, .run = run_control,
	  .effects = EFFECT_WRITES | EFFECT_STEERS,
	  .doc = "Steer a job, apply a change that it holds, or undo exactly its changes." },
	{ 0 }
};
/* clang-format on */

const Module delegation_module = { "delegation", tools };
