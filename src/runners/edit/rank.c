/* How much points to each part. The numbers only have to order the parts sensibly. */
#include <math.h>

#include "runners/edit/survey.h"

#define NAMED 1000
#define IN_TRACEBACK 45
#define ON_FAILING_LINE 30
#define IN_FAILING_TEST 14
#define ALIKE_NAME 20
#define ALIKE_TEXT 9

/* What a definition passes on to those that it calls, and a class to its members. */
#define TO_CALLEES 0.6
#define TO_MEMBERS 0.3
#define CALL_DEPTH 3

#define TEST_BESIDE_CODE 0.2
#define TYPE_BESIDE_FUNCTION 0.3

/* What a callee gets of each further caller. */
#define FURTHER_CALLER 0.35

static bool is_place_in(const Place *place, const char *path)
{
	const char *tail = place->path;

	while (g_str_has_prefix(tail, "./") || g_str_has_prefix(tail, "../"))
		tail = strchr(tail, '/') + 1;
	return g_str_has_suffix(path, tail) &&
	       (*tail == '/' || path[strlen(path) - strlen(tail) - 1] == '/');
}

bool rank_has_place(const Survey *survey, const char *path)
{
	for (guint i = 0; i < survey->places->len; i++) {
		if (is_place_in(&g_array_index(survey->places, Place, i), path))
			return true;
	}
	return false;
}

/* In a long test, only what leads up to the failing line counts. */
static void read_test(Survey *survey, Part *test)
{
	int line = test->failing_line;
	Span whole = test->source->document.text;
	Span from = line ? span_skip_lines(whole, MAX(line - 8, test->first_line) - 1) : test->text;
	Span rest = line ? span_skip_lines(whole, line - 1) : (Span){ from.end, from.end };
	Span failing = span_take_line(&rest);

	survey->test = survey->test ? survey->test : test;
	weights_add_names(survey->names, (Span){ from.start, failing.end }, IN_FAILING_TEST / 2,
			  IN_FAILING_TEST);
	weights_add_names(survey->names, failing, ON_FAILING_LINE / 2, ON_FAILING_LINE);
	weights_add_words(survey->words, failing, 1);
	if (test->definition)
		weights_add_words(survey->words, span_of(test->definition->name), 2);
}

void rank_read_places(Survey *survey, Source *source)
{
	for (guint i = 0; i < survey->places->len; i++) {
		const Place *place = &g_array_index(survey->places, Place, i);
		Part *part = is_place_in(place, source->file.path)
				     ? source_find_part(source, place->line)
				     : NULL;

		if (!part || part->failing_line)
			continue;
		part->failing_line = place->line;
		part->finding = place->finding;
		if (source->is_test)
			read_test(survey, part);
	}
	/* Some runners name a test, and no line. */
	for (guint i = 0; source->is_test && !survey->test && i < source->parts->len; i++) {
		Part *part = source_part(source, i);

		if (part->definition &&
		    weights_get(survey->names, part->definition->name) >= POINTED_TO)
			read_test(survey, part);
	}
}

/* The share of a name's words that are mentioned. */
static double match_name(const Survey *survey, const char *name)
{
	g_autoptr(GHashTable) words = weights_new();
	GHashTableIter iter;
	double sum = 0;
	void *word;

	weights_add_words(words, span_of(name), 1);
	for (g_hash_table_iter_init(&iter, words); g_hash_table_iter_next(&iter, &word, NULL);)
		sum += weights_get(survey->words, word) / 2.0;
	return sum ? pow(sum / g_hash_table_size(words), 2) : 0;
}

static double weigh_kind(const Part *part)
{
	return !part->definition || part->definition->is_function ? 1 : TYPE_BESIDE_FUNCTION;
}

static double weigh_mentions(const Survey *survey, const Part *part)
{
	const Definition *container = source_find_container(part);
	bool is_suspect = part->failing_line || (part->is_changed && survey->test);
	double score = NAMED * part->is_named + IN_TRACEBACK * is_suspect;

	if (!part->definition)
		return score;
	if (container)
		score += TO_MEMBERS * weights_get(survey->names, container->name);
	return score + weigh_kind(part) * (weights_get(survey->names, part->definition->name) +
					   ALIKE_NAME * match_name(survey, part->definition->name));
}

