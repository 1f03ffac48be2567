/*
 * What stays the same from one attempt to the next comes first, so that the server reads it once.
 * The code to be changed comes last, where a small model attends to it most.
 */
#include "runners/edit/view.h"

#include "code/preamble.h"
#include "code/source/rows.h"
#include "runners/edit/reference.h"

/* Bytes of code beside the aim. Reading them is slow too, and distracts a small model. */
#define NARROW_BYTES 600
#define OPEN_BYTES 2000 /* when it is open which part is to change */
#define WIDE_BYTES 5000

#define OUTLINE_BYTES 300
#define TELLING_BYTES 250
#define USES_BYTES 400
#define TYPES_BYTES 900
#define TEST_LINES 12
#define AROUND_EXCERPT_BYTES 1500

/* A definition that a reply leaves out stays, so there is no other way to remove one. */
#define TO_REMOVE                                                                                  \
	" Only to remove a function, put it between the lines <<<<<<< SEARCH and =======, "        \
	"followed by >>>>>>> REPLACE."

typedef struct {
	const Survey *survey;
	const Aim *aim;
	EditView *view;
	GHashTable *chosen; /* a set of Parts */
	gssize room;
	GString *out;
} Composer;

void view_clear(EditView *view)
{
	g_free(view->message);
	g_free(view->opening);
	g_clear_pointer(&view->shown, g_ptr_array_unref);
	g_clear_pointer(&view->whole, g_ptr_array_unref);
}

/* ---- Choosing ---- */

static bool choose(Composer *composer, Part *part, gssize *allowance)
{
	gssize size = span_length(part->text);

	if (g_hash_table_contains(composer->chosen, part))
		return true;
	if (size > MIN(*allowance, composer->room))
		return false;
	*allowance -= size;
	composer->room -= size;
	return g_hash_table_add(composer->chosen, part);
}

static void choose_from_start(Composer *composer, const Source *source, gssize allowance)
{
	for (guint i = 0; i < source->parts->len; i++)
		choose(composer, source_part(source, i), &allowance);
}

static bool is_pointed_to(const Source *source)
{
	for (guint i = 0; i < source->parts->len; i++) {
		if (source_part(source, i)->score >= POINTED_TO)
			return true;
	}
	return false;
}

static guint count_chosen(const Composer *composer, const Source *source)
{
	guint count = 0;

	for (guint i = 0; i < source->parts->len; i++)
		count += g_hash_table_contains(composer->chosen, source_part(source, i));
	return count;
}

/* Whether the aim's own code does not show what it is to do. */
static bool is_untold(const Aim *aim)
{
	return !aim->is_excerpt &&
	       (aim->part->is_drafted || span_length(aim->text) < TELLING_BYTES);
}

/* Beside one part to be written again, mostly its callers and what it calls are worth reading. */
static bool bears_on_aim(const Aim *aim, const Part *part)
{
	if (aim->finding)
		return false;
	return aim->form != FORM_PART || is_untold(aim) || source_part_uses(part, aim->part) ||
	       source_part_uses(aim->part, part);
}

/* A body cannot be written without knowing the members of the types in its head. */
static void choose_types(Composer *composer)
{
	const GPtrArray *sources = composer->survey->sources;
	gssize allowance = TYPES_BYTES;

	for (guint i = 0; i < sources->len; i++) {
		const Source *source = sources->pdata[i];

		for (guint j = 0; j < source->parts->len; j++) {
			Part *part = source_part(source, j);

			if (part->definition && !part->definition->is_function &&
			    rows_has_word(composer->aim->text, span_of(part->definition->name)))
				choose(composer, part, &allowance);
		}
	}
}

