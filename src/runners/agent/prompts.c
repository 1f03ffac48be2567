#include "runners/agent/prompts.h"

#include "runners/agent/endpoint.h"
#include "runners/spec.h"

#define LISTED_FILES 50

static void add_role(const RunnerHost *host, GString *out)
{
	if (host->slave->system_prompt)
		g_string_append(out, host->slave->system_prompt);
	else if (host->master)
		g_string_append(out, "You are the master of this project: you plan, delegate and "
				     "review, with the tools of the MCP server " ACP_SERVER_NAME
				     ". You stay master until you stop calling tools, and your "
				     "last message is the note that the next master gets.");
	else
		g_string_append(
			out, "Do the task below with the tools of the MCP server " ACP_SERVER_NAME
			     ". Change only what it asks for. Nobody can answer "
			     "questions. When it is done, reply briefly.");
	if (host->master)
		g_string_append_printf(out, " Your session is %s.", host->id);
	g_string_append(out, "\n\n");
}

void acp_prompt_add_files(const RunnerHost *host, Strings files, GString *out)
{
	strv_foreach(file, files) {
		g_auto(FileSpec) spec = { 0 };

		spec_resolve(host->call.cage, *file, &spec, NULL);
		g_string_append_printf(out, "%s%s", file == files ? "\n\nRead first: " : ", ",
				       spec.path ?: *file);
		if (spec.first && spec.last)
			g_string_append_printf(out, " (lines %d to %d)", spec.first, spec.last);
		else if (spec.first)
			g_string_append_printf(out, " (from line %d)", spec.first);
	}
}

/* Measured, so that a thread need not trust a note or its own memory. */
static void add_changes(const RunnerHost *host, GString *out)
{
	const Changes *changes = host->changes;

	for (guint i = 0; i < MIN(changes->len, LISTED_FILES); i++) {
		const Change *change = changes->pdata[i];

		g_string_append_printf(out, "%s%s%s", i ? ", " : "\n\nChanged so far: ",
				       cage_shorten(host->call.cage, change->path),
				       change->new_hash ? "" : " (deleted)");
	}
	if (changes->len > LISTED_FILES)
		g_string_append_printf(out, " and %u more", changes->len - LISTED_FILES);
}

char *acp_prompt_brief(const RunnerHost *host, const char *note)
{
	const Brief *brief = &host->brief;
	GString *out = g_string_new(NULL);
	g_autofree char *edit = strv_join(brief->edit, ", ");

	add_role(host, out);
	if (brief->rules)
		g_string_append_printf(out, "%s\n(AGENTS.md may have more.)\n\n", brief->rules);
	g_string_append_printf(out, "%s%s", brief->earlier ?: "", host->progress->task);
	acp_prompt_add_files(host, brief->files, out);
	if (*edit)
		g_string_append_printf(out, "\n\nYou may change only: %s", edit);
	if (brief->check)
		g_string_append_printf(out, "\n\n`%s` must pass afterwards, and is run for you.",
				       brief->check);
	if (brief->failure)
		g_string_append_printf(out, " Before any change it fails:\n%s", brief->summary);
	if (note)
		g_string_append_printf(out, "\n\nThe thread before yours left this note:\n%s",
				       note);
	add_changes(host, out);
	return g_string_free(out, FALSE);
}

char *acp_prompt_go_on(const RunnerHost *host, const char *steered)
{
	GString *out = g_string_new("You were interrupted; go on with the task. If a call had no "
				    "result, look at what it did before you repeat it.");

	add_changes(host, out);
	if (host->changes->len == 0 && !host->master)
		g_string_append(out, "\n\nNo file is changed so far.");
	if (steered)
		g_string_append_printf(out, "\n\nIn case this did not reach you:\n%s", steered);
	return g_string_free(out, FALSE);
}
