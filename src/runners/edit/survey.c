#include "runners/edit/survey.h"

#include "code/source/rows.h"
#include "proof/proof.h"
#include "runners/spec.h"
#include "toolbox/gate.h"

/* Bounds on looking for files that the caller did not list. */
#define MAX_WALKED 5000
#define MAX_SEARCHED_BYTES (32 << 20)
#define MAX_FOUND_BYTES (512 << 10)
#define MAX_SOURCES 40
#define FEW_FILES 8 /* so many in `edit` are all taken, as if each were listed */

#define IN_TASK 6
#define IN_TASK_AS_CODE 60
#define IN_FAILURE 4
#define IN_FAILURE_AS_CODE 12

Source *survey_find(const Survey *survey, const char *path)
{
	for (guint i = 0; path && i < survey->sources->len; i++) {
		Source *source = survey->sources->pdata[i];

		if (g_str_equal(source->file.path, path))
			return source;
	}
	return NULL;
}

/* Changing a test would prove nothing, unless that is what the caller wants. */
static bool is_editable(const Survey *survey, const char *path)
{
	const RunnerHost *host = survey->host;
	const Scope *scope = host->brief.scope;

	if (cage_judge(host->call.cage, path) != ACCESS_WRITE)
		return false;
	if (host->brief.failure && proof_is_test(cage_shorten(host->call.cage, path)))
		return scope && scope_singles_out(scope, path);
	return !scope || scope_has(scope, path);
}

static Source *load(const Survey *survey, const char *path, bool may_be_new)
{
	const Call *call = &survey->host->call;

	return source_load(call->cage, call->config->masker, path, may_be_new);
}

static void mark_changed_parts(const Survey *survey, Source *source)
{
	const RunnerHost *host = survey->host;
	const Change *change = changes_find(host->changes, source->file.path);
	g_auto(Document) old = { 0 };
	g_autoptr(GBytes) before = NULL;
	g_autoptr(GBytes) after = NULL;

	if (!change || !change_load(host->call.config, change, &before, &after, NULL) || !before ||
	    !document_open(&old, before))
		return;
	document_mask(&old, host->call.config->masker);
	for (guint i = 0; i < source->parts->len; i++) {
		Part *part = source_part(source, i);
		Span body = source_part_body(part);
		int lines = rows_count_lines(body), shared = rows_count_shared(old.text, body);

		part->is_changed = shared < lines;
		part->is_drafted = part->definition && 2 * shared < lines;
	}
}

/* Takes `source`, which may be NULL, and returns the survey's own for that file. */
static Source *adopt(Survey *survey, Source *source)
{
	g_autoptr(Source) taken = source;
	Source *known = source ? survey_find(survey, source->file.path) : NULL;

	if (known || !source)
		return known;
	source->editable = is_editable(survey, source->file.path);
	g_ptr_array_add(survey->sources, g_steal_pointer(&taken));
	mark_changed_parts(survey, source);
	rank_read_places(survey, source);
	return source;
}

static void add_listed(Survey *survey, const char *text, bool may_be_new)
{
	g_auto(FileSpec) spec = { 0 };
	Source *source;

	spec_resolve(survey->host->call.cage, text, &spec, NULL);
	source = adopt(survey, load(survey, spec.path, may_be_new));
	if (!source)
		return;
	source->is_listed = true;
	/* A definition that is yet to be written has no lines. */
	if (spec.name && !spec.first)
		weights_add_names(survey->asked, span_of(spec.name), 1, 1);
	for (guint i = 0; spec.first && i < source->parts->len; i++) {
		Part *part = source_part(source, i);

		if (spec.name)
			part->is_named |=
				part->first_line <= spec.last && part->last_line >= spec.first;
		else
			part->is_named |= part->last_line >= spec.first &&
					  (!spec.last || part->first_line <= spec.last);
	}
}

static void add_mentioned(Survey *survey, const char *text)
{
	g_auto(GStrv) paths = text ? spec_find_in(survey->host->call.cage, text) : NULL;

	strv_foreach(path, paths) {
		if (survey->sources->len < MAX_SOURCES)
			adopt(survey, load(survey, *path, false));
	}
}

