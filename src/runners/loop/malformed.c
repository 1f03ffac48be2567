#include "runners/loop/malformed.h"

#include "toolbox/params.h"

static const Tool *resolve(const Agent *agent, const char *name)
{
	return toolbox_resolve(agent->call.toolbox, agent->call.tools, name);
}

/* Paths have many spellings, but two with different last parts are different. */
static bool may_be_same_file(const char *one, const char *other)
{
	g_autofree char *first = g_path_get_basename(one), *second = g_path_get_basename(other);

	return g_str_equal(first, second);
}

/*
 * A call was written without sight of the results before it, so it can only depend on an earlier
 * change. Reading too early does no harm, and neither does changing another file.
 */
static bool may_depend(const Agent *agent, const Fault *fault, const ToolCall *call)
{
	const Tool *broken = fault->count == 1 ? resolve(agent, fault->tool) : NULL;
	const Tool *tool = resolve(agent, call->name);
	g_autoptr(json_object) given = json_parse(call->arguments, -1, NULL);
	g_autoptr(json_object) args = tool ? params_check(tool, FOR_SLAVE, given, NULL) : NULL;
	const char *path = json_get_string(args, "path");

	if (!tool || !(tool->effects & EFFECT_WRITES) ||
	    (broken && !(broken->effects & EFFECT_WRITES)))
		return false;
	return !broken || !path || !*fault->path || may_be_same_file(path, fault->path);
}

static void describe(const Fault *fault, GString *out)
{
	if (*fault->tool)
		g_string_printf(out, "Your call of %s did not run: ", fault->tool);
	else
		g_string_assign(out, "A call did not run: ");
	if (*fault->parameter)
		g_string_append_printf(out,
				       "the value of '%s' is not valid JSON. A string is \"...\" "
				       "with \\\" and \\\\ inside, and nothing before or after it.",
				       fault->parameter);
	else
		g_string_append(out, "it is malformed.");
	if (fault->count > 1)
		g_string_append_printf(out, " %u more could not be read.", fault->count - 1);
}

char *malformed_sort_out(const Agent *agent, const Fault *fault, Message *message)
{
	g_autoptr(Message) held = message_new("assistant", NULL);
	GString *out;

	if (fault->count == 0)
		return NULL;
	out = g_string_new(NULL);
	describe(fault, out);
	for (guint i = fault->position; i < message->calls->len;) {
		if (may_depend(agent, fault, message->calls->pdata[i]))
			g_ptr_array_add(held->calls, g_ptr_array_steal_index(message->calls, i));
		else
			i++;
	}
	for (guint i = 0; i < held->calls->len; i++)
		g_string_append_printf(out, "%s%s%s",
				       i ? ", " : " Not run either, as it may depend on that: ",
				       ((ToolCall *)held->calls->pdata[i])->name,
				       i + 1 == held->calls->len ? "." : "");
	return g_string_free(g_string_append(out, " Send again what did not run."), FALSE);
}
