#include "toolbox/gate.h"

#include "toolbox/params.h"
#include "toolbox/schema.h"
#include "toolbox/screen.h"
#include "usage/usage.h"

int gate_count_calls(const JobContext *job_context)
{
	GHashTableIter iter;
	void *count;
	int total = 0;

	g_hash_table_iter_init(&iter, job_context->counts);
	while (g_hash_table_iter_next(&iter, NULL, &count))
		total += GPOINTER_TO_INT(count);
	return total;
}

static bool charge(JobContext *job_context, const Tool *tool, GError **error)
{
	int used = GPOINTER_TO_INT(g_hash_table_lookup(job_context->counts, tool->name));

	if (gate_count_calls(job_context) >= job_context->max_calls)
		return error_set(error, ERR_LIMIT,
				 "all %d tool calls of this job are used; answer now",
				 job_context->max_calls);
	if (used >= job_context->max_calls_per_tool)
		return error_set(error, ERR_LIMIT,
				 "all %d calls of '%s' are used; use another tool or answer now",
				 job_context->max_calls_per_tool, tool->name);
	g_hash_table_insert(job_context->counts, g_strdup(tool->name), GINT_TO_POINTER(used + 1));
	return true;
}

static Audience audience_of(const Call *call)
{
	if (call->job_context)
		return FOR_SLAVE;
	return call->caller->terminal ? FOR_TERMINAL : FOR_MASTER;
}

/* On the text, since json-c would round what the client and the other server can both spell. */
static Outcome check_relayed(const Tool *tool, GString *arguments)
{
	g_autofree char *given = g_strdup(arguments->str);

	schema_fit(tool->simple_schema, raw_of(given), g_string_truncate(arguments, 0));
	return GATE_RELAYED;
}

static Outcome run(const Call *call, const Tool *tool, json_object *given, GString *out,
		   GError **error)
{
	g_autoptr(json_object) args = params_check(tool, audience_of(call), given, error);
	Call own = *call;

	if (!args)
		return GATE_INVALID;
	if (call->job_context && !charge(call->job_context, tool, error))
		return GATE_SPENT;
	own.tool = tool;
	return tool->run(&own, args, out, error) ? GATE_DONE : GATE_FAILED;
}

static void count(const Call *call, const Tool *tool, gint64 began, UsageCall row)
{
	const Client *client = call->client;
	char tag[16];

	if (!call->services || (client && client->is_watching))
		return;
	/* A name that is no tool's is the caller's own text, which is never stored. */
	row.tool = tool ? tool->name : "(unknown)";
	row.microseconds = g_get_monotonic_time() - began;
	row.user = call->caller->user;
	row.endpoint = call->caller->endpoint;
	row.by_slave = call->job_context;
	row.by_person = call->caller->terminal;
	if (call->job_context) {
		row.job = call->job_context->job;
		row.session = call->job_context->session;
	} else if (client) {
		row.client = client->name;
		row.args_bytes = MAX(row.args_bytes, client->args_bytes);
		row.job = *client->job.id ? client->job.id : NULL;
		row.job_state = client->job.state;
		row.session = *client->session ? client->session : NULL;
	}
	if (!row.session && client && client->connection) {
		g_snprintf(tag, sizeof tag, "mcp-%08x", g_str_hash(client->connection));
		row.session = tag;
	}
	usage_count(call->services->usage, &row);
}

static const Tool *admit(const Call *call, const char *name, GError **error)
{
	const Tool *tool = toolbox_resolve(call->toolbox, call->tools, name);
	const Tool *idle =
		tool || call->job_context ? NULL : toolbox_find_unavailable(call->toolbox, name);

	if (tool && !(call->job_context && (tool->effects & EFFECTS_OF_MASTERS)))
		return tool;
	if (idle && call->config->local_only && (idle->effects & EFFECT_NETWORK))
		error_set(error, ERR_DENIED,
			  "tool '%s' is off: this work is local_only; do without it", name);
	else if (idle)
		error_set(error, ERR_NOT_FOUND,
			  "tool '%s' is not set up; 'geselle doctor' says how", name);
	else
		error_set_unknown(error, "tool", name, call->tools);
	return NULL;
}

static void hand_back(const Call *call, const GError *error)
{
	if (call->job_context) {
		call->job_context->was_declined =
			error && !g_strcmp0(error_advice(error), DECLINED);
	} else if (call->client && call->client->failure) {
		g_clear_error(call->client->failure);
		*call->client->failure = error ? g_error_copy(error) : NULL;
	}
}

Outcome gate_call(const Call *call, const char *name, json_object *args, GString *out)
{
	gint64 began = g_get_monotonic_time();
	g_autoptr(GError) error = NULL;
	const Tool *tool = admit(call, name, &error);
	UsageCall row = { 0 };
	Outcome outcome;

	if (tool && call->client && call->client->relayed)
		return check_relayed(tool, call->client->relayed);
	outcome = tool ? run(call, tool, args, out, &error) : GATE_UNKNOWN;
	if (error)
		g_string_assign(out, error->message);
	/* Masking comes first: a secret cut in two would no longer be recognised. */
	mask_apply(call->config->masker, out);
	if (!tool || !(tool->effects & EFFECT_UNCAPPED) || call->job_context)
		screen_cap(out, call->output_limit);
	if (args && !call->job_context && call->client && !call->client->args_bytes)
		row.args_bytes = strlen(json_text(args));
	row.error = error;
	row.reply_bytes = out->len;
	count(call, tool, began, row);
	hand_back(call, error);
	return outcome;
}

void gate_pass_result(const Call *call, gint64 began, Raw result, Strings except, GString *out)
{
	g_autoptr(GError) error = NULL;
	gsize start = out->len;

	if (raw_is(raw_get(result, "isError"), "true"))
		error_set(&error, ERR_FAILED, "the upstream's tool reported an error");
	screen_result(call->config->masker, result, except, call->output_limit,
		      result.length > call->output_limit &&
			      raw_get(raw_of(call->tool->listing), "outputSchema").text,
		      out);
	count(call, call->tool, began,
	      (UsageCall){ .error = error, .reply_bytes = out->len - start });
}

void gate_pass_failure(const Call *call, gint64 began, const GError *error, GString *out)
{
	mask_apply(call->config->masker, g_string_assign(out, error->message));
	screen_cap(out, call->output_limit);
	count(call, call->tool, began, (UsageCall){ .error = error, .reply_bytes = out->len });
}
