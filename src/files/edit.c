#include "files/edit.h"

#include "base/error.h"
#include "base/text.h"
#include "files/indent.h"
#include "files/nearest.h"
#include "files/splice.h"

#define MAX_LISTED 6

typedef struct {
	Span text, old, new;
	const Edit *edit;
	EditReport *report;
	Splicer *splicer;
} Editing;

static bool report_ambiguity(Span text, Span old, gsize skew, GError **error)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	const char *at = span_find(text, old);
	int count = 0;

	for (; at && count < MAX_LISTED; at = span_find((Span){ at + 1, text.end }, old))
		g_string_append_printf(lines, "%s%zu", count++ ? ", " : "",
				       span_line_number(text, at + skew) - skew);
	return error_set(
		error, ERR_INVALID,
		"'old' occurs %s%d times (lines %s); add the lines around the one you mean, "
		"or set all=true",
		at ? "over " : "", count, lines->str);
}

static bool report_done(const Editing *work, const char *at, GError **error)
{
	return error_set(
		error, ERR_CONFLICT,
		"'new' is already there, at line %zu; if that is the change you meant, go on",
		span_line_number(work->text, at));
}

static bool report_miss(const Editing *work, const char *problem, GError **error)
{
	g_autofree char *hint = nearest_describe(work->text, work->old, work->edit->hint_bytes);

	if (!hint)
		return error_set(error, ERR_NOT_FOUND, "%s; cat the file and copy 'old' exactly",
				 problem);
	return error_set(error, ERR_NOT_FOUND, "%s%s; copy it exactly from the nearest %s", problem,
			 strstr(hint, "\u00a0") ? " (mind the no-break spaces, U+00A0)" : "", hint);
}

static bool replace(Editing *work, Span old, Span new, gssize *growth, GError **error)
{
	*growth += (gssize)span_length(new) - (gssize)span_length(old);
	if (*growth > (gssize)work->edit->max_growth)
		return error_set(error, ERR_LIMIT,
				 "the file would grow past 'limits.file_bytes'; change less");
	if (work->report->count++ == 0)
		work->report->first_line = span_line_number(work->text, old.start);
	splice_replace(work->splicer, old, new);
	return true;
}

/* An edit that adds text around `old` still matches once it is made: models repeat calls. */
static bool is_made(const Editing *work, const char *at)
{
	const char *inner = span_find(work->new, work->old);
	gssize lead = inner ? inner - work->new.start : 0;

	return inner && !span_equal(work->old, work->new) && at - work->text.start >= lead &&
	       work->text.end - at + lead >= (gssize)span_length(work->new) &&
	       memcmp(at - lead, work->new.start, span_length(work->new)) == 0;
}

static bool replace_exact(Editing *work, const char *first, GError **error)
{
	gsize length = span_length(work->old);
	gssize growth = 0;
	bool made = true;

	if (!work->edit->all && span_find((Span){ first + 1, work->text.end }, work->old))
		return report_ambiguity(work->text, work->old, 0, error);
	for (const char *at = first; at;) {
		made = made && is_made(work, at);
		if (!replace(work, (Span){ at, at + length }, work->new, &growth, error))
			return false;
		at = work->edit->all ? span_find((Span){ at + length, work->text.end }, work->old)
				     : NULL;
	}
	return !made || report_done(work, first, error);
}

/* Each line without the blanks around it, and between line ends, so that whole lines match. */
static GString *strip_lines(Span text)
{
	GString *bare = g_string_append_c(g_string_sized_new(span_length(text) + 2), '\n');

	while (text.start < text.end)
		g_string_append_c(span_append(bare, span_trim(span_take_line(&text))), '\n');
	return bare;
}

/* Replaces the lines at the start of `rest`. */
static bool replace_lines(Editing *work, Span rest, gssize *growth, GError **error)
{
	Span real = { rest.start, span_skip_lines(rest, span_count_lines(work->old)).start };
	g_autoptr(GString) new = g_string_new(NULL);
	bool has_end = real.end[-1] == '\n', wants_end = work->old.end[-1] == '\n';

	real.end -= has_end && !wants_end;
	if (!work->edit->all && span_equal(real, work->new))
		return report_done(work, real.start, error);
	if (!indent_translate(work->old, real, work->new, new))
		return report_miss(work, "'old' is indented unlike the file", error);
	if (wants_end && !has_end && g_str_has_suffix(new->str, "\n"))
		g_string_truncate(new, new->len - 1);
	work->report->reindented = true;
	return replace(work, real, span_of_string(new), growth, error);
}

static bool report_absence(const Editing *work, GError **error)
{
	Span new = span_trim(work->new);
	const char *at = span_length(new) > 0 ? span_find(work->text, new) : NULL;

	/* A `new` within `old` is there before the edit as well, and proves nothing. */
	if (at && !span_find(work->old, new) && !span_find((Span){ at + 1, work->text.end }, new))
		return report_done(work, at, error);
	return report_miss(work, "'old' is not in the file", error);
}

static bool replace_loose(Editing *work, GError **error)
{
	g_autoptr(GString) bare_text = strip_lines(work->text);
	g_autoptr(GString) bare_old = strip_lines(work->old);
	Span bare = span_of_string(bare_text), old = span_of_string(bare_old), rest = work->text;
	const char *at = span_length(span_trim(old)) > 0 ? span_find(bare, old) : NULL;
	gssize growth = 0;

	if (!at)
		return report_absence(work, error);
	if (!work->edit->all && span_find((Span){ at + 1, bare.end }, old))
		return report_ambiguity(bare, old, 1, error);
	for (; at; at = span_find((Span){ at + span_length(old) - 1, bare.end }, old)) {
		rest = span_skip_lines(rest, span_count_ends((Span){ bare.start, at }));
		bare.start = at;
		if (!replace_lines(work, rest, &growth, error))
			return false;
	}
	return true;
}

GBytes *edit_apply(const Document *document, const Masker *masker, const Edit *edit,
		   EditReport *report, GError **error)
{
	g_autoptr(GString) old = document_adapt(document, edit->old);
	g_autoptr(GString) new = document_adapt(document, edit->new);
	g_autoptr(Splicer) splicer = splice_new(document, masker);
	Editing work = { document->text, span_of_string(old), span_of_string(new), edit, report,
			 splicer };
	const char *first = span_find(work.text, work.old);

	if (span_length(work.text) == 0) {
		error_set(error, ERR_INVALID, "the file is empty; fill it with write");
		return NULL;
	}
	if (old->len == 0) {
		error_set(error, ERR_INVALID,
			  "'old' is empty; to add text, put a line next to the place in both 'old' "
			  "and 'new'; to make a file, use write");
		return NULL;
	}
	if (first ? !replace_exact(&work, first, error) : !replace_loose(&work, error))
		return NULL;
	return splice_finish(splicer, error);
}
