#include "runners/edit/aim.h"

#include "runners/spec.h"

#define SHORT_BYTES 1600
#define MAX_ROUNDS 12

/* Writing more than this again takes longer, and goes wrong more often, than quoting a place. */
#define REWRITTEN_BYTES 3000

/* Each turn at a part leaves it this share of its score. */
#define AFTER_A_TURN 0.6

bool aim_is_short(const Source *source)
{
	return span_length(source->document.text) <= SHORT_BYTES;
}

static bool is_new(const Source *source)
{
	return source->parts->len == 0;
}

static bool is_asked_about(const Survey *survey, const Source *source)
{
	g_autofree char *name = g_path_get_basename(source->name);
	Span text = source->document.text;

	if (is_new(source) || strstr(survey->host->progress->task, name))
		return true;
	for (Span word; span_length(word = clues_take_name(&text));) {
		g_autofree char *own = g_strndup(word.start, span_length(word));

		if (span_length(word) > 3 && weights_get(survey->asked, own))
			return true;
	}
	return false;
}

static void add_rounds(const Survey *survey, const Source *source, GStrv *rounds)
{
	bool has_named = false;

	for (guint i = 0; i < source->parts->len; i++) {
		const Part *part = source_part(source, i);
		const Definition *container = source_find_container(part);
		g_autofree char *round = NULL;

		if (!part->is_named || !part->definition)
			continue;
		round = g_strconcat(source->file.path, "#", container ? container->name : "",
				    container ? "." : "", part->definition->name, NULL);
		strv_add(rounds, round);
		has_named = true;
	}
	if (!has_named && is_asked_about(survey, source))
		strv_add(rounds, source->file.path);
}

GStrv aim_list_rounds(const Survey *survey)
{
	const RunnerHost *host = survey->host;
	g_auto(GStrv) rounds = NULL;
	guint count;

	for (guint i = 0; i < survey->sources->len; i++) {
		const Source *source = survey->sources->pdata[i];

		if (source->editable && source->is_listed)
			add_rounds(survey, source, &rounds);
	}
	count = rounds ? g_strv_length(rounds) : 0;
	/* A failure may need a change in all of them or in one, so the turns take both in turn. */
	if (count == 0 || count > MAX_ROUNDS ||
	    (host->brief.failure && (count == 1 || host->variation.turn % 2 == 1)))
		return g_strdupv((GStrv)STRINGS(""));
	return g_steal_pointer(&rounds);
}

/* Turn by turn, the part with the most score left. Returns how often it had its turn before. */
static int take_turns(const GPtrArray *parts, int turn, Part **chosen)
{
	g_autofree double *left = g_new(double, parts->len + 1);
	g_autofree int *turns = g_new0(int, parts->len + 1);
	guint best = 0;

	for (guint i = 0; i < parts->len; i++)
		left[i] = ((Part *)parts->pdata[i])->score;
	for (int round = 0; round <= turn && parts->len > 0; round++) {
		best = 0;
		for (guint i = 1; i < parts->len; i++)
			best = left[i] > left[best] ? i : best;
		left[best] *= AFTER_A_TURN;
		turns[best]++;
	}
	*chosen = parts->len ? parts->pdata[best] : NULL;
	return turns[best] - 1;
}

static bool is_within(const Part *part, const Source *source, const FileSpec *spec)
{
	if (source && part->source != source)
		return false;
	return !spec->first || (part->last_line >= spec->first && part->first_line <= spec->last);
}

static Source *find_editable(const Survey *survey, bool only_new)
{
	for (guint i = 0; i < survey->sources->len; i++) {
		Source *source = survey->sources->pdata[i];

		if (source->editable && (!only_new || is_new(source)))
			return source;
	}
	return NULL;
}

static bool is_defined(const Survey *survey, const char *name)
{
	for (guint i = 0; i < survey->sources->len; i++) {
		const Source *source = survey->sources->pdata[i];
		g_autofree char *file = g_path_get_basename(source->name);

		if (strstr(file, name))
			return true;
		for (guint j = 0; j < source->definitions->len; j++) {
			if (g_str_equal(g_array_index(source->definitions, Definition, j).name,
					name))
				return true;
		}
	}
	return false;
}

/* The task and the failure both speak of a name that nothing defines: it may have to be written. */
static bool lacks_definition(const Survey *survey)
{
	g_autoptr(GHashTable) failing = weights_new();
	GHashTableIter iter;
	void *name, *as_code;

	weights_add_names(failing, span_of(survey->host->brief.summary), 1, 1);
	g_hash_table_iter_init(&iter, survey->asked);
	while (g_hash_table_iter_next(&iter, &name, &as_code)) {
		if (as_code && strlen(name) > 3 && weights_get(failing, name) &&
		    !is_defined(survey, name))
			return true;
	}
	return false;
}

/* Only the caller's `path#name` or a failure shows that this part is the one to change. */
static bool is_certain_enough(const Survey *survey, const Part *part, int earlier_turns)
{
	const RunnerHost *host = survey->host;

	if (part->is_named)
		return true;
	if (!host->brief.failure || host->variation.wide || part->score < POINTED_TO)
		return false;
	return earlier_turns % 2 == 1 || !lacks_definition(survey);
}

static Form choose_form(const Survey *survey, const Aim *aim, int earlier_turns)
{
	const Part *part = aim->part;
	bool is_long = part && span_length(part->text) > REWRITTEN_BYTES;

	if (is_new(aim->source))
		return FORM_FILE;
	if (part && !is_long && is_certain_enough(survey, part, earlier_turns))
		return FORM_PART;
	if (aim->source->definitions->len > 0 && !is_long)
		return FORM_DEFINITIONS;
	return aim_is_short(aim->source) ? FORM_FILE : FORM_BLOCKS;
}

Aim aim_choose(const Survey *survey, const char *round)
{
	const Cage *cage = survey->host->call.cage;
	g_autoptr(GPtrArray) parts = rank_list(survey, true);
	g_auto(FileSpec) spec = { 0 };
	Aim aim = { 0 };
	int earlier_turns;

	if (*round)
		spec_resolve(cage, round, &spec, NULL);
	aim.source = *round ? survey_find(survey, spec.path) : find_editable(survey, true);
	for (guint i = parts->len; i-- > 0;) {
		if (!is_within(parts->pdata[i], aim.source, &spec))
			g_ptr_array_remove_index(parts, i);
	}
	earlier_turns = take_turns(parts, *round ? 0 : survey->host->variation.turn, &aim.part);
	if (!aim.source)
		aim.source = aim.part ? aim.part->source : find_editable(survey, false);
	if (!aim.source)
		return aim;
	aim.form = choose_form(survey, &aim, earlier_turns);
	/* A head that is given cannot change, which only a fault in the body makes harmless. */
	aim.headed = aim.form == FORM_PART && aim.part->definition && !*round &&
		     survey->host->brief.failure && earlier_turns % 3 != 2;
	return aim;
}