/* Adds a little for mentioned words in a part's text: the more, the fewer parts have them. */
static void weigh_words(const Survey *survey, GPtrArray *parts)
{
	g_autoptr(GPtrArray) texts =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
	g_autofree double *sums = g_new0(double, parts->len + 1);
	GHashTableIter iter;
	void *word, *weight;
	double top = 1;

	for (guint i = 0; i < parts->len; i++) {
		g_ptr_array_add(texts, weights_new());
		weights_add_words(texts->pdata[i], ((Part *)parts->pdata[i])->text, 1);
	}
	g_hash_table_iter_init(&iter, survey->words);
	while (g_hash_table_iter_next(&iter, &word, &weight)) {
		int count = 0;

		for (guint i = 0; i < parts->len; i++)
			count += weights_get(texts->pdata[i], word);
		for (guint i = 0; count && i < parts->len; i++)
			sums[i] += weights_get(texts->pdata[i], word) * GPOINTER_TO_INT(weight) *
				   log(1 + (double)parts->len / count) /
				   pow(g_hash_table_size(texts->pdata[i]) + 10, 0.3);
	}
	for (guint i = 0; i < parts->len; i++)
		top = MAX(top, sums[i]);
	for (guint i = 0; i < parts->len; i++)
		((Part *)parts->pdata[i])->score +=
			ALIKE_TEXT * weigh_kind(parts->pdata[i]) * sums[i] / top;
}

/* The fault is often in what the mentioned definition calls. */
static void pass_to_callees(const Part *caller, const GPtrArray *parts, double *gains)
{
	g_autoptr(GHashTable) used = weights_new();
	g_autoptr(GArray) callees = g_array_new(FALSE, FALSE, sizeof(guint));

	weights_add_names(used, caller->definition->text, 1, 2);
	for (guint i = 0; i < parts->len; i++) {
		const Part *part = parts->pdata[i];

		if (part != caller && part->definition && part->definition->is_function &&
		    weights_get(used, part->definition->name) == 2)
			g_array_append_val(callees, i);
	}
	for (guint i = 0; i < callees->len; i++) {
		double *gain = &gains[g_array_index(callees, guint, i)];
		double more = TO_CALLEES * MIN(caller->score, 100) / pow(callees->len, 0.3);

		*gain = MAX(*gain, more) + FURTHER_CALLER * MIN(*gain, more);
	}
}

static void follow_calls(const GPtrArray *parts)
{
	g_autofree double *given = g_new0(double, parts->len + 1);
	g_autofree double *gains = g_new0(double, parts->len + 1);

	for (int depth = 0; depth < CALL_DEPTH; depth++) {
		memset(gains, 0, parts->len * sizeof *gains);
		for (guint i = 0; i < parts->len; i++) {
			const Part *part = parts->pdata[i];

			if (part->definition && part->score >= POINTED_TO)
				pass_to_callees(part, parts, gains);
		}
		for (guint i = 0; i < parts->len; i++) {
			((Part *)parts->pdata[i])->score += gains[i] - given[i];
			given[i] = gains[i];
		}
	}
}

/* Where both may change, a failing test more often shows a fault of the code than of its own. */
static void put_code_first(const GPtrArray *parts)
{
	bool has_code = false;

	for (guint i = 0; i < parts->len; i++) {
		const Source *source = ((Part *)parts->pdata[i])->source;

		has_code |= source->editable && !source->is_test;
	}
	for (guint i = 0; has_code && i < parts->len; i++) {
		Part *part = parts->pdata[i];

		if (part->source->is_test && !part->is_named)
			part->score *= TEST_BESIDE_CODE;
	}
}

/* Of the frames of a traceback, the inner ones are nearer to the fault. */
static void put_inner_first(const GPtrArray *parts)
{
	for (guint i = 0; i < parts->len; i++) {
		Part *outer = parts->pdata[i];
		bool calls_frame = false;

		for (guint j = 0; outer->failing_line && j < parts->len; j++) {
			const Part *inner = parts->pdata[j];

			calls_frame |= inner != outer && inner->failing_line &&
				       source_part_uses(outer, inner);
		}
		outer->score -= calls_frame ? IN_TRACEBACK / 2.0 : 0;
	}
}

void rank_parts(Survey *survey)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new();

	for (guint i = 0; i < survey->sources->len; i++) {
		const Source *source = survey->sources->pdata[i];
		bool is_judge = !source->editable && source->is_test;

		for (guint j = 0; j < source->parts->len; j++) {
			Part *part = source_part(source, j);

			part->score =
				is_judge ? NAMED * part->is_named : weigh_mentions(survey, part);
			if (!is_judge)
				g_ptr_array_add(parts, part);
		}
	}
	if (survey->test)
		put_inner_first(parts);
	follow_calls(parts);
	weigh_words(survey, parts);
	put_code_first(parts);
}

static int by_score(const void *a, const void *b)
{
	const Part *one = *(Part *const *)a, *other = *(Part *const *)b;

	return (one->score < other->score) - (one->score > other->score);
}

GPtrArray *rank_list(const Survey *survey, bool editable)
{
	GPtrArray *parts = g_ptr_array_new();

	for (guint i = 0; i < survey->sources->len; i++) {
		const Source *source = survey->sources->pdata[i];

		for (guint j = 0; (source->editable || !editable) && j < source->parts->len; j++) {
			if (source_part(source, j)->score > 0)
				g_ptr_array_add(parts, source_part(source, j));
		}
	}
	g_ptr_array_sort(parts, by_score);
	return parts;
}