static void choose_parts(Composer *composer)
{
	const Survey *survey = composer->survey;
	const Aim *aim = composer->aim;
	g_autoptr(GPtrArray) ranked = rank_list(survey, false);
	gssize any = G_MAXSSIZE;
	gssize allowance = survey->host->variation.wide ? WIDE_BYTES
			   : aim->form == FORM_PART	? NARROW_BYTES
							: OPEN_BYTES;

	composer->room -= span_length(aim->text);
	composer->view->lacks_room = composer->room < 0;
	if (aim->head_of)
		return;
	if (aim->form == FORM_PART && !aim->is_excerpt)
		g_hash_table_add(composer->chosen, aim->part);
	else if (aim->part && !(aim->finding && aim->is_first))
		choose(composer, aim->part,
		       aim->is_excerpt ? &(gssize){ AROUND_EXCERPT_BYTES } : &any);
	if (aim->form == FORM_PART && is_untold(aim))
		choose_types(composer);
	if (aim_is_short(aim->source))
		choose_from_start(composer, aim->source, any);
	for (guint i = 0; i < ranked->len; i++) {
		Part *part = ranked->pdata[i];
		bool is_best_to_read = part->source->is_listed && !part->source->editable &&
				       part->score >= POINTED_TO &&
				       count_chosen(composer, part->source) == 0;

		if (part->is_named || is_best_to_read)
			choose(composer, part, &any);
		else if (survey->host->variation.wide ||
			 (part->score >= POINTED_TO && bears_on_aim(aim, part)))
			choose(composer, part, &allowance);
	}
	/* The caller has listed these, and nothing says which part of them matters. */
	for (guint i = 0; i < survey->sources->len; i++) {
		const Source *source = survey->sources->pdata[i];
		bool has_test = survey->test && survey->test->source == source;
		bool needs_all = !is_pointed_to(source) && !has_test &&
				 (source == aim->source || !survey->host->brief.failure ||
				  aim->form == FORM_FILE) &&
				 !(source == aim->source && aim->form == FORM_PART &&
				   survey->host->brief.is_item);

		if ((source->is_listed || source == aim->source) &&
		    (aim_is_short(source) || needs_all))
			choose_from_start(composer, source, any);
	}
}

/* ---- Writing ---- */

/* One backtick more than any run of them in the text. */
static char *make_fence(Span text)
{
	GString *fence = g_string_new("```");

	while (span_find(text, span_of_string(fence)))
		g_string_append_c(fence, '`');
	return g_string_free(fence, FALSE);
}

static void write_block(GString *out, const Source *source, Span text)
{
	g_autofree char *fence = make_fence(text);

	g_string_append_printf(out, "%s%s\n", fence, language_fence(source->language));
	span_append(out, text);
	g_string_append_printf(out, "%s%s\n\n", out->str[out->len - 1] == '\n' ? "" : "\n", fence);
}

static void write_part(GString *out, const Part *part, Span text)
{
	const Definition *container = source_find_container(part);

	g_string_append_printf(out, "From %s%s%s:\n", part->source->name, container ? ", in " : "",
			       container ? container->name : "");
	write_block(out, part->source, text);
}

/* The other findings would only be read again for each one that is mended. */
static bool has_own_finding(const Composer *composer)
{
	const RunnerHost *host = composer->survey->host;

	return composer->aim->finding && !host->variation.wide &&
	       (composer->aim->head_of || host->brief.is_item);
}

static void write_outline(Composer *composer, const Source *source)
{
	gsize limit = OUTLINE_BYTES * (composer->survey->host->variation.wide ? 4 : 1);
	gsize start = composer->out->len;

	for (guint i = 0; i < source->definitions->len; i++) {
		const char *name = g_array_index(source->definitions, Definition, i).name;

		if (composer->out->len - start > limit) {
			g_string_append(composer->out, " and more");
			break;
		}
		if (i == 0)
			g_string_append_printf(composer->out, "%s defines %s", source->name, name);
		else
			g_string_append_printf(composer->out, ", %s", name);
	}
	if (source->definitions->len > 0)
		g_string_append(composer->out, ".\n\n");
}

static bool is_written_here(const Composer *composer, const Part *part)
{
	return g_hash_table_contains(composer->chosen, part) &&
	       (part != composer->aim->part || composer->aim->form != FORM_PART ||
		composer->aim->is_excerpt);
}

