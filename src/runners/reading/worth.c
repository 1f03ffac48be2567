/*
 * A line that has the question's words, or that states an error, is worth reading. It passes some
 * of that on to the lines without which it cannot be understood.
 */
#include <math.h>

#include "commands/digest.h"
#include "commands/outline.h"
#include "proof/proof.h"
#include "runners/reading/material.h"
#include "search/headings.h"
#include "search/passage.h"
#include "search/rarity.h"

/* Beside the 1 of the best match. */
#define CAUSE_WORTH 0.7f
#define TROUBLE_WORTH 0.4f
#define ENDING_WORTH 0.35f
#define REPEATED_ERROR 0.7f
#define WITH_ERROR 0.95f /* is left for each further line of its traceback or explanation */
#define TEST_BESIDE_CODE 0.6f

/* Of lines that are worth the same, the first and the last say most. */
#define FURTHER_IN 0.97f

#define MAX_FINDS 400
#define REACH 12
#define FUNCTION_LINES 60

/* The lines of a text that are not folded. */
typedef struct {
	Text *text;
	GPtrArray *lines;
	GString *joined;
	GArray *definitions; /* found on first use */
} Page;

typedef struct {
	Page *page;
	guint index; /* of its lines */
	float worth;
	bool is_error;
} Find;

/* What a neighbour gets of a find's worth, and what is left of that with each further line. */
static const struct {
	float share, before, after;
	guint reach; /* as in passages_score() */
} kinds[] = {
	[TEXT_PLAIN] = { 0.85f, 0.85f, 0.85f, 1 },
	[TEXT_CODE] = { 0.95f, 0.93f, 0.95f, 4 },
	[TEXT_DIFF] = { 0.95f, 0.95f, 0.95f, 3 },
};

static Page page_of(Text *text)
{
	Page page = { text, g_ptr_array_new(), g_string_new(NULL) };

	for (guint i = 0; i < text->lines->len; i++) {
		Line *line = text_line(text, i);

		if (line->is_folded)
			continue;
		g_ptr_array_add(page.lines, line);
		g_string_append_c(span_append(page.joined, line->text), '\n');
	}
	return page;
}

static Line *line_of(const Page *page, guint index)
{
	return page->lines->pdata[index];
}

static void page_clear(void *data)
{
	Page *page = data;

	g_ptr_array_unref(page->lines);
	g_string_free(page->joined, TRUE);
	g_clear_pointer(&page->definitions, g_array_unref);
}

/* ---- Matches ---- */

static void make_query(const GArray *pages, const char *question, Query *query)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new();
	guint lines = 0;

	for (guint i = 0; i < pages->len; i++) {
		g_ptr_array_add(texts, g_array_index(pages, Page, i).joined->str);
		lines += g_array_index(pages, Page, i).lines->len;
	}
	rarity_make_query(query, question, texts, lines);
}

static void add_matches(Page *page, const Matcher *matcher, GArray *finds)
{
	const Text *text = page->text;
	g_autoptr(GArray) passages =
		passages_score(matcher, page->joined->str, kinds[text->kind].reach);
	float prior = text->kind == TEXT_CODE && proof_is_test(text->name) ? TEST_BESIDE_CODE : 1;

	for (guint i = 0; i < passages->len; i++) {
		const Passage *passage = &g_array_index(passages, Passage, i);
		const char *line = page->joined->str + passage->start + (text->kind == TEXT_DIFF);
		float score = prior * passage->score *
			      (text->kind == TEXT_PLAIN ? 1 : headings_weigh_line(line));

		/* Squared, so that the lines around a good match come before a poor one. */
		g_array_append_vals(finds, &(Find){ page, passage->line - 1, score * score }, 1);
	}
}

static void find_matches(GArray *pages, const char *question, GArray *finds)
{
	g_auto(Query) query = { 0 };
	g_autoptr(Matcher) matcher = NULL;
	float best = 0;

	make_query(pages, question, &query);
	matcher = matcher_new(&query);
	for (guint i = 0; i < pages->len; i++)
		add_matches(&g_array_index(pages, Page, i), matcher, finds);
	for (guint i = 0; i < finds->len; i++)
		best = MAX(best, g_array_index(finds, Find, i).worth);
	for (guint i = 0; best > 0 && i < finds->len; i++) {
		Find *find = &g_array_index(finds, Find, i);

		find->worth /= best;
		line_of(find->page, find->index)->worth = find->worth;
	}
}

/* ---- Errors ---- */

/* An error that also has the question's words is worth most. One that keeps coming ends nothing. */
static float weigh_error(const Line *line)
{
	gsize length = span_length(line->text);
	float worth = digest_states_cause(line->text.start, length)   ? CAUSE_WORTH
		      : outline_has_trouble(line->text.start, length) ? TROUBLE_WORTH
								      : 0;

	return worth * (1 + line->worth) * (line->alike ? REPEATED_ERROR : 1);
}