static void add_places(Survey *survey)
{
	for (guint i = 0; i < survey->places->len && survey->sources->len < MAX_SOURCES; i++) {
		g_autofree char *path =
			cage_resolve(survey->host->call.cage,
				     g_array_index(survey->places, Place, i).path, NULL, NULL);

		if (path && !survey_find(survey, path))
			adopt(survey, load(survey, path, false));
	}
}

/* ---- Looking for more ---- */

static bool collect_code(void *paths, const char *path, const struct stat *status)
{
	if (language_of(path, span_of("")))
		g_ptr_array_add(paths, g_strdup(path));
	return ((GPtrArray *)paths)->len < MAX_WALKED;
}

/* The files in which a change may be due, beside the listed ones. */
static GStrv list_candidates(const Survey *survey)
{
	const RunnerHost *host = survey->host;
	GPtrArray *paths;

	if (host->brief.scope)
		return scope_walk(host->brief.scope, host->call.cage, MAX_WALKED,
				  host->call.cancel);
	paths = g_ptr_array_new();
	cage_walk_names(host->call.cage, ".", host->call.cancel, collect_code, paths, NULL);
	g_ptr_array_add(paths, NULL);
	return (GStrv)g_ptr_array_free(paths, FALSE);
}

static int weigh_definitions(const Survey *survey, const Source *source)
{
	int sum = 0;

	for (guint i = 0; i < source->definitions->len; i++)
		sum += weights_get(survey->names,
				   g_array_index(source->definitions, Definition, i).name);
	return sum;
}

static int by_weight(const void *a, const void *b, void *survey)
{
	return weigh_definitions(survey, *(Source *const *)a) -
	       weigh_definitions(survey, *(Source *const *)b);
}

/* Adds the files that define the most of what is mentioned. */
static void add_definers(Survey *survey, Strings candidates)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
	gsize searched = 0;

	strv_foreach(path, candidates) {
		g_autoptr(Source) source = NULL;
		struct stat status;
		g_autofree char *real = cage_resolve(survey->host->call.cage, *path, &status, NULL);

		if (!real || status.st_size > MAX_FOUND_BYTES || survey_find(survey, real) ||
		    !is_editable(survey, real))
			continue;
		if ((searched += status.st_size) > MAX_SEARCHED_BYTES)
			break;
		source = load(survey, real, false);
		if (source && weigh_definitions(survey, source) >= POINTED_TO)
			g_ptr_array_add(found, g_steal_pointer(&source));
	}
	g_ptr_array_sort_with_data(found, by_weight, survey);
	for (int count = 0; count < FEW_FILES && found->len > 0; count++)
		adopt(survey, g_ptr_array_steal_index(found, found->len - 1));
}

static void add_located(Survey *survey)
{
	g_autoptr(GHashTable) counts = weights_new();
	g_autoptr(json_object) args = json_object_new_object();
	g_autoptr(GString) out = g_string_new(NULL);
	g_autofree char *question = text_excerpt(survey->host->progress->task, 400);
	JobContext context = { survey->host->id, .counts = counts, .max_calls = 1,
			       .max_calls_per_tool = 1 };
	Call call = survey->host->call;

	call.job_context = &context;
	call.tools = STRINGS("locate");
	call.output_limit = 2000;
	json_set_string(args, "question", question);
	if (gate_call(&call, "locate", args, out) == GATE_DONE)
		add_mentioned(survey, out->str);
}

static bool has_editable(const Survey *survey, bool listed)
{
	for (guint i = 0; i < survey->sources->len; i++) {
		const Source *source = survey->sources->pdata[i];

		if (source->editable && (source->is_listed || !listed))
			return true;
	}
	return false;
}

static bool ends_any(Strings paths, const char *word)
{
	g_autofree char *tail = g_strconcat("/", word, NULL);

	strv_foreach(path, paths) {
		if (g_str_has_suffix(*path, tail))
			return true;
	}
	return false;
}

