#include "runners/edit/aim.h"

#include <math.h>

#include "code/source/scanner.h"
#include "runners/edit/tour.h"
#include "runners/spec.h"

#define SHORT_BYTES 1600

/* Writing more than this again takes longer, and goes wrong more often, than quoting a place. */
#define REWRITTEN_BYTES 2400

/* So much of a definition says enough about its head. */
#define BELOW_HEAD_BYTES 1000

/* What a round costs beside the code that it writes. */
#define ROUND_BYTES 150.0

/*
 * Each turn at a part leaves it a share of its score. The model mostly copies a body, so one turn
 * with its second choices says much. A body that has yet to be written comes out anew each time.
 */
#define AFTER_A_COPY 0.25
#define AFTER_A_DRAFT 0.9
#define STUB_BYTES 80

bool aim_is_short(const Source *source)
{
	return span_length(source->document.text) <= SHORT_BYTES;
}

static bool is_new(const Source *source)
{
	return source->parts->len == 0;
}

bool aim_is_new_test(const Aim *aim)
{
	return aim->source->is_test && is_new(aim->source);
}

int aim_count_body_spaces(const Aim *aim)
{
	Span body = { aim->given.end, aim->text.end };

	if (!aim->given.start || line_is_blank(body))
		return 0;
	return (int)strspn(span_line_at(body, span_trim(body).start).start, " ");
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

/* An item's task is about all of its file, unless a test fails. */
static bool needs_tour(const Survey *survey, const Source *source)
{
	return survey->host->brief.is_item && !survey->test &&
	       span_length(source->document.text) > REWRITTEN_BYTES;
}

static void add_rounds(const Survey *survey, const Source *source, bool all, GStrv *rounds)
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
	if (!has_named && needs_tour(survey, source))
		tour_list_rounds(survey, source, rounds);
	else if (!has_named && (all || is_asked_about(survey, source)))
		strv_add(rounds, source->file.path);
}

/* A compiler or a linter names the very line, whereas a failing test's traceback only leads by. */
static bool names_very_line(const Survey *survey, const Part *part)
{
	return part->failing_line && (!survey->test || survey->test->source == part->source);
}

static bool has_very_line(const Survey *survey)
{
	g_autoptr(GPtrArray) parts = rank_list(survey, true);

	for (guint i = 0; i < parts->len; i++) {
		if (names_very_line(survey, parts->pdata[i]))
			return true;
	}
	return false;
}

GStrv aim_list_rounds(const Survey *survey)
{
	const RunnerHost *host = survey->host;
	g_auto(GStrv) rounds = NULL;
	guint count;

	/* Without a failure or a name to go by, the task is about all of them. */
	for (int all = false; all <= !host->brief.failure && !rounds; all++) {
		for (guint i = 0; i < survey->sources->len; i++) {
			const Source *source = survey->sources->pdata[i];

			if (source->editable && source->is_listed)
				add_rounds(survey, source, all, &rounds);
		}
	}
	count = rounds && !has_very_line(survey) ? g_strv_length(rounds) : 0;
	/* A failure may need a change in all of them or in one, so the turns take both in turn. */
	if (count == 0 || (host->brief.failure && (count == 1 || host->variation.turn % 2 == 1)))
		return g_strdupv((GStrv)STRINGS(""));
	return g_steal_pointer(&rounds);
}

static bool is_unwritten(const Survey *survey, const Part *part)
{
	bool is_meant = part->failing_line ||
			(part->definition && weights_get(survey->asked, part->definition->name));

	return part->is_drafted || (is_meant && span_length(source_part_body(part)) <= STUB_BYTES);
}

static double share_after_turn(const Survey *survey, const Part *part)
{
	gsize size = span_length(source_part_body(part));

	/* A long body takes several turns to go through. */
	if (size > REWRITTEN_BYTES)
		return pow(AFTER_A_COPY, (double)REWRITTEN_BYTES / 2 / size);
	return is_unwritten(survey, part) ? AFTER_A_DRAFT : AFTER_A_COPY;
}

/* Turn by turn, the part with the most score left for what it costs to write. Returns how often it
 * had its turn before. */
