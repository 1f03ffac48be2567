#include "code/source/rows.h"

#include "code/source/literals.h"
#include "code/source/scanner.h"

/* Bounds the table that aligns the lines between the first change and the last. */
#define MAX_CELLS 16000000

bool rows_has_any_word(Span text)
{
	for (; text.start < text.end; text.start++) {
		if (literal_is_word(*text.start))
			return true;
	}
	return false;
}

bool rows_has_word(Span text, Span word)
{
	for (const char *at = text.start;
	     span_length(word) > 0 && (at = span_find((Span){ at, text.end }, word)); at++) {
		const char *end = at + span_length(word);

		if ((at == text.start || !literal_is_word(at[-1])) &&
		    (end == text.end || !literal_is_word(*end)))
			return true;
	}
	return false;
}

GArray *rows_read(Span text)
{
	GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(Row), 1);

	while (text.start < text.end) {
		Row row = { span_take_line(&text), .partner = -1 };

		row.bare = span_trim(row.line);
		for (const char *at = row.bare.start; at < row.bare.end; at++)
			row.hash = row.hash * 33 + (guchar)*at;
		if (span_length(row.bare) > 0)
			g_array_append_val(rows, row);
	}
	return rows;
}

/* A line without a word, such as "}", is known by its depth alone. */
static bool is_same(const Row *a, const Row *b)
{
	return a->hash == b->hash && span_equal(a->bare, b->bare) &&
	       (rows_has_any_word(a->bare) || line_depth(a->line) == line_depth(b->line));
}

int rows_count_same(Rows rows, const Row *row)
{
	int count = 0;

	for (int i = 0; i < rows.count; i++)
		count += is_same(&rows.at[i], row);
	return count;
}

static void join(Rows old, int i, Rows new, int j)
{
	old.at[i].partner = j;
	new.at[j].partner = i;
}

void rows_align(Rows old, Rows new)
{
	int head = 0, height = old.count, width = new.count;
	g_autofree guint16 *table = NULL;

	for (; head < height && head < width && is_same(&old.at[head], &new.at[head]); head++)
		join(old, head, new, head);
	while (head < height && head < width && is_same(&old.at[height - 1], &new.at[width - 1]))
		join(old, --height, new, --width);
	height -= head;
	width -= head;
	if ((gint64)(height + 1) * (width + 1) > MAX_CELLS)
		return;
	table = g_new0(guint16, (gsize)(height + 1) * (width + 1));
	for (int i = height - 1; i >= 0; i--) {
		guint16 *row = table + (gsize)i * (width + 1), *below = row + width + 1;

		for (int j = width - 1; j >= 0; j--)
			row[j] = is_same(&old.at[head + i], &new.at[head + j])
					 ? below[j + 1] + 1
					 : MAX(below[j], row[j + 1]);
	}
	for (int i = 0, j = 0; i < height && j < width;) {
		const guint16 *row = table + (gsize)i * (width + 1);

		if (is_same(&old.at[head + i], &new.at[head + j]))
			join(old, head + i++, new, head + j++);
		else if (row[width + 1 + j] >= row[j + 1])
			i++;
		else
			j++;
	}
}

int rows_count_shared(Span old, Span new)
{
	g_autoptr(GArray) old_rows = rows_read(old);
	g_autoptr(GArray) new_rows = rows_read(new);
	Rows news = rows_of(new_rows);
	int count = 0;

	rows_align(rows_of(old_rows), news);
	for (int i = 0; i < news.count; i++)
		count += news.at[i].partner >= 0 && rows_has_any_word(news.at[i].bare);
	return count;
}

int rows_count_lines(Span text)
{
	int count = 0;

	while (text.start < text.end)
		count += rows_has_any_word(span_take_line(&text));
	return count;
}

/* The next line that is not blank, less its trailing blanks; empty at the end. */
static Span take_filled_line(Span *text)
{
	while (text->start < text->end) {
		Span line = span_take_line(text);

		if (!line_is_blank(line))
			return (Span){ line.start, span_trim(line).end };
	}
	return *text;
}

bool rows_are_alike(Span a, Span b, bool at_any_depth)
{
	while (a.start < a.end || b.start < b.end) {
		Span one = take_filled_line(&a), other = take_filled_line(&b);

		if (!(at_any_depth ? span_equal(span_trim(one), span_trim(other))
				   : span_equal(one, other)))
			return false;
	}
	return true;
}
