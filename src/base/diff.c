#include "base/diff.h"

#include "base/edits.h"

static bool is_binary(GBytes *bytes)
{
	LineCursor text = line_cursor(bytes);

	return memchr(text.at, '\0', text.end - text.at);
}

/* ---- Unified diffs ---- */

/* A name that could pass for further lines of the diff is quoted, as Git does. */
static void print_name(GString *out, const char *lead, const char *path, bool exists)
{
	const char *side = *lead == '-' ? "a/" : "b/";
	g_autofree char *name =
		exists ? g_strconcat(*path == '/' ? "" : side, path, NULL) : g_strdup("/dev/null");
	g_autofree char *escaped = strpbrk(name, "\n\r\t\"\\") ? g_strescape(name, NULL) : NULL;

	g_string_append_printf(out, escaped ? "%s \"%s\"\n" : "%s %s\n", lead,
			       escaped ? escaped : name);
}

void diff_append_names(GString *out, const char *path, bool existed, bool exists)
{
	print_name(out, "---", path, existed);
	print_name(out, "+++", path, exists);
}

static void print_lines(GString *out, char sign, LineCursor *text, int to)
{
	while (text->line < to && text->at < text->end) {
		const char *start = text->at, *end = line_seek(text, text->line + 1);

		g_string_append_len(g_string_append_c(out, sign), start, end - start);
		if (end[-1] != '\n')
			g_string_append(out, "\n\\ No newline at end of file\n");
	}
}

static void print_range(GString *out, char sign, int from, int to)
{
	g_string_append_printf(out, " %c%d,%d", sign, from + (to > from), to - from);
}

static void print_hunk(GString *out, LineCursor *old, LineCursor *new, const LineEdit *first,
		       const LineEdit *last, int context)
{
	int lead = MIN(context, first->old_from);
	LineCursor end;

	line_seek(old, first->old_from - lead);
	end = *old;
	line_seek(&end, last->old_to + context);
	g_string_append(out, "@@");
	print_range(out, '-', old->line, end.line);
	print_range(out, '+', first->new_from - lead, last->new_to + end.line - last->old_to);
	g_string_append(out, " @@\n");
	for (const LineEdit *edit = first; edit <= last; edit++) {
		print_lines(out, ' ', old, edit->old_from);
		print_lines(out, '-', old, edit->old_to);
		line_seek(new, edit->new_from);
		print_lines(out, '+', new, edit->new_to);
	}
	print_lines(out, ' ', old, end.line);
}

/* All of a text is searched, since a key may begin far from a hunk. Line numbers hold. */
static GBytes *mask_bytes(const Masker *masker, GBytes *bytes)
{
	LineCursor text = line_cursor(bytes);
	GString *copy;

	if (!masker || !mask_would_hide(masker, text.at, text.end - text.at))
		return bytes ? g_bytes_ref(bytes) : NULL;
	copy = g_string_new_len(text.at, text.end - text.at);
	mask_apply(masker, copy);
	return g_string_free_to_bytes(copy);
}

static void print_hunks(GString *out, const Masker *masker, GBytes *before, GBytes *after,
			const GArray *edits, int context)
{
	g_autoptr(GBytes) masked_before = mask_bytes(masker, before);
	g_autoptr(GBytes) masked_after = mask_bytes(masker, after);
	LineCursor old = line_cursor(masked_before), new = line_cursor(masked_after);
	const LineEdit *all = (const LineEdit *)edits->data;

	for (guint first = 0, last = 0; first < edits->len; first = ++last) {
		while (last + 1 < edits->len &&
		       all[last + 1].old_from - all[last].old_to <= 2 * context)
			last++;
		print_hunk(out, &old, &new, &all[first], &all[last], context);
	}
}

static gsize size_of(GBytes *bytes)
{
	return bytes ? g_bytes_get_size(bytes) : 0;
}

static bool are_same(GBytes *before, GBytes *after)
{
	return before && after ? g_bytes_equal(before, after) : before == after;
}

