#include "runners/agent/permit.h"

static bool has_tool(const RunnerHost *host, Strings names)
{
	strv_foreach(name, names) {
		if (strv_has(host->call.tools, *name))
			return true;
	}
	return false;
}

static bool may_reach(const RunnerHost *host, Strings paths, Access needed)
{
	const Scope *scope = needed == ACCESS_WRITE ? host->brief.scope : NULL;

	strv_foreach(path, paths) {
		g_autofree char *full =
			g_canonicalize_filename(*path, cage_start(host->call.cage, NULL) ?: "/");

		if (cage_judge(host->call.cage, full) < needed ||
		    (scope && !scope_has(scope, full)))
			return false;
	}
	return true;
}

static bool ask(const RunnerHost *host, const AcpDeed *deed, bool otherwise)
{
	const char *title = deed->title ?: "unnamed";
	g_autofree char *gist = mask_excerpt(host->call.config->masker, title, 200);
	g_autofree char *question =
		g_strdup_printf("let agent %s use its own tool: %s?", host->slave->agent, gist);
	g_autofree char *details = g_strconcat(title, "\n", deed->input, NULL);

	return host->agent->confirm(host->data, question, details, otherwise);
}

bool acp_permit(const RunnerHost *host, const AcpDeed *deed)
{
	const char *kind = deed->kind ?: "other";
	Strings paths = (Strings)deed->paths;

	if (g_str_equal(kind, "think"))
		return true;
	if (strv_has(STRINGS("read", "search"), kind))
		return has_tool(host, STRINGS("cat", "grep")) &&
		       may_reach(host, paths, ACCESS_READ);
	/* A person who allows each write is shown these with their diffs, when the turn is over. */
	if (strv_has(STRINGS("edit", "delete", "move"), kind))
		return !host->master && has_tool(host, STRINGS("write", "edit")) &&
		       may_reach(host, paths, ACCESS_WRITE);
	if (g_str_equal(kind, "fetch"))
		return ask(host, deed, host->call.caller->network);
	/* Its own commands have the network, as the job's may not. */
	if (g_str_equal(kind, "execute"))
		return ask(host, deed,
			   has_tool(host, STRINGS("shell")) && host->call.caller->network);
	/* Another mode might stop it asking. */
	return !g_str_equal(kind, "switch_mode") && ask(host, deed, false);
}
