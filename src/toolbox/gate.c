#include "toolbox/gate.h"

#include "toolbox/params.h"
#include "usage/usage.h"

/* Handlers that page themselves may add a line or two on how to go on. */
#define CAP_SLACK 300

int gate_count_calls(const Errand *errand)
{
	GHashTableIter iter;
	void *count;
	int total = 0;

	g_hash_table_iter_init(&iter, errand->counts);
	while (g_hash_table_iter_next(&iter, NULL, &count))
		total += GPOINTER_TO_INT(count);
	return total;
}

static bool charge(Errand *errand, const Tool *tool, GError **error)
{
	int used = GPOINTER_TO_INT(g_hash_table_lookup(errand->counts, tool->name));

	if (gate_count_calls(errand) >= errand->max_calls)
		return error_set(error, ERR_LIMIT,
				 "all %d tool calls of this job are used; answer now",
				 errand->max_calls);
	if (used >= errand->max_calls_per_tool)
		return error_set(error, ERR_LIMIT,
				 "all %d calls of '%s' are used; use another tool or answer now",
				 errand->max_calls_per_tool, tool->name);
	g_hash_table_insert(errand->counts, g_strdup(tool->name), GINT_TO_POINTER(used + 1));
	return true;
}

static Audience audience_of(const Call *call)
{
	if (call->errand)
		return FOR_SLAVE;
	return call->caller->terminal ? FOR_TERMINAL : FOR_MASTER;
}

static Outcome run(const Call *call, const Tool *tool, json_object *given, GString *out,
		   GError **error)
{
	g_autoptr(json_object) args = params_check(tool, audience_of(call), given, error);

	if (!args)
		return GATE_INVALID;
	if (call->errand && !charge(call->errand, tool, error))
		return GATE_SPENT;
	return tool->run(call, args, out, error) ? GATE_DONE : GATE_FAILED;
}

static void cap(GString *out, gsize limit)
{
	gsize length = out->len;

	if (length <= limit + CAP_SLACK)
		return;
	g_string_truncate(out, text_fit(out->str, length, limit));
	g_string_append_printf(out, "\n[cut: %zu of %zu bytes shown; ask for less at a time]",
			       out->len, length);
}

static void count(const Call *call, const Tool *tool, UsageCall *row)
{
	const Client *client = call->client;

	row->tool = tool->name;
	row->user = call->caller->user;
	row->endpoint = call->caller->endpoint;
	row->steers = tool->effects & EFFECT_STEERS;
	row->by_slave = call->errand;
	if (call->errand) {
		row->job = call->errand->job;
		row->session = call->errand->session;
	} else {
		row->job = *client->job.id ? client->job.id : NULL;
		row->session = *client->session ? client->session : NULL;
	}
	usage_count(call->services->usage, row);
}

Outcome gate_call(const Call *call, const char *name, json_object *args, GString *out)
{
	gint64 began = g_get_monotonic_time();
	const Tool *tool = toolbox_resolve(call->toolbox, call->tools, name);
	g_autoptr(GError) error = NULL;
	Outcome outcome = GATE_UNKNOWN;

	if (tool)
		outcome = run(call, tool, args, out, &error);
	else if (!call->errand && toolbox_lacks_setup(call->toolbox, name))
		error_set(&error, ERR_NOT_FOUND,
			  "tool '%s' is not set up; 'geselle doctor' says how", name);
	else
		error_set_unknown(&error, "tool", name, call->tools);
	if (error)
		g_string_assign(out, error->message);
	/* Masking comes first: a secret cut in two would no longer be recognised. */
	mask_apply(call->config->masker, out);
	if (!tool || !(tool->effects & EFFECT_UNCAPPED) || call->errand)
		cap(out, call->output_limit);
	if (tool && call->services)
		count(call, tool,
		      &(UsageCall){ .microseconds = g_get_monotonic_time() - began,
				    .error = error,
				    .args_bytes = args ? strlen(json_text(args)) : 0,
				    .reply_bytes = out->len });
	return outcome;
}