DiffCount diff_append_hunks(GString *out, const Masker *masker, GBytes *before, GBytes *after,
			    int context)
{
	DiffCount count = { .binary = is_binary(before) || is_binary(after) };
	g_autoptr(GArray) edits = NULL;

	if (are_same(before, after))
		return count;
	edits = count.binary ? NULL : edits_find(before, after);
	count.failed = !count.binary && !edits;
	for (guint i = 0; edits && i < edits->len; i++) {
		const LineEdit *edit = &g_array_index(edits, LineEdit, i);

		count.added += edit->new_to - edit->new_from;
		count.removed += edit->old_to - edit->old_from;
	}
	if (!out)
		return count;
	if (edits)
		print_hunks(out, masker, before, after, edits, context);
	else
		g_string_append_printf(out, "%s: %zu bytes, then %zu\n",
				       count.binary
					       ? "Binary files differ"
					       : "Files differ, but memory ran out comparing them",
				       size_of(before), size_of(after));
	return count;
}

DiffCount diff_bytes(const char *path, GBytes *before, GBytes *after, int context, GString *out)
{
	if (out && !are_same(before, after))
		diff_append_names(out, path, before, after);
	return diff_append_hunks(out, NULL, before, after, context);
}

/* ---- Merging ---- */

/* One of the two texts that were made from the base. */
typedef struct {
	LineCursor text;
	const GArray *edits;
	guint next;
	int shift; /* the lines that the edits before `next` have added, less those removed */
} Side;

/* The line of the base at which the side's next edit begins. */
static int next_line(const Side *side)
{
	return side->next < side->edits->len
		       ? g_array_index(side->edits, LineEdit, side->next).old_from
		       : G_MAXINT;
}

/* Takes the side's next edit if that is at or next to the base's lines up to `*to`. */
static bool take_edit(Side *side, int *to)
{
	const LineEdit *edit;

	if (next_line(side) > *to)
		return false;
	edit = &g_array_index(side->edits, LineEdit, side->next++);
	*to = MAX(*to, edit->old_to);
	side->shift = edit->new_to - edit->old_to;
	return true;
}

/* Appends the base up to the next edit, and then that edit together with all that touch it. */
static bool merge_next(LineCursor *base, Side sides[2], GString *out)
{
	int from = MIN(next_line(&sides[0]), next_line(&sides[1])), to = from;
	guint before[] = { sides[0].next, sides[1].next };
	const char *kept = base->at, *start[2];
	gsize length[2];
	bool edited[2];

	g_string_append_len(out, kept, line_seek(base, from) - kept);
	for (int i = 0; i < 2; i++)
		start[i] = line_seek(&sides[i].text, from + sides[i].shift);
	while (take_edit(&sides[0], &to) || take_edit(&sides[1], &to))
		continue;
	line_seek(base, to);
	for (int i = 0; i < 2; i++) {
		length[i] = line_seek(&sides[i].text, to + sides[i].shift) - start[i];
		edited[i] = sides[i].next > before[i];
	}
	g_string_append_len(out, start[edited[1]], length[edited[1]]);
	return !edited[0] || !edited[1] ||
	       (length[0] == length[1] && memcmp(start[0], start[1], length[0]) == 0);
}

static GBytes *merge_lines(GBytes *base, GBytes *ours, GBytes *theirs)
{
	g_autoptr(GArray) our_edits = edits_find(base, ours);
	g_autoptr(GArray) their_edits = edits_find(base, theirs);
	g_autoptr(GString) out = g_string_new(NULL);
	Side sides[] = { { line_cursor(ours), our_edits }, { line_cursor(theirs), their_edits } };
	LineCursor rest = line_cursor(base);

	if (!our_edits || !their_edits)
		return NULL;
	while (MIN(next_line(&sides[0]), next_line(&sides[1])) < G_MAXINT) {
		if (!merge_next(&rest, sides, out))
			return NULL;
	}
	g_string_append_len(out, rest.at, rest.end - rest.at);
	return g_string_free_to_bytes(g_steal_pointer(&out));
}

GBytes *diff_merge(GBytes *base, GBytes *ours, GBytes *theirs)
{
	if (g_bytes_equal(base, ours) || g_bytes_equal(ours, theirs))
		return g_bytes_ref(theirs);
	if (g_bytes_equal(base, theirs))
		return g_bytes_ref(ours);
	if (is_binary(base) || is_binary(ours) || is_binary(theirs))
		return NULL;
	return merge_lines(base, ours, theirs);
}
