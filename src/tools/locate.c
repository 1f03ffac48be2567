/* "Where is this handled?", answered from an index, by a model, or both. */
#include "jobs/queue.h"
#include "knowledge/leads.h"
#include "knowledge/research.h"
#include "tools/catalog.h"

static const PresetConfig *find_preset(const LocateConfig *config, const char *name, GError **error)
{
	const PresetConfig *preset = record_find(config->presets, name ?: config->preset);
	g_auto(GStrv) names = record_names(config->presets);

	if (!preset)
		error_set_unknown(error, "preset", name ?: config->preset, (Strings)names);
	return preset;
}

/* The local result is worth having even when no model can be asked. */
static void answer_mixed(const Call *call, const Research *research, GString *out)
{
	g_autoptr(GString) notes = g_string_new(NULL);
	g_autoptr(GError) problem = NULL;
	g_autofree char *id = research_start(call, research, notes, &problem);

	if (id)
		queue_await(call, id, 0, out, &problem);
	if (problem)
		g_string_append_printf(out, "%s%s",
				       id ? "" : "no researched answer: ", problem->message);
	g_string_append_printf(out, "%s\nlocal result:\n", notes->str);
	leads_list(research->leads, out);
}

/* The client has been waiting since `started`, while the sources were gathered. */
static bool answer_by_model(const Call *call, const Research *research, gint64 started,
			    GString *out, GError **error)
{
	g_autoptr(GString) notes = g_string_new(NULL);
	g_autoptr(GError) problem = NULL;
	g_autofree char *id = research_start(call, research, notes, error);
	int spent = (int)((g_get_monotonic_time() - started) / G_USEC_PER_SEC);

	if (!id)
		return false;
	if (!queue_await(call, id, MAX(call->client->wait_seconds - spent, 0), out, &problem))
		return error_set(error, problem->code, "%s%s", problem->message, notes->str);
	g_string_append(out, notes->str);
	return true;
}

static const char *mode_of(json_object *args)
{
	return json_get_string(args, "mode") ?: "fast-local";
}

static GPtrArray *gather(const Call *call, const Research *research, guint count, GError **error)
{
	if (research->site)
		return leads_gather_on_site(call, research->question, research->site,
					    research->path, count, error);
	return leads_gather(call, research->question, research->path, count, error);
}

static bool answer(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *mode = mode_of(args);
	bool local = g_str_equal(mode, "fast-local");
	gint64 started = g_get_monotonic_time();
	g_autoptr(GPtrArray) leads = NULL;
	Research research = {
		.question = json_get_string(args, "question"),
		.path = json_get_string(args, "path"),
		.site = json_get_string(args, "site"),
		.preset =
			find_preset(&call->config->locate, json_get_string(args, "preset"), error),
		.background = g_str_equal(mode, "mixed"),
	};

	if (!research.preset)
		return false;
	research.leads = leads =
		gather(call, &research, local ? 0 : research_breadth(research.preset), error);
	if (!leads)
		return false;
	if (local || leads->len == 0)
		leads_list(leads, out);
	else if (research.background)
		answer_mixed(call, &research, out);
	else
		return answer_by_model(call, &research, started, out, error);
	return true;
}

/* The sources go to a model, so they are gathered with the settings and the view of its job. */
static bool run(const Call *call, json_object *args, GString *out, GError **error)
{
	const Cage *own = call->cage;
	g_autofree char *folder = NULL;
	g_autoptr(Config) config = NULL;
	g_autoptr(Cage) cage = NULL;
	Call inner = *call;

	if (g_str_equal(mode_of(args), "fast-local"))
		return answer(call, args, out, error);
	folder = cage_resolve(own, json_get_string(args, "path") ?: ".", NULL, NULL);
	inner.config = config = config_for_job(call->config, folder, false);
	inner.cage = cage =
		cage_new(config, cage_roots(own), cage_read_roots(own), cage_start(own, NULL));
	return answer(&inner, args, out, error);
}

static const Param params[] = {
	{ .name = "question",
	  .max = QUERY_MAX_BYTES,
	  .required = true,
	  .doc = "In plain words, or identifiers.",
	  .aliases = "query q text pattern frage" },
	{ .name = "path",
	  .doc = "Folder to search; default: the project.",
	  .aliases = "dir directory folder cwd" },
	{ .name = "site" },
	{ .name = "mode",
	  .doc = "fast-local (default): no model. llm-only: the local model researches. mixed: the "
		 "first at once, the second as a job.",
	  .choices = "fast-local llm-only mixed",
	  .masters_only = true },
	{ .name = "preset",
	  .doc = "The model's budget: fast (default), quick, balanced, heavy or ultra.",
	  .masters_only = true },
	{ 0 },
};

static const Tool tools[] = {
	{ .name = "locate",
	  .doc = "Find where something is handled in a source tree or site, as path:line with "
		 "excerpts. Use before reading files.",
	  .brief = "Find where something is handled, as path:line.",
	  .aliases = "code_search search_code find_code",
	  .params = params,
	  .effects = EFFECT_WAITS,
	  .run = run },
	{ 0 },
};

const Module locate_module = { "locate", tools };
