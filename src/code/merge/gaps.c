#include "code/merge/gaps.h"

#include "base/error.h"
#include "code/merge/blocks.h"
#include "code/source/literals.h"
#include "code/source/rows.h"
#include "code/source/scanner.h"

#define ELLIPSIS "\u2026"

/* The rows between two that both texts have. */
typedef struct {
	Rows old, new;
	bool is_first, is_last;
} Hunk;

static Span trim_set(Span text, const char *set)
{
	while (text.start < text.end && literal_is_among(*text.start, set))
		text.start++;
	while (text.start < text.end && literal_is_among(text.end[-1], set))
		text.end--;
	return text;
}

static bool ends_with(Span text, const char *end)
{
	return span_length(text) >= strlen(end) &&
	       literal_begins((Span){ text.end - strlen(end), text.end }, end);
}

static bool is_comment(const FileDraft *draft, Span bare)
{
	if (draft->language)
		return literal_begins(bare, draft->language->comment) ||
		       (*draft->language->comment == '/' && ends_with(bare, "*/") &&
			literal_begins(bare, "/*")) ||
		       (draft->language->syntax == SYNTAX_PYTHON &&
			literal_begins(bare, "pass ")) ||
		       (literal_begins(bare, "{/*") && ends_with(bare, "*/}"));
	if (literal_begins(bare, "<!--") || (*bare.start == '(' && bare.end[-1] == ')'))
		return true;
	if (blocks_nest_in(span_of(draft->path)))
		return *bare.start == '[' && bare.end[-1] == ']';
	return literal_is_among(*bare.start, "#;%") || literal_begins(bare, "//") ||
	       literal_begins(bare, "/*") || literal_begins(bare, "-- ");
}

static RowKind classify(const FileDraft *draft, Span bare, bool in_block)
{
	Span core = trim_set(bare, " \t#/*<!->;,%()[]{}\"");
	bool begins = literal_begins(core, "...") || literal_begins(core, ELLIPSIS);
	bool ends = ends_with(core, "...") || ends_with(core, ELLIPSIS);
	bool stands_apart = begins && (span_length(core) == 3 || core.start[3] == ' ');

	if (in_block || is_comment(draft, bare))
		return begins || ends ? ROW_ELLIPSIS : ROW_COMMENT;
	return stands_apart && !literal_is_among(*bare.start, "{}") ? ROW_ELLIPSIS : ROW_CODE;
}

static GArray *read_rows(const FileDraft *draft, Span text)
{
	GArray *rows = rows_read(text);
	bool has_blocks = draft->language && *draft->language->comment == '/', in_block = false;

	for (guint i = 0; i < rows->len; i++) {
		Row *row = &g_array_index(rows, Row, i);
		bool closes = span_find(row->bare, span_of("*/"));

		in_block = in_block || (has_blocks && literal_begins(row->bare, "/*") && !closes);
		row->kind = classify(draft, row->bare, in_block);
		in_block = in_block && !closes;
	}
	return rows;
}

static int count_kind(Rows rows, RowKind kind)
{
	int count = 0;

	for (int i = 0; i < rows.count; i++)
		count += rows.at[i].kind == kind;
	return count;
}

/* The lines of code that are more than brackets. */
static int count_worded(Rows rows)
{
	int count = 0;

	for (int i = 0; i < rows.count; i++)
		count += rows.at[i].kind == ROW_CODE && rows_has_any_word(rows.at[i].bare);
	return count;
}

static Span first_word(Span bare)
{
	Span word = { bare.start, bare.start };

	while (word.end < bare.end && literal_is_word(*word.end))
		word.end++;
	return word;
}

/* Whether one line may be the other, changed. */
static bool is_akin(const Row *a, const Row *b)
{
	gsize most = MIN(span_length(a->bare), span_length(b->bare)), head = 0, tail = 0;

	while (head < most && a->bare.start[head] == b->bare.start[head])
		head++;
	while (head + tail < most && *(a->bare.end - tail - 1) == *(b->bare.end - tail - 1))
		tail++;
	return rows_has_any_word(a->bare) && 2 * (head + tail) > most;
}

/* Whether the hunk's new code only comes on top of the old. */
static bool only_adds(const Hunk *hunk)
{
	for (const Row *new = hunk->new.at; new < hunk->new.at + hunk->new.count; new ++) {
		for (int i = 0; i < hunk->old.count && (new->kind == ROW_CODE); i++) {
			const Row *old = &hunk->old.at[i];

			if (old->kind == ROW_CODE &&
			    (is_akin(old, new) ||
			     (rows_has_any_word(first_word(old->bare)) &&
			      !language_lists("if", first_word(old->bare)) &&
			      span_equal(first_word(old->bare), first_word(new->bare)) &&
			      line_depth(old->line) == line_depth(new->line))))
				return false;
		}
	}
	return true;
}