static void write_source(Composer *composer, Source *source)
{
	guint count = count_chosen(composer, source);
	bool is_aimed_at = source == composer->aim->source;

	if (count == 0 && !is_aimed_at)
		return;
	g_ptr_array_add(composer->view->shown, source);
	if (count == source->parts->len) {
		g_ptr_array_add(composer->view->whole, source);
		g_string_append_printf(composer->out, count ? "%s:\n" : "", source->name);
		if (count)
			write_block(composer->out, source, source->document.text);
		return;
	}
	if (is_aimed_at ? !has_own_finding(composer) : source->is_listed)
		write_outline(composer, source);
	for (guint i = 0; i < source->parts->len; i++) {
		const Part *part = source_part(source, i);
		Span text = part->text;

		if (!is_written_here(composer, part))
			continue;
		while (i + 1 < source->parts->len &&
		       is_written_here(composer, source_part(source, i + 1)))
			text.end = source_part(source, ++i)->text.end;
		write_part(composer->out, part, text);
	}
}

static void write_test(Composer *composer, const Part *test)
{
	int last = test->failing_line ? MIN(test->failing_line + 1, test->last_line)
				      : MIN(test->first_line + TEST_LINES, test->last_line);
	int first = MAX(last - TEST_LINES, test->first_line);
	Span text = span_skip_lines(test->source->document.text, first - 1);

	text.end = span_skip_lines(text, last - first + 1).start;
	if ((gssize)span_length(text) <= MIN(composer->room, OPEN_BYTES))
		write_part(composer->out, test, text);
}

static void write_brief(Composer *composer)
{
	const RunnerHost *host = composer->survey->host;
	const Brief *brief = &host->brief;
	const Part *test = composer->survey->test;
	GString *out = composer->out;

	if (brief->rules)
		g_string_append_printf(out, "%s\n\nThe task:\n", brief->rules);
	g_string_append_printf(out, "%s%s\n\n", brief->earlier ?: "", host->progress->task);
	if (test && test != composer->aim->part && !g_hash_table_contains(composer->chosen, test))
		write_test(composer, test);
	if (brief->failure && !has_own_finding(composer))
		g_string_append_printf(out, "`%s` fails:\n```\n%s\n```\n\n", brief->check,
				       brief->summary);
}

/* How the tests use a definition, where the failing lines do not show that. */
static void write_uses(Composer *composer, const Part *test, const Part *part)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	Span rest = test->source->document.text;

	while (rest.start < rest.end) {
		Part line = { .text = span_trim(span_take_line(&rest)) };

		if (lines->len + span_length(line.text) < USES_BYTES &&
		    span_find(line.text, span_of("(")) &&
		    !span_find(span_of_string(composer->out), line.text) &&
		    source_part_uses(&line, part))
			g_string_append_c(span_append(lines, line.text), '\n');
	}
	if (lines->len > 0)
		write_part(composer->out, test, span_of_string(lines));
}

static void write_excerpt(Composer *composer)
{
	const Aim *aim = composer->aim;
	const Definition *definition = aim->part->definition;

	g_string_append_printf(composer->out, "From line %zu of %s%s%s:\n",
			       span_line_number(aim->source->document.text, aim->text.start),
			       aim->source->name, definition ? ", in " : "",
			       definition ? definition->name : "");
	write_block(composer->out, aim->source, aim->text);
}

/* With the head once more at the end, a small model changes that where it would copy it. */
static void write_head(Composer *composer)
{
	const Aim *aim = composer->aim;

	write_part(composer->out, aim->part, aim->text);
	g_string_append_printf(composer->out, "`%s` begins with:\n", aim->head_of->name);
	write_block(composer->out, aim->source,
		    preamble_cut_comment(aim->source->language, aim->head_of->head));
}

static void write_references(Composer *composer)
{
	const Source *from = composer->aim->source;

	for (guint i = 0; i < composer->view->shown->len; i++) {
		const Source *source = composer->view->shown->pdata[i];
		g_autofree char *line = reference_write(composer->survey, from, source);

		if (line)
			g_string_append_printf(composer->out, "%s can use %s with `%s`.\n",
					       from->name, source->name, line);
	}
}

