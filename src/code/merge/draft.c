#include "code/merge/draft.h"

#include "base/error.h"
#include "files/splice.h"

typedef struct {
	gsize start, end;
	GString *new;
} Change;

static void change_clear(void *data)
{
	g_string_free(((Change *)data)->new, TRUE);
}

bool draft_open(FileDraft *draft, const char *path, GBytes *bytes, const Masker *masker,
		GError **error)
{
	if (!document_open(&draft->document, bytes))
		return error_set(error, ERR_INVALID, "'%s' is not text", path);
	document_mask(&draft->document, masker);
	draft->lines = span_append(g_string_new(NULL), draft->document.text);
	if (draft->lines->len > 0 && draft->lines->str[draft->lines->len - 1] != '\n')
		g_string_append_c(draft->lines, '\n');
	draft->path = path;
	draft->text = span_of_string(draft->lines);
	draft->language = language_of(path, draft->text);
	draft->changes = g_array_new(FALSE, FALSE, sizeof(Change));
	g_array_set_clear_func(draft->changes, change_clear);
	return true;
}

void draft_clear(FileDraft *draft)
{
	document_clear(&draft->document);
	if (draft->lines)
		g_string_free(draft->lines, TRUE);
	g_clear_pointer(&draft->changes, g_array_unref);
}

void draft_replace(FileDraft *draft, Span old, Span new)
{
	Change change = { old.start - draft->text.start, old.end - draft->text.start,
			  span_append(g_string_new(NULL), new) };

	g_array_append_val(draft->changes, change);
}

void draft_insert_first(FileDraft *draft, const char *at, Span new)
{
	Change change = { at - draft->text.start, at - draft->text.start,
			  span_append(g_string_new(NULL), new) };

	g_array_prepend_val(draft->changes, change);
}

int draft_follow_line(const FileDraft *draft, int number, bool is_last)
{
	gsize at = span_skip_lines(draft->text, number - !is_last).start - draft->text.start;

	for (guint i = 0; i < draft->changes->len; i++) {
		const Change *change = &g_array_index(draft->changes, Change, i);
		Span old = { draft->text.start + change->start, draft->text.start + change->end };

		if (is_last ? change->start < at : change->end <= at)
			number += (int)span_count_ends(span_of_string(change->new)) -
				  (int)span_count_ends(old);
	}
	return MAX(number, 1);
}

static int compare_changes(const void *left, const void *right)
{
	const Change *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->end > b->end) - (a->end < b->end);
}

/* Takes away the last line end that draft_open() supplied. */
static void restore_open_end(FileDraft *draft)
{
	GArray *changes = draft->changes;
	gsize length = span_length(draft->document.text);
	Change *last = changes->len ? &g_array_index(changes, Change, changes->len - 1) : NULL;

	if (!last || last->end <= length)
		return;
	for (; changes->len > 1 && last[-1].end == last->start; last--) {
		span_append(last[-1].new, span_of_string(last->new));
		last[-1].end = last->end;
		g_array_set_size(changes, changes->len - 1);
	}
	if (last->start > length || (last->new->len == 0 && last->start > 0))
		g_string_prepend_c(last->new, draft->text.start[--last->start]);
	if (g_str_has_suffix(last->new->str, "\n"))
		g_string_truncate(last->new, last->new->len - 1);
	last->end = length;
}

GBytes *draft_finish(FileDraft *draft, const Masker *masker, GError **error)
{
	g_autoptr(Splicer) splicer = splice_new(&draft->document, masker);
	const char *view = draft->document.text.start;
	gsize done = 0;

	g_array_sort(draft->changes, compare_changes);
	restore_open_end(draft);
	for (guint i = 0; i < draft->changes->len; i++) {
		const Change *change = &g_array_index(draft->changes, Change, i);

		if (change->start < done || change->end > span_length(draft->document.text)) {
			error_set(error, ERR_CONFLICT,
				  "the reply changes the same lines twice; write them once");
			return NULL;
		}
		splice_replace(splicer, (Span){ view + change->start, view + change->end },
			       span_of_string(change->new));
		done = change->end;
	}
	return splice_finish(splicer, error);
}