/* As in "f(a, ...)" or "{ ... }". */
static bool has_inner_ellipsis(Rows rows)
{
	for (int i = 0; i < rows.count; i++) {
		Span bare = rows.at[i].bare;
		const char *at = span_find(bare, span_of("..."));
		Span before = span_trim((Span){ bare.start, at ? at : bare.start });
		Span after = span_trim((Span){ at ? at + 3 : bare.end, bare.end });

		if (rows.at[i].kind == ROW_CODE && span_length(before) > 0 &&
		    literal_is_among(before.end[-1], "([{,:=*") &&
		    (after.start == after.end || literal_is_among(*after.start, ")]},;*#")))
			return true;
	}
	return false;
}

typedef enum {
	GAP_NONE,
	GAP_CLEAR,
	GAP_UNCLEAR,
} Gap;

static bool is_commented_out(const Hunk *hunk)
{
	for (int i = 0; i < hunk->new.count && hunk->old.count <= hunk->new.count; i++) {
		if (rows_has_any_word(hunk->old.at[0].bare) &&
		    span_find(hunk->new.at[i].bare, hunk->old.at[0].bare))
			return true;
	}
	return false;
}

/* Whether each new line of code is an old one, changed: then the other old ones just vanished. */
static bool only_changes(const Hunk *hunk)
{
	for (const Row *new = hunk->new.at; new < hunk->new.at + hunk->new.count; new ++) {
		bool is_change = new->kind != ROW_CODE;

		for (int i = 0; i < hunk->old.count && !is_change; i++)
			is_change = is_akin(&hunk->old.at[i], new);
		if (!is_change)
			return false;
	}
	return true;
}

/* Whether an ellipsis is the last of the new rows, or the first and a bare or leading one. */
static bool is_at_edge(const Hunk *hunk)
{
	return hunk->new.at[hunk->new.count - 1].kind == ROW_ELLIPSIS ||
	       literal_begins(trim_set(hunk->new.at[0].bare, " #/*"), "...");
}

static Gap judge(const Hunk *hunk)
{
	int missing = count_kind(hunk->old, ROW_CODE), code = count_kind(hunk->new, ROW_CODE);
	int ellipses = count_kind(hunk->new, ROW_ELLIPSIS);

	if (missing > code && has_inner_ellipsis(hunk->new) && !has_inner_ellipsis(hunk->old))
		return GAP_UNCLEAR;
	if (missing == 0 || code == hunk->new.count || (code == 0 && is_commented_out(hunk)))
		return GAP_NONE;
	/* A comment in the place of one line may as well tell why that was removed. */
	if (code == 0)
		return missing > 1 || ellipses > 0 ? GAP_CLEAR : GAP_UNCLEAR;
	/* Much code with a musing comment, in the place of little, is a rewrite. */
	if (ellipses == 1 && only_adds(hunk) && (missing > code || is_at_edge(hunk)))
		return GAP_CLEAR;
	missing = count_worded(hunk->old);
	code = count_worded(hunk->new);
	if (missing <= code)
		return GAP_NONE;
	/* A comment on code stands above it, and the code is seldom much shorter than the old. */
	if (ellipses > 0 || hunk->new.at[hunk->new.count - 1].kind == ROW_COMMENT ||
	    missing > 2 * code + 1 || (missing > code + 1 && only_changes(hunk)))
		return GAP_UNCLEAR;
	return GAP_NONE;
}

static GArray *find_hunks(Rows old, Rows new)
{
	GArray *hunks = g_array_new(FALSE, FALSE, sizeof(Hunk));

	for (int i = 0, j = 0; i <= old.count && j <= new.count; i++, j++) {
		Hunk hunk = { { old.at + i }, { new.at + j }, .is_first = i == 0 };

		for (; i < old.count && old.at[i].partner < 0; i++)
			hunk.old.count++;
		for (; j < new.count && (new.at[j].partner < 0); j++)
			hunk.new.count++;
		hunk.is_last = i == old.count;
		if (hunk.old.count + hunk.new.count > 0)
			g_array_append_val(hunks, hunk);
	}
	return hunks;
}

/* A line beside the gap that is in the gap too could have been meant as that one. */
static bool has_clear_edges(const Hunk *hunk, Rows old)
{
	const Row *before = hunk->old.at - !hunk->is_first, *after = hunk->old.at + hunk->old.count;

	return (hunk->is_first || before == old.at || before[-1].partner >= 0 ||
		rows_count_same(old, before) == 1) &&
	       (hunk->is_last || after == old.at + old.count - 1 || after[1].partner >= 0 ||
		rows_count_same(old, after) == 1);
}

/* A brace may have been paired with the wrong one, and so part a comment from its gap. */
static bool hides_gap(const Hunk *first, const Hunk *second)
{
	Rows between = { first->old.at + first->old.count };
	Hunk both = *first;

	between.count = (int)(second->old.at - between.at);
	both.old.count += between.count + second->old.count;
	both.new.count += between.count + second->new.count;
	return count_worded(between) == 0 && judge(first) == GAP_NONE &&
	       judge(second) == GAP_NONE &&
	       count_kind(first->new, ROW_COMMENT) + count_kind(second->new, ROW_COMMENT) > 0 &&
	       count_worded(both.old) > count_worded(both.new) + 1;
}

