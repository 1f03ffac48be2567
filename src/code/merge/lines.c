/* Changes that go by lines and not by names, for any text. */
#include "base/error.h"
#include "code/merge/gaps.h"
#include "code/merge/merge.h"
#include "code/source/literals.h"
#include "code/source/rows.h"
#include "files/indent.h"

/* So few lines may go without a sign that the reply is only a part. */
#define FEW_LINES 3
#define CONDENSED_LINES 12

Span lines_trim(Span text)
{
	Span bare = span_trim(text);

	if (bare.start == bare.end)
		return (Span){ text.start, text.start };
	return (Span){ span_line_at(text, bare.start).start, span_line_at(text, bare.end - 1).end };
}

static Span first_line(Span text)
{
	return span_take_line(&text);
}

/* The lines at the start of `text` that are `wanted` but for blanks; or NULLs. */
static Span match_lines(Span text, Span wanted, bool exactly)
{
	const char *start = text.start;

	while (wanted.start < wanted.end) {
		Span line = span_take_line(&wanted), real = span_take_line(&text);

		if (real.start == real.end ||
		    !(exactly ? span_equal(line, real)
			      : span_equal(span_trim(line), span_trim(real))))
			return (Span){ 0 };
	}
	return (Span){ start, text.start };
}

typedef enum {
	SAME_LINES,
	SAME_BUT_BLANKS,
	WITHIN_LINES,
} Likeness;

/* Counts the places in `text`, and sets `found` to the first. */
static int count_places(Span text, Span wanted, Likeness likeness, Span *found)
{
	int count = 0;

	if (likeness == WITHIN_LINES) {
		wanted = span_trim(wanted);
		for (const char *at; (at = span_find(text, wanted)); text.start = at + 1) {
			const char *end = at + span_length(wanted);

			if ((at > text.start && literal_is_word(at[-1]) && literal_is_word(*at)) ||
			    (end < text.end && literal_is_word(end[-1]) && literal_is_word(*end)))
				continue;
			if (count++ == 0)
				*found = (Span){ at, end };
		}
		return count;
	}
	for (; text.start < text.end; span_take_line(&text)) {
		Span place = match_lines(text, wanted, likeness == SAME_LINES);

		if (place.start && count++ == 0)
			*found = place;
	}
	return count;
}

/* `new` at the depth of `old`. */
static void append_indented(const FileDraft *draft, Span old, Span new, GString *out)
{
	g_auto(Scan) file = { 0 };
	g_auto(Scan) reply = { 0 };
	Layout layout = { line_indent(lines_trim(old)), .old = old };
	Span base = line_indent(lines_trim(new));

	if (!draft->language) {
		while (new.start < new.end) {
			Span line = span_take_line(&new);

			if (span_length(base) == 0 && !line_is_blank(line))
				span_append(out, layout.indent);
			span_append(out, line);
		}
		return;
	}
	source_scan(&file, draft->language, draft->text);
	source_scan(&reply, draft->language, new);
	layout.unit = layout_find_unit(&file);
	layout.own_unit = layout_find_unit(&reply);
	if (span_length(layout.unit) == 0)
		layout.unit = layout.own_unit;
	layout_append(&layout, &reply, new, base, out);
}

static bool fill(FileDraft *draft, Span old, Span new, GError **error)
{
	g_autoptr(GString) filled = g_string_new(NULL);

	if (!gaps_fill(draft, old, new, filled, error))
		return false;
	draft_replace(draft, old, span_of_string(filled));
	return true;
}

static bool replace_found(FileDraft *draft, Span search, Span found, Likeness likeness, Span new,
			  GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (likeness == WITHIN_LINES) {
		draft_replace(draft, found, span_trim(new));
		return true;
	}
	if (likeness == SAME_LINES) {
		span_append(text, new);
	} else if (!indent_translate(search, found, new, text)) {
		if (!draft->language)
			return error_set(
				error, ERR_INVALID,
				"the SEARCH lines are indented unlike '%s'; copy them exactly",
				draft->path);
		append_indented(draft, found, new, g_string_truncate(text, 0));
	}
	return fill(draft, found, span_of_string(text), error);
}

bool lines_search(FileDraft *draft, Span search, Span new, GError **error)
{
	Span found;

	for (Likeness likeness = SAME_LINES; likeness <= WITHIN_LINES; likeness++) {
		int count = count_places(draft->text, search, likeness, &found);

		if (count > 1 &&
		    (!draft->aim.start || count_places(draft->aim, search, likeness, &found) != 1))
			return error_set(error, ERR_CONFLICT,
					 "the SEARCH lines occur %d times in '%s'; add the lines "
					 "around them",
					 count, draft->path);
		if (count > 0)
			return replace_found(draft, search, found, likeness, new, error);
		if (!span_equal(search, lines_trim(search)))
			return lines_search(draft, lines_trim(search), lines_trim(new), error);
	}
	return error_set(error, ERR_INVALID, "the SEARCH lines are not in '%s'; copy them exactly",
			 draft->path);
}