/* An output that has errors ends with their summary. */
static void find_errors(Page *page, GArray *finds)
{
	guint known = finds->len;

	for (guint i = 0; i < page->lines->len; i++) {
		float worth = weigh_error(page->lines->pdata[i]);

		if (worth > 0)
			g_array_append_vals(finds, &(Find){ page, i, worth, true }, 1);
	}
	if (finds->len > known)
		g_array_append_vals(finds, &(Find){ page, page->lines->len - 1, ENDING_WORTH }, 1);
}

/* ---- Passing worth on ---- */

static void raise_to(const Page *page, guint index, float worth)
{
	Line *line = page->lines->pdata[index];

	line->is_context |= line->worth == 0;
	line->worth = MAX(line->worth, worth);
}

static bool goes_with_error(const Find *find, guint index)
{
	return find->is_error && index < find->page->lines->len &&
	       g_ascii_isspace(*line_of(find->page, index)->text.start);
}

static void raise_neighbours(const Find *find)
{
	const Page *page = find->page;
	TextKind kind = page->text->kind;
	float before = find->worth * kinds[kind].share, after = before;

	for (guint step = 1; step <= REACH; step++) {
		if (step <= find->index)
			raise_to(page, find->index - step, before);
		if (find->index + step < page->lines->len)
			raise_to(page, find->index + step, after);
		before *=
			goes_with_error(find, find->index - step) ? WITH_ERROR : kinds[kind].before;
		after *= goes_with_error(find, find->index + step) ? WITH_ERROR : kinds[kind].after;
	}
}

/* The index of the page's first line with at least this number. */
static guint find_number(const Page *page, int number)
{
	guint low = 0, high = page->lines->len - 1;

	while (low < high) {
		guint middle = (low + high) / 2;

		if ((int)line_of(page, middle)->number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A short function is read whole. Of all else around the line, the head says where that is. */
static void raise_definitions(const Find *find)
{
	Page *page = find->page;
	int number = (int)line_of(page, find->index)->number;

	if (!page->definitions)
		page->definitions =
			definitions_find(page->text->language, span_of_string(page->text->content));
	for (guint i = 0; i < page->definitions->len; i++) {
		const Definition *around = &g_array_index(page->definitions, Definition, i);
		int head_end = around->first_line + (int)span_count_lines(around->head) - 1;
		bool is_short = around->is_function &&
				around->last_line - around->first_line <= FUNCTION_LINES;
		guint last = find_number(page, is_short ? around->last_line : head_end);

		if (number < around->first_line || number > around->last_line)
			continue;
		for (guint k = find_number(page, around->first_line); k <= last; k++) {
			bool is_head = (int)line_of(page, k)->number <= head_end;

			raise_to(page, k, find->worth * (is_head ? 0.98f : 0.88f));
		}
	}
}

static void raise_header(const Find *find, const char *start)
{
	for (guint i = find->index + 1; i-- > 0;) {
		Span line = line_of(find->page, i)->text;

		if (g_str_has_prefix(line.start, start)) {
			raise_to(find->page, i, find->worth);
			return;
		}
	}
}

static void pass_on(const Find *find)
{
	raise_neighbours(find);
	if (find->page->text->kind == TEXT_CODE)
		raise_definitions(find);
	if (find->page->text->kind == TEXT_DIFF) {
		raise_header(find, "+++ ");
		raise_header(find, "@@ -");
	}
}

static int best_first(const void *a, const void *b)
{
	float left = ((const Find *)a)->worth, right = ((const Find *)b)->worth;

	return (left < right) - (left > right);
}

/* Sorts them. Equals keep the order of their lines, since the sort is stable. */
static void order_finds(GArray *finds)
{
	Find *all = (Find *)finds->data;

	g_array_sort(finds, best_first);
	for (guint first = 0, end = 0; first < finds->len; first = end) {
		while (end < finds->len && all[end].worth == all[first].worth)
			end++;
		for (guint i = first; i < end; i++)
			all[i].worth *= powf(FURTHER_IN, (float)MIN(MIN(i - first, end - i), 30));
	}
	g_array_sort(finds, best_first);
}

bool material_rank(Material *material, const char *question)
{
	g_autoptr(GArray) pages = g_array_new(FALSE, FALSE, sizeof(Page));
	g_autoptr(GArray) finds = g_array_new(FALSE, FALSE, sizeof(Find));

	g_array_set_clear_func(pages, page_clear);
	for (guint i = 0; i < material->texts->len; i++) {
		Page page = page_of(material->texts->pdata[i]);

		g_array_append_val(pages, page);
	}
	find_matches(pages, question, finds);
	for (guint i = 0; i < pages->len; i++) {
		if (g_array_index(pages, Page, i).text->kind == TEXT_PLAIN)
			find_errors(&g_array_index(pages, Page, i), finds);
	}
	order_finds(finds);
	for (guint i = finds->len; i-- > 0;) {
		const Find *find = &g_array_index(finds, Find, i);

		line_of(find->page, find->index)->worth = find->worth;
	}
	for (guint i = 0; i < MIN(finds->len, MAX_FINDS); i++)
		pass_on(&g_array_index(finds, Find, i));
	return finds->len > 0;
}