/* A folder or glob of `edit` may be meant to get a new file, of which the task gives the path. */
static bool add_new_files(Survey *survey, Strings candidates)
{
	const RunnerHost *host = survey->host;
	g_auto(GStrv) words = spec_list_path_words(host->progress->task);
	guint known = survey->sources->len;

	strv_foreach(word, words) {
		g_autofree char *name = g_path_get_basename(*word);
		g_auto(CageFile) file = { 0 };

		if (!strchr(name, '.') || ends_any(candidates, *word) ||
		    !cage_prepare(host->call.cage, *word, &file, NULL) || file.bytes ||
		    survey_find(survey, file.path))
			continue;
		if (strchr(*word, '/') && scope_has(host->brief.scope, file.path))
			add_listed(survey, *word, true);
		else if (language_of(name, span_of("")))
			survey->may_lack_file = true;
	}
	return survey->sources->len > known;
}

/*
 * With nothing to judge by, code may still be asked about, since it is spliced by name. Other text
 * would be written again whole.
 */
static bool is_meant(const Survey *survey, const char *path, bool has_new_file)
{
	g_autofree char *name = g_path_get_basename(path);

	return survey->host->brief.failure || strstr(survey->host->progress->task, name) ||
	       (!has_new_file && language_of(path, span_of("")));
}

static void look_further(Survey *survey)
{
	const Scope *scope = survey->host->brief.scope;
	g_auto(GStrv) candidates =
		scope || !has_editable(survey, true) ? list_candidates(survey) : NULL;
	bool are_few = scope && g_strv_length(candidates) <= FEW_FILES;
	bool has_new_file = scope && !strv_is_empty((Strings)candidates) &&
			    add_new_files(survey, (Strings)candidates);

	/* Some tools print a file's name without its folder. */
	strv_foreach(path, candidates) {
		if (are_few && is_meant(survey, *path, has_new_file))
			add_listed(survey, *path, false);
		else if (survey->sources->len < MAX_SOURCES && rank_has_place(survey, *path))
			adopt(survey, load(survey, *path, false));
	}
	add_definers(survey, (Strings)candidates);
	if (!strv_is_empty((Strings)candidates) && !has_editable(survey, false))
		add_located(survey);
}

static void read_brief(Survey *survey)
{
	const Brief *brief = &survey->host->brief;
	Span task = span_of(survey->host->progress->task);

	survey->places = clues_find_places(brief->failure ? brief->failure : "");
	weights_add_names(survey->names, task, IN_TASK, IN_TASK_AS_CODE);
	weights_add_names(survey->asked, task, 0, 1);
	weights_add_words(survey->words, task, 2);
	if (!brief->failure)
		return;
	weights_add_names(survey->names, span_of(brief->summary), IN_FAILURE, IN_FAILURE_AS_CODE);
	weights_add_words(survey->words, span_of(brief->summary), 1);
}

Survey *survey_new(const RunnerHost *host)
{
	Survey *survey = g_new0(Survey, 1);
	const Brief *brief = &host->brief;

	*survey =
		(Survey){ host, g_ptr_array_new_with_free_func((GDestroyNotify)source_free),
			  .names = weights_new(), .asked = weights_new(), .words = weights_new() };
	read_brief(survey);
	strv_foreach(entry, brief->scope ? scope_named(brief->scope) : NULL)
		add_listed(survey, *entry, true);
	strv_foreach(entry, brief->files)
		add_listed(survey, *entry, false);
	add_places(survey);
	add_mentioned(survey, host->progress->task);
	add_mentioned(survey, brief->summary);
	look_further(survey);
	rank_parts(survey);
	return survey;
}

void survey_free(Survey *survey)
{
	g_ptr_array_unref(survey->sources);
	g_array_unref(survey->places);
	g_hash_table_unref(survey->names);
	g_hash_table_unref(survey->asked);
	g_hash_table_unref(survey->words);
	g_free(survey);
}