static void write_request(Composer *composer)
{
	const Aim *aim = composer->aim;
	const char *name = aim->source->name;
	GString *out = composer->out;

	if (aim->finding && !span_find(aim->text, span_of(aim->finding)))
		g_string_append_printf(out, "The check says: %s\n", aim->finding);
	if (aim->form == FORM_FILE) {
		g_string_append_printf(out, "Write the whole of %s. Reply with only the code.",
				       name);
	} else if (aim->form == FORM_BLOCKS) {
		g_string_append_printf(
			out,
			"Reply with only the changes to %s, each in this form:\n<<<<<<< SEARCH\n"
			"a few lines, exactly as they are\n=======\nthese lines as they should "
			"be\n>>>>>>> REPLACE",
			name);
	} else if (aim->form == FORM_DEFINITIONS) {
		g_string_append_printf(out,
				       "Reply with only the code for %s: each function that you "
				       "add or change, whole, and nothing else.%s",
				       name,
				       composer->survey->host->brief.failure ? "" : TO_REMOVE);
	} else if (aim->head_of) {
		g_string_append(
			out,
			"Add what is missing or mend what is wrong, and reply with only the code.");
	} else if (aim->is_anew) {
		g_string_append_printf(out, "Write `%s` anew, and reply with only its code.",
				       aim->part->definition->name);
	} else if (aim->part->definition && !aim->is_excerpt) {
		g_string_append_printf(out,
				       "Change `%s` accordingly, and reply with only its code.",
				       aim->part->definition->name);
	} else {
		g_string_append(out, "Change these lines accordingly, and reply with only them.");
	}
}

static char *make_opening(const Aim *aim, const Profile *profile)
{
	int depth = profile->joins_indent ? aim_count_body_spaces(aim) : 0;
	g_autofree char *fence =
		make_fence(aim->form == FORM_PART ? aim->text : aim->source->document.text);
	GString *opening = g_string_new(NULL);

	if (aim->form == FORM_BLOCKS)
		return g_string_free(g_string_append(opening, "<<<<<<< SEARCH\n"), FALSE);
	g_string_printf(opening, "%s%s\n", fence, language_fence(aim->source->language));
	if (aim->given.start)
		span_append(opening, aim->given);
	if (aim->head_start.start)
		span_append(opening, aim->head_start);
	/* The last space belongs to the token of the first word. */
	g_string_append_printf(opening, "%*s", MAX(depth - 1, 0), "");
	return g_string_free(opening, FALSE);
}

static bool is_whole(const EditView *view, const Source *source)
{
	return g_ptr_array_find(view->whole, source, NULL);
}

void view_compose(const Survey *survey, const Aim *aim, gsize room, EditView *view)
{
	g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
	Composer composer = { survey, aim, view, chosen, room, g_string_new(NULL) };

	view->shown = g_ptr_array_new();
	view->whole = g_ptr_array_new();
	choose_parts(&composer);
	write_brief(&composer);
	for (guint i = 0; i < survey->sources->len; i++) {
		if (survey->sources->pdata[i] != aim->source)
			write_source(&composer, survey->sources->pdata[i]);
	}
	write_source(&composer, aim->source);
	if (aim->form == FORM_PART && survey->test && !aim->head_of && is_untold(aim) &&
	    !is_whole(view, survey->test->source))
		write_uses(&composer, survey->test, aim->part);
	if (aim->head_of)
		write_head(&composer);
	else if (aim->is_excerpt)
		write_excerpt(&composer);
	else if (aim->form == FORM_PART && !aim->is_anew &&
		 !(aim->part->definition && is_whole(view, aim->source)))
		write_part(composer.out, aim->part, aim->part->text);
	else if (aim->is_anew && aim->part->text.start < aim->text.start)
		write_part(composer.out, aim->part,
			   (Span){ aim->part->text.start, aim->given.end });
	if (!aim->source->file.bytes)
		write_references(&composer);
	write_request(&composer);
	view->message = g_string_free(composer.out, FALSE);
	view->opening = make_opening(aim, survey->host->profile);
}