static bool check_hunks(const GArray *hunks, Rows old, GError **error)
{
	bool elides = false, shrinks = false, is_unclear = false;

	for (guint i = 0; i < hunks->len; i++) {
		const Hunk *hunk = &g_array_index(hunks, Hunk, i);
		Gap gap = judge(hunk);
		int code = count_worded(hunk->new);

		is_unclear = is_unclear || gap == GAP_UNCLEAR ||
			     (gap == GAP_CLEAR && !has_clear_edges(hunk, old)) ||
			     (i > 0 && hides_gap(hunk - 1, hunk));
		elides = elides || gap == GAP_CLEAR || count_kind(hunk->new, ROW_ELLIPSIS) > 0;
		shrinks =
			shrinks || (gap == GAP_NONE && count_worded(hunk->old) > code + (code > 0));
	}
	/* Who leaves lines out in one place may have done so in another, unmarked. */
	if (is_unclear || (elides && shrinks))
		return error_set(error, ERR_INVALID,
				 "lines are left out; write every line that stays, and add no "
				 "comment or '...'");
	return true;
}

typedef struct {
	const FileDraft *draft;
	GString *out;
	const char *done; /* in the new text */
} Writer;

static void put(Writer *writer, Span instead_of, Span text)
{
	span_append(span_append(writer->out, (Span){ writer->done, instead_of.start }), text);
	writer->done = instead_of.end;
}

static Span lines_of(Rows rows)
{
	return (Span){ rows.at[0].line.start, rows.at[rows.count - 1].line.end };
}

/* The old lines with the blank ones around them, for the new with theirs. */
static void put_back(Writer *writer, const Hunk *hunk, Span old, Span new)
{
	if (!hunk->is_first) {
		old.start = hunk->old.at[-1].line.end;
		new.start = hunk->new.at[-1].line.end;
	}
	if (!hunk->is_last) {
		old.end = hunk->old.at[hunk->old.count].line.start;
		new.end = hunk->new.at[hunk->new.count].line.start;
	}
	put(writer, new, old);
}

/* One where nothing is missing is dropped, unless it may be Python's own or a part of prose. */
static bool stands_for_nothing(const FileDraft *draft, const Row *row)
{
	if (!draft->language || !literal_begins(trim_set(row->bare, " #/"), "..."))
		return false;
	return draft->language->syntax != SYNTAX_PYTHON || *row->bare.start == '#';
}

static void write_hunk(Writer *writer, const Hunk *hunk, Span old, Span new)
{
	bool is_gap = judge(hunk) == GAP_CLEAR;

	if (is_gap && count_kind(hunk->new, ROW_CODE) == 0) {
		put_back(writer, hunk, old, new);
		return;
	}
	for (const Row *row = hunk->new.at; row < hunk->new.at + hunk->new.count; row++) {
		if (row->kind == ROW_ELLIPSIS && is_gap)
			put(writer, row->line, lines_of(hunk->old));
		else if (row->kind == ROW_ELLIPSIS && stands_for_nothing(writer->draft, row))
			put(writer, row->line, span_of(""));
	}
}

/* At the end of the row, and on the blank lines before it. */
static void keep_blanks(Writer *writer, const Row *old, const Row *new, bool follows_partner)
{
	if (follows_partner) {
		Span own = { new[-1].line.end, new->line.start };
		Span real = { old[-1].line.end, old->line.start };

		if (span_count_ends(own) == span_count_ends(real))
			put(writer, own, real);
	}
	if (new->bare.end + 1 == new->line.end && old->line.end[-1] == '\n')
		put(writer, (Span){ new->bare.end, new->line.end },
		    (Span){ old->bare.end, old->line.end });
}

bool gaps_fill(const FileDraft *draft, Span old, Span new, GString *out, GError **error)
{
	g_autoptr(GArray) old_rows = read_rows(draft, old);
	g_autoptr(GArray) new_rows = read_rows(draft, new);
	Rows olds = rows_of(old_rows), news = rows_of(new_rows);
	g_autoptr(GArray) hunks = NULL;
	Writer writer = { draft, out, new.start };
	const Row *row = news.at;

	rows_align(olds, news);
	hunks = find_hunks(olds, news);
	if (!check_hunks(hunks, olds, error))
		return false;
	for (guint i = 0; hunks->len > 0 && i <= hunks->len; i++) {
		const Hunk *hunk = i < hunks->len ? &g_array_index(hunks, Hunk, i) : NULL;

		for (; row < (hunk ? hunk->new.at : news.at + news.count); row++) {
			if (row->partner >= 0)
				keep_blanks(&writer, &olds.at[row->partner], row,
					    row > news.at && row->partner > 0 &&
						    row[-1].partner == row->partner - 1);
		}
		if (hunk)
			write_hunk(&writer, hunk, old, new);
	}
	span_append(out, (Span){ writer.done, new.end });
	return true;
}
