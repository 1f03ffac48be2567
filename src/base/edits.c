#include "base/edits.h"

#include <git2.h>

/* Common lines around a difference, among which libgit2 may choose its most readable place. */
#define MARGIN_LINES 64
#define FIRST_WINDOW_LINES 4096
/* A difference that is longer still is taken in pieces, which may name more lines than need be. */
#define MAX_WINDOW_LINES (64 * FIRST_WINDOW_LINES)

LineCursor line_cursor(GBytes *bytes)
{
	gsize length = bytes ? g_bytes_get_size(bytes) : 0;
	const char *data = length ? g_bytes_get_data(bytes, NULL) : "";

	return (LineCursor){ data, data + length };
}

const char *line_seek(LineCursor *cursor, int line)
{
	for (; cursor->line < line && cursor->at < cursor->end; cursor->line++) {
		const char *stop = memchr(cursor->at, '\n', cursor->end - cursor->at);

		cursor->at = stop ? stop + 1 : cursor->end;
	}
	return cursor->at;
}

/* ---- What both texts share at their ends ---- */

static gsize shorter(const LineCursor *old, const LineCursor *new)
{
	return MIN(old->end - old->at, new->end - new->at);
}

static gsize measure_head(const LineCursor *old, const LineCursor *new)
{
	gsize most = shorter(old, new), same = 0;

	while (most - same >= 256 && memcmp(old->at + same, new->at + same, 256) == 0)
		same += 256;
	while (same < most && old->at[same] == new->at[same])
		same++;
	return same;
}

static void skip_head(LineCursor *old, LineCursor *new)
{
	const char *start = old->at, *stop = start + measure_head(old, new);
	LineCursor head = { start, start };

	for (int i = 0; stop && i <= MARGIN_LINES; i++)
		stop = memrchr(start, '\n', stop - start);
	if (!stop)
		return;
	head.end = stop + 1;
	line_seek(&head, G_MAXINT);
	*old = (LineCursor){ head.at, old->end, old->line + head.line };
	*new = (LineCursor){ new->at + (head.at - start), new->end, new->line + head.line };
}

static void cut_tail(LineCursor *old, LineCursor *new)
{
	gsize most = shorter(old, new) - measure_head(old, new), same = 0;
	LineCursor tail;

	while (same < most && *(old->end - same - 1) == *(new->end - same - 1))
		same++;
	tail = (LineCursor){ old->end - same, old->end };
	line_seek(&tail, MARGIN_LINES + 1);
	new->end -= old->end - tail.at;
	old->end = tail.at;
}

/* ---- Comparing window by window ---- */

static void *start_libgit2(void *unused)
{
	git_libgit2_init();
	return NULL;
}

void edits_need_libgit2(void)
{
	static GOnce once = G_ONCE_INIT;

	g_once(&once, start_libgit2, NULL);
}

static int note_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *found)
{
	int old = hunk->old_start - (hunk->old_lines > 0);
	int new = hunk->new_start - (hunk->new_lines > 0);
	LineEdit edit = { old, old + hunk->old_lines, new, new + hunk->new_lines };

	g_array_append_val((GArray *)found, edit);
	return 0;
}

/* The next lines of both texts, and their edits. Lines count from the window's start. */
typedef struct {
	int old_lines, new_lines;
	bool last; /* it reaches the end of both */
	GArray *found;
} Window;

static bool compare(LineCursor old, LineCursor new, int lines, Window *window)
{
	git_diff_options options = GIT_DIFF_OPTIONS_INIT;
	const char *old_start = old.at, *new_start = new.at;

	old.line = new.line = 0;
	line_seek(&old, lines);
	line_seek(&new, lines);
	*window = (Window){ old.line, new.line, old.at == old.end &&new.at == new.end,
			    g_array_set_size(window->found, 0) };
	edits_need_libgit2();
	options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
	options.context_lines = 0;
	return git_diff_buffers(old_start, old.at - old_start, NULL, new_start, new.at - new_start,
				NULL, &options, NULL, NULL, note_hunk, NULL, window->found) == 0;
}

/*
 * How many of a window's edits hold whatever follows it: those in its first half, provided that
 * its two sides are mostly the same lines, and so have not lost each other.
 */
static guint count_settled(const Window *window, int lines)
{
	int common = window->old_lines;
	guint settled = 0;

	if (window->last)
		return window->found->len;
	for (guint i = 0; i < window->found->len; i++) {
		const LineEdit *edit = &g_array_index(window->found, LineEdit, i);

		common -= edit->old_to - edit->old_from;
		settled += MAX(edit->old_to, edit->new_to) <= lines / 2;
	}
	if (lines == MAX_WINDOW_LINES)
		return settled ? settled : window->found->len;
	return common >= lines / 2 ? settled : 0;
}

static void add_edit(GArray *edits, LineEdit edit)
{
	LineEdit *last = edits->len ? &g_array_index(edits, LineEdit, edits->len - 1) : NULL;

	if (last && last->old_to == edit.old_from)
		*last = (LineEdit){ last->old_from, edit.old_to, last->new_from, edit.new_to };
	else
		g_array_append_val(edits, edit);
}

/* Adds at least one edit, and moves both cursors past those that it adds. */
static bool add_next_edits(LineCursor *old, LineCursor *new, GArray *edits)
{
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(LineEdit));
	Window window = { .found = found };
	int old_first = old->line, new_first = new->line;
	guint settled = 0;

	for (int lines = FIRST_WINDOW_LINES; !settled; lines *= 4) {
		if (!compare(*old, *new, lines, &window) || found->len == 0)
			return false;
		settled = count_settled(&window, lines);
	}
	for (guint i = 0; i < settled; i++) {
		LineEdit edit = g_array_index(found, LineEdit, i);

		add_edit(edits, (LineEdit){ old_first + edit.old_from, old_first + edit.old_to,
					    new_first + edit.new_from, new_first + edit.new_to });
		line_seek(old, old_first + edit.old_to);
		line_seek(new, new_first + edit.new_to);
	}
	return true;
}

/* When one text has ended, the rest of the other is one edit. */
static void add_rest(LineCursor *old, LineCursor *new, GArray *edits)
{
	int old_from = old->line, new_from = new->line;

	line_seek(old, G_MAXINT);
	line_seek(new, G_MAXINT);
	add_edit(edits, (LineEdit){ old_from, old->line, new_from, new->line });
}

static bool are_equal(const LineCursor *old, const LineCursor *new)
{
	return old->end - old->at ==
	       new->end - new->at &&memcmp(old->at, new->at, old->end - old->at) == 0;
}

GArray *edits_find(GBytes *before, GBytes *after)
{
	g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(LineEdit));
	LineCursor old = line_cursor(before), new = line_cursor(after);

	cut_tail(&old, &new);
	while (!are_equal(&old, &new)) {
		skip_head(&old, &new);
		if (shorter(&old, &new) == 0)
			add_rest(&old, &new, edits);
		else if (!add_next_edits(&old, &new, edits))
			return NULL;
	}
	return g_steal_pointer(&edits);
}
