/* The files that a task or a correction comes with. */
#include "runners/loop/prompt.h"
#include "runners/loop/transcript.h"
#include "runners/loop/window.h"
#include "runners/spec.h"
#include "sites/place.h"

/* Through the gate, as the slave's own `cat` would, but outside its budget. */
static void attach_file(Agent *agent, const char *spec, gsize limit, GString *out)
{
	g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	JobContext job_context = { .job = agent->id,
				   .seen = agent->job_context.seen,
				   .counts = counts,
				   .max_calls = 1,
				   .max_calls_per_tool = 1,
				   .data = agent->job_context.data };
	g_autoptr(json_object) args = json_object_new_object();
	g_auto(FileSpec) file = { 0 };
	Call call = agent->call;

	call.job_context = &job_context;
	call.tools = STRINGS("cat", "site_read");
	call.output_limit = limit;
	if (site_place_is_address(spec) && strv_has(agent->call.tools, "site_read")) {
		json_set_string(args, "item", spec);
		gate_call(&call, "site_read", args, out);
		return;
	}
	spec_resolve(call.cage, spec, &file, NULL);
	json_set_string(args, "path", file.path);
	if (file.first)
		json_set_int(args, "offset", file.first);
	if (file.last)
		json_set_int(args, "limit", file.last - file.first + 1);
	gate_call(&call, "cat", args, out);
}

/* The whole of what `spec` names if that fits `limit`, else its start. */
static GString *read_attachment(Agent *agent, const char *spec, gsize limit, GStrv *cut)
{
	GString *text = g_string_new(NULL);

	attach_file(agent, spec, 2 * limit, text);
	if (text->len > limit) {
		transcript_load_job_context(agent);
		attach_file(agent, spec, limit, g_string_truncate(text, 0));
		strv_add(cut, spec);
	}
	transcript_keep_job_context(agent);
	return text;
}

char *agent_attach(Agent *agent, Strings files, GStrv *cut)
{
	GString *out = g_string_new(NULL);
	gssize room = window_room_for_files(agent);

	strv_foreach(spec, files) {
		g_autoptr(GString) text = NULL;
		g_autofree char *fenced = NULL;

		if (room - (gssize)out->len < WINDOW_MIN_BYTES) {
			strv_add(cut, *spec);
			continue;
		}
		text = read_attachment(agent, *spec, room - out->len, cut);
		fenced = prompt_fence(*spec, text->str);
		g_string_append(out, fenced);
	}
	return g_string_free(out, FALSE);
}