/* Takes in the lines around `old` that `new` repeats. */
static Span widen(Span text, Span old, Span new)
{
	Span first = first_line(new), last = span_line_at(new, new.end - 1), place;
	Span before = { text.start, old.start }, after = { old.end, text.end };

	if (count_places(old, first, SAME_BUT_BLANKS, &place) > 0)
		before.start = before.end;
	while (before.start < before.end) {
		Span lines = { before.start, old.start };

		if (span_equal(span_trim(first_line(lines)), span_trim(first)) &&
		    match_lines(new, lines, false).start && rows_count_lines(lines) > 0) {
			old.start = lines.start;
			break;
		}
		span_take_line(&before);
	}
	while (after.start < after.end) {
		Span line = span_take_line(&after), lines = { old.end, line.end };
		gsize count, own;

		if (!span_equal(span_trim(line), span_trim(last)))
			continue;
		count = span_count_lines(lines);
		own = span_count_lines(new);
		if (count >= own)
			break;
		if (rows_count_lines(lines) > 0 &&
		    !count_places(old, lines, SAME_BUT_BLANKS, &place) &&
		    match_lines(span_skip_lines(new, own - count), lines, false).start)
			return (Span){ old.start, lines.end };
	}
	return old;
}

/* A variable in `text` that the rest of the file does not name. */
static bool is_unused(const FileDraft *draft, Span text, const Statement *statement)
{
	Span before = { draft->text.start, text.start }, after = { text.end, draft->text.end };

	return statement->name && statement->kind == STATEMENT_VARIABLE &&
	       !g_str_equal(statement->name, "exports") &&
	       !rows_has_word(before, span_of(statement->name)) &&
	       !rows_has_word(after, span_of(statement->name));
}

static bool is_all_imports(const FileDraft *draft, Span text, bool or_unused)
{
	g_auto(Tree) tree = { 0 };

	if (!draft->language)
		return false;
	tree_parse(&tree, draft->language, text);
	statements_foreach(statement, tree.root->children) {
		if (statement->kind != STATEMENT_IMPORT &&
		    !(or_unused && is_unused(draft, text, statement)))
			return false;
	}
	return true;
}

/* The part of `old` from the first line of `new` to its last, where each is there once. */
static Span find_excerpt(Span old, Span new)
{
	Span first = old, last = old;

	if (new.start == new.end ||
	    count_places(old, first_line(new), SAME_BUT_BLANKS, &first) != 1 ||
	    count_places((Span){ first.end, old.end }, span_line_at(new, new.end - 1),
			 SAME_BUT_BLANKS, &last) != 1)
		return old;
	return (Span){ first.start, last.end };
}

static bool is_much_shorter(Span old, Span new)
{
	int count = rows_count_lines(old), own = rows_count_lines(new);

	return own == 0 ? count > 0 : count - own >= FEW_LINES && 3 * own < 2 * count;
}

/* The same matter in fewer lines, as when branches become one expression, keeps most words. */
static bool is_condensed(Span old, Span new)
{
	int words = 0, kept = 0;

	for (const char *at = old.start; at < old.end; at++) {
		Span word = { at, at };

		while (word.end < old.end && literal_is_word(*word.end))
			word.end++;
		if (span_length(word) > 0 && !rows_has_word((Span){ old.start, at }, word)) {
			words++;
			kept += rows_has_word(new, word);
		}
		at = word.end;
	}
	return 5 * kept >= 4 * words;
}

static bool lacks_lines(const FileDraft *draft, Span old, Span new)
{
	return is_much_shorter(old, new) &&
	       !(draft->language && rows_count_lines(old) <= CONDENSED_LINES &&
		 rows_count_shared(old, new) < MIN(rows_count_lines(new), 2) &&
		 is_condensed(old, new));
}

bool lines_replace(FileDraft *draft, Span old, Span new, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) filled = g_string_new(NULL);

	new = lines_trim(new);
	old = line_is_blank(old) ? old : lines_trim(old);
	if (new.start < new.end)
		old = widen(draft->text, old, new);
	if (draft->shown_whole &&
	    rows_count_shared(draft->text, new) >= rows_count_shared(old, new) + FEW_LINES)
		old = lines_trim(draft->text);
	if (is_all_imports(draft, old, new.start == new.end) && is_all_imports(draft, new, false)) {
		append_indented(draft, old, new, text);
		return fill(draft, old, span_of_string(text), error);
	}
	if (lacks_lines(draft, old, new))
		old = find_excerpt(old, new);
	append_indented(draft, old, new, text);
	if (!gaps_fill(draft, old, span_of_string(text), filled, error))
		return false;
	if (lacks_lines(draft, old, span_of_string(filled)))
		return error_set(error, ERR_INVALID,
				 "the block is only a part of the lines; write all of them, or use "
				 "SEARCH and REPLACE");
	draft_replace(draft, old, span_of_string(filled));
	return true;
}