static int take_turns(const Survey *survey, const GPtrArray *parts, int turn, Part **chosen)
{
	g_autofree double *left = g_new(double, parts->len + 1);
	g_autofree int *turns = g_new0(int, parts->len + 1);
	guint best = 0;

	for (guint i = 0; i < parts->len; i++)
		left[i] = ((Part *)parts->pdata[i])->score /
			  pow(MIN(span_length(source_part_body(parts->pdata[i])), REWRITTEN_BYTES) +
				      ROUND_BYTES,
			      0.3);
	for (int round = 0; round <= turn && parts->len > 0; round++) {
		best = 0;
		for (guint i = 1; i < parts->len; i++)
			best = left[i] > left[best] ? i : best;
		left[best] *= share_after_turn(survey, parts->pdata[best]);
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

	if (part->is_named || (part->failing_line && !host->variation.wide))
		return true;
	if (!host->brief.failure || host->variation.wide)
		return false;
	/* A guess is better than asking for code that is not shown, which the model would invent.
	 */
	if (part->score < POINTED_TO && (aim_is_short(part->source) || !part->source->language))
		return false;
	return earlier_turns % 2 == 1 || !lacks_definition(survey);
}

static Form choose_form(const Survey *survey, const Aim *aim, int earlier_turns)
{
	const Part *part = aim->part;
	bool is_long = part && span_length(source_part_body(part)) > REWRITTEN_BYTES;

	if (is_new(aim->source))
		return FORM_FILE;
	if (part && (!is_long || survey->host->brief.failure) &&
	    is_certain_enough(survey, part, earlier_turns))
		return FORM_PART;
	if (aim->source->definitions->len > 0 && !is_long)
		return FORM_DEFINITIONS;
	return aim_is_short(aim->source) ? FORM_FILE : FORM_BLOCKS;
}

/* The first lines of `text`, within the bound, ending before a line with little indentation. */
static Span take_window(Span *text)
{
	Span rest = *text, window = *text;
	gsize least = G_MAXSIZE;

	while (span_length(*text) > REWRITTEN_BYTES && rest.start < rest.end &&
	       rest.start - text->start < REWRITTEN_BYTES * 2 / 3) {
		Span line = span_take_line(&rest), bare = span_trim(line);
		gsize depth = bare.start - line.start;

		if (line.start - text->start >= REWRITTEN_BYTES / 3 && depth <= least &&
		    span_length(bare) > 0 && g_ascii_isalpha(*bare.start)) {
			least = depth;
			window.end = line.start;
		}
	}
	if (window.end == text->end && rest.start > text->start)
		window.end = rest.start;
	text->start = window.end;
	return window;
}

/* A long body is taken window by window, from the one with the failing line. */
static void aim_at_window(Aim *aim, const char *failing, int earlier_turns)
{
	g_autoptr(GArray) windows = g_array_new(FALSE, FALSE, sizeof(Span));
	guint first = 0;

	for (Span rest = source_part_body(aim->part); rest.start < rest.end;) {
		Span window = take_window(&rest);

		first = failing >= window.start && failing < window.end ? windows->len : first;
		g_array_append_val(windows, window);
	}
	aim->text = g_array_index(windows, Span, (first + earlier_turns) % windows->len);
	aim->is_excerpt = true;
	aim->has_sequel = aim->text.end < aim->part->text.end;
	aim->is_first = earlier_turns < (int)windows->len;
}

static const Definition *find_head(const Source *source, const char *at)
{
	for (guint i = 0; i < source->definitions->len; i++) {
		const Definition *definition = &g_array_index(source->definitions, Definition, i);

		if (at >= definition->head.start && at < definition->head.end &&
		    definition->head.end < definition->text.end)
			return definition;
	}
	return NULL;
}

/*
 * A reply that is begun here cannot stray into imports and neighbours. That suits only Python,
 * where types and documentation follow the name.
 */
static Span find_head_start(const Language *language, const Definition *definition)
{
	g_auto(Scan) scan = { 0 };
	const char *end;
	int word;

	if (language->syntax != SYNTAX_PYTHON)
		return (Span){ 0 };
	source_scan(&scan, language, definition->head);
	word = source_find(&scan, 0, scan.count - 2, "def class");
	if (word < 0)
		return (Span){ 0 };
	/* Underscores at a name's end share a token with the bracket. */
	for (end = scan.tokens[word + 1].text.end; end[-1] == '_';)
		end--;
	return (Span){ definition->head.start, end };
}

static void aim_at_head(Aim *aim, const Definition *definition, int earlier_turns)
{
	Span rest = { definition->head.end, definition->text.end };

	aim->head_of = definition;
	/* Some turns go without, since the cure may be another name or a decorator. */
	if (earlier_turns % 4 != 2)
		aim->head_start = find_head_start(aim->source->language, definition);
	aim->finding = aim->part->finding;
	aim->text = definition->text;
	/* A class that is written again comes out with other members. */
	aim->has_sequel = span_length(rest) > BELOW_HEAD_BYTES || definition->is_container;
	if (span_length(rest) > BELOW_HEAD_BYTES)
		aim->text.end = span_line_at(rest, rest.start + BELOW_HEAD_BYTES).start;
	aim->is_first = earlier_turns == 0;
}

static void aim_within_part(const Survey *survey, Aim *aim, int earlier_turns)
{
	const Part *part = aim->part;
	const Source *source = aim->source;
	Span whole = source->document.text;
	const char *failing =
		part->failing_line ? span_skip_lines(whole, part->failing_line - 1).start : NULL;
	const Definition *head =
		names_very_line(survey, part) && part->finding ? find_head(source, failing) : NULL;

	/* A search only quotes the head. It lacks nothing, and any word of it may have to go. */
	if (head && span_find(head->head, span_of(part->finding)))
		head = NULL;
	aim->text = part->definition ? part->definition->text : part->text;
	aim->finding = survey->test ? NULL : part->finding;
	aim->is_first = earlier_turns == names_very_line(survey, part);
	/* A head that lacks something is shown with its body, or the model would invent one. */
	if (head && (earlier_turns % 4 < 3 || head->is_container)) {
		aim_at_head(aim, head, earlier_turns);
	} else if (names_very_line(survey, part) && !head && earlier_turns % 2 == 0) {
		aim->text = definitions_find_statement(source->language, whole, failing);
		aim->is_excerpt = true;
		aim->is_first = earlier_turns == 0;
	} else if (span_length(source_part_body(part)) > REWRITTEN_BYTES) {
		aim_at_window(aim, failing, earlier_turns);
	} else if (part->definition && survey->host->brief.failure &&
		   (earlier_turns % 4 != 3 || part->is_drafted) &&
		   !(aim->finding && failing < part->definition->preamble.end) &&
		   span_length(source_part_body(part)) > 0) {
		/* A head that is given cannot change, so some turns go without. */
		aim->given = part->definition->preamble;
		aim->is_anew = part->is_drafted && earlier_turns > 0;
	}
}

/* A finding is mended where it stands. Only a wide attempt looks elsewhere. */
static void keep_findings(const Survey *survey, GPtrArray *parts)
{
	bool has_finding = false;

	for (guint i = 0; i < parts->len; i++)
		has_finding |= ((Part *)parts->pdata[i])->finding != NULL;
	if (!has_finding || survey->test || survey->host->variation.wide)
		return;
	for (guint i = parts->len; i-- > 0;) {
		const Part *part = parts->pdata[i];

		if (!part->finding && !part->is_named)
			g_ptr_array_remove_index(parts, i);
	}
}

/* Every finding has to go, so an item stays with the first, and fails early if that will not. */
static Part *find_first_finding(const Survey *survey, const GPtrArray *parts)
{
	Part *first = NULL;

	for (guint i = 0; survey->host->brief.is_item && i < parts->len; i++) {
		Part *part = parts->pdata[i];

		if (part->finding && names_very_line(survey, part) &&
		    (!first || part->failing_line < first->failing_line))
			first = part;
	}
	return first;
}

static Aim aim_on_tour(const Survey *survey, Part *part)
{
	Aim aim = { .is_moot = !part, .form = FORM_PART, .part = part, .is_first = true };

	if (!part)
		return aim;
	aim.source = part->source;
	aim.text = part->definition ? part->definition->text : part->text;
	aim.is_first = survey->host->variation.turn == 0;
	return aim;
}

static Aim aim_by_score(const Survey *survey, const char *round)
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
	keep_findings(survey, parts);
	earlier_turns =
		take_turns(survey, parts, *round ? 0 : survey->host->variation.turn, &aim.part);
	if (!*round && find_first_finding(survey, parts)) {
		aim.part = find_first_finding(survey, parts);
		earlier_turns = survey->host->variation.turn;
	}
	if (!aim.source)
		aim.source = aim.part ? aim.part->source : find_editable(survey, false);
	if (!aim.source)
		return aim;
	aim.form = choose_form(survey, &aim, earlier_turns);
	if (aim.form == FORM_PART)
		aim_within_part(survey, &aim, earlier_turns);
	return aim;
}

Aim aim_choose(const Survey *survey, const char *round)
{
	return tour_has_round(round) ? aim_on_tour(survey, tour_find_part(survey, round))
				     : aim_by_score(survey, round);
}
