#include "runners/reading/excerpt.h"

#include <stdlib.h>

/* clang-format off */
static const Record shown_line_record = RECORD(ShownLine,
	FIELD(ShownLine, source, STRING),
	FIELD(ShownLine, number, INT),
	FIELD(ShownLine, alike, INT),
	FIELD(ShownLine, follows_gap, BOOL),
	FIELD(ShownLine, text, STRING, .required = true));

const Record excerpt_record = RECORD(Excerpt,
	FIELD(Excerpt, rows, LIST, .record = &shown_line_record),
	FIELD(Excerpt, lines, INT),
	FIELD(Excerpt, bytes, INT));
/* clang-format on */

typedef struct {
	const Text *text;
	const Line *line;
	guint place; /* among the lines that are not folded */
} Pick;

static gsize size_of(const Pick *pick)
{
	return span_length(pick->line->text) + 1;
}

static int by_worth(const void *a, const void *b)
{
	float left = ((const Pick *)a)->line->worth, right = ((const Pick *)b)->line->worth;

	return (left < right) - (left > right);
}

static int by_place(const void *a, const void *b)
{
	return (int)((const Pick *)a)->place - (int)((const Pick *)b)->place;
}

static GArray *list_picks(const Material *material, bool only_worthy)
{
	GArray *picks = g_array_new(FALSE, FALSE, sizeof(Pick));
	guint place = 0;

	for (guint i = 0; i < material->texts->len; i++) {
		const Text *text = material->texts->pdata[i];

		for (guint k = 0; k < text->lines->len; k++) {
			const Line *line = text_line(text, k);

			place += !line->is_folded;
			if (!line->is_folded && (line->worth > 0 || !only_worthy))
				g_array_append_vals(picks, &(Pick){ text, line, place }, 1);
		}
	}
	g_array_sort(picks, by_worth);
	return picks;
}

/* How many fit; at least one. */
static guint count_fitting(const Pick *picks, guint count, gsize room)
{
	guint fitting = 0;

	for (gsize used = 0; fitting < count; fitting++) {
		used += size_of(&picks[fitting]);
		if (used > room && fitting > 0)
			break;
	}
	return fitting;
}

static Excerpt *make_excerpt(Pick *picks, guint count)
{
	Excerpt *excerpt = g_new0(Excerpt, 1);

	qsort(picks, count, sizeof *picks, by_place);
	excerpt->rows = g_ptr_array_new();
	for (const Pick *pick = picks; pick < picks + count; pick++) {
		const Line *line = pick->line;
		bool goes_on = pick > picks && pick[-1].text == pick->text;
		ShownLine row = { goes_on ? NULL : g_strdup(pick->text->name), (int)line->number,
				  line->is_context ? 0 : (int)line->alike,
				  goes_on && pick[-1].place + 1 != pick->place,
				  g_strndup(line->text.start, span_length(line->text)) };

		g_ptr_array_add(excerpt->rows, g_memdup2(&row, sizeof row));
		excerpt->lines +=
			line == text_line(pick->text, 0) || line[-1].number != line->number;
		excerpt->bytes += (int)size_of(pick);
	}
	return excerpt;
}

void excerpts_cut(const Material *material, Slicing slicing, GPtrArray *into)
{
	g_autoptr(GArray) all = list_picks(material, slicing.by_worth);
	Pick *picks = (Pick *)all->data;
	guint left = count_fitting(picks, all->len, slicing.total);

	if (!slicing.by_worth && left > 0)
		qsort(picks, left, sizeof *picks, by_place);
	while (left > 0) {
		guint count = count_fitting(picks, left, slicing.each);

		g_ptr_array_add(into, make_excerpt(picks, count));
		picks += count;
		left -= count;
	}
}

void excerpt_print(const Excerpt *excerpt, GString *out)
{
	for (guint i = 0; i < excerpt->rows->len; i++) {
		const ShownLine *row = excerpt->rows->pdata[i];

		if (row->source)
			g_string_append_printf(out, "%s=== %s\n", i ? "\n" : "", row->source);
		g_string_append_printf(out, "%s%s", row->follows_gap ? "...\n" : "", row->text);
		if (row->alike)
			g_string_append_printf(out, ALIKE_MARK "%d times]", row->alike);
		g_string_append_c(out, '\n');
	}
}
