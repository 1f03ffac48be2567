#include "files/edit.h"

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "files/indent.h"
#include "files/nearest.h"
#include "files/splice.h"

#define MAX_LISTED 6

/* A line that is this much as like 'old' as another may be the one that was meant. */
#define RIVAL_SHARE 0.8

typedef struct {
	Span text, old, new;
	const Edit *edit;
	EditReport *report;
	Splicer *splicer;
	gssize growth;
	gsize made; /* of the places, those where the change is there already */
} Editing;

static bool report_ambiguity(Span text, Span old, gsize skew, GError **error)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	const char *at = span_find(text, old);
	int count = 0, listed = 0;

	for (gsize last = 0; at && count < MAX_LISTED; count++) {
		gsize line = span_line_number(text, at + skew) - skew;

		if (line != last)
			g_string_append_printf(lines, "%s%zu", listed++ ? ", " : "", line);
		last = line;
		at = span_find((Span){ at + 1, text.end }, old);
	}
	return error_set(
		error, ERR_INVALID,
		"'old' occurs %s%d times (line%s %s); add %s the one you mean, or set all=true",
		at ? "over " : "", count, text_plural(listed), lines->str,
		listed < count ? "the rest of its line before and after" : "the lines around");
}

static bool report_done(gsize line, GError **error)
{
	return error_set(
		error, ERR_CONFLICT,
		"'new' is already there, at line %zu; if that is the change you meant, go on",
		line);
}

static Span nothing_of(Span text)
{
	return (Span){ text.start, text.start };
}

static bool report_miss(const Editing *work, Span skipped, const char *problem, GError **error)
{
	g_autofree char *hint =
		nearest_describe(work->text, skipped, work->old, work->edit->hint_bytes);

	if (!hint)
		return error_set(error, ERR_NOT_FOUND, "%s; cat the file and copy 'old' exactly",
				 problem);
	return error_set(error, ERR_NOT_FOUND, "%s%s; copy it exactly from the nearest %s", problem,
			 strstr(hint, "\u00a0") ? " (mind the no-break spaces, U+00A0)" : "", hint);
}

static bool is_in_word(Span text, const char *at)
{
	return at > text.start && at < text.end && (g_ascii_isalnum(at[-1]) || at[-1] == '_') &&
	       (g_ascii_isalnum(*at) || *at == '_');
}

/* "x = 3" is not there merely because "x = 30" is. */
static bool stands_whole(Span text, Span part)
{
	return !is_in_word(text, part.start) && !is_in_word(text, part.end);
}

/* An edit that adds text around `old` still matches once it is made: models repeat calls. */
static bool is_made(Span text, Span old, Span new)
{
	const char *inner = span_find(new, old);
	gssize lead = inner ? inner - new.start : 0;
	Span there;

	if (!inner || span_equal(old, new) || old.start - text.start < lead ||
	    text.end - old.start + lead < (gssize)span_length(new))
		return false;
	there = (Span){ old.start - lead, old.start - lead + span_length(new) };
	return span_equal(there, new) &&
	       (there.start == old.start || !is_in_word(text, there.start)) &&
	       (there.end == old.end || !is_in_word(text, there.end));
}

static bool replace(Editing *work, Span old, Span new, GError **error)
{
	work->growth += (gssize)span_length(new) - (gssize)span_length(old);
	if (work->growth > (gssize)work->edit->max_growth)
		return error_set(error, ERR_LIMIT,
				 "the file would grow past 'limits.file_bytes'; change less");
	if (work->report->count++ == 0)
		work->report->first_line = span_line_number(work->text, old.start);
	work->made += is_made(work->text, old, new);
	splice_replace(work->splicer, old, new);
	return true;
}

static bool report_indentation(const Editing *work, GError **error)
{
	return report_miss(work, nothing_of(work->text), "'old' is indented unlike the file",
			   error);
}

/* Replaces the lines at the start of `rest`. */
static bool replace_lines(Editing *work, Span rest, GError **error)
{
	Span real = { rest.start, span_skip_lines(rest, span_count_lines(work->old)).start };
	g_autoptr(GString) new = g_string_new(NULL);
	bool has_end = real.end[-1] == '\n', wants_end = work->old.end[-1] == '\n';

	real.end -= has_end && !wants_end;
	if (!work->edit->all && span_equal(real, work->new))
		return report_done(span_line_number(work->text, real.start), error);
	if (!indent_translate(work->old, real, work->new, new))
		return report_indentation(work, error);
	if (wants_end && !has_end && g_str_has_suffix(new->str, "\n"))
		g_string_truncate(new, new->len - 1);
	work->report->reindented = true;
	return replace(work, real, span_of_string(new), error);
}

/* `rest` is the text that no earlier replacement has taken. */
static bool replace_match(Editing *work, Span rest, Span match, GError **error)
{
	Span lacking = indent_before(work->text, match.start);
	IndentReading reading = indent_read(lacking, work->old, work->new);

	if (reading == INDENT_AS_WRITTEN)
		return replace(work, match, work->new, error);
	if (reading == INDENT_UNCLEAR || lacking.start < rest.start ||
	    (match.end[-1] != '\n' &&
	     span_length(span_trim(span_take_line(&(Span){ match.end, rest.end }))) > 0))
		return report_indentation(work, error);
	return replace_lines(work, (Span){ lacking.start, rest.end }, error);
}

static bool replace_exact(Editing *work, const char *first, GError **error)
{
	Span rest = work->text;

	if (!work->edit->all && span_find((Span){ first + 1, rest.end }, work->old))
		return report_ambiguity(work->text, work->old, 0, error);
	for (const char *at = first; at; at = work->edit->all ? span_find(rest, work->old) : NULL) {
		Span match = { at, at + span_length(work->old) };

		if (!replace_match(work, rest, match, error))
			return false;
		rest.start = match.end;
	}
	return true;
}

/* Each line without the blanks around it, and between line ends, so that whole lines match. */
static GString *strip_lines(Span text)
{
	GString *bare = g_string_append_c(g_string_sized_new(span_length(text) + 2), '\n');

	while (text.start < text.end)
		g_string_append_c(span_append(bare, span_trim(span_take_line(&text))), '\n');
	return bare;
}

/* The one place where `new` stands. One within `old` is there before the edit as well. */
static Span find_new(const Editing *work)
{
	Span new = span_trim(work->new), text = work->text;
	const char *at = span_length(new) > 0 ? span_find(text, new) : NULL;

	if (!at || span_find(work->old, new) || span_find((Span){ at + 1, text.end }, new) ||
	    !stands_whole(text, (Span){ at, at + span_length(new) }))
		return nothing_of(text);
	return (Span){ at, at + span_length(new) };
}

/* `new` may stand somewhere by chance. It is the edit's work only if `old` can have meant no other.
 */
static bool report_absence(const Editing *work, GError **error)
{
	Span text = work->text, there = find_new(work);
	gsize line = span_line_number(text, there.start);
	g_autofree char *problem = NULL;
	double own, rival;

	if (span_length(there) == 0)
		return report_miss(work, there, "'old' is not in the file", error);
	own = nearest_rate(there, nothing_of(there), work->old);
	rival = nearest_rate(text, there, work->old);
	if (own > 0 ? rival < RIVAL_SHARE * own : rival == 0 && span_count_lines(there) > 1)
		return report_done(line, error);
	problem = g_strdup_printf("'old' is not in the file (line %zu reads like 'new')", line);
	return report_miss(work, there, problem, error);
}

static bool replace_loose(Editing *work, GError **error)
{
	g_autoptr(GString) bare_text = strip_lines(work->text);
	g_autoptr(GString) bare_old = strip_lines(work->old);
	Span bare = span_of_string(bare_text), old = span_of_string(bare_old), rest = work->text;
	const char *at = span_length(span_trim(old)) > 0 ? span_find(bare, old) : NULL;

	if (!at)
		return report_absence(work, error);
	if (!work->edit->all && span_find((Span){ at + 1, bare.end }, old))
		return report_ambiguity(bare, old, 1, error);
	for (; at; at = span_find((Span){ at + span_length(old) - 1, bare.end }, old)) {
		rest = span_skip_lines(rest, span_count_ends((Span){ bare.start, at }));
		bare.start = at;
		if (!replace_lines(work, rest, error))
			return false;
	}
	return true;
}

/* Nobody can see in which of Unicode's two ways a file spells "ü". */
static void spell_like(Span text, GString *old, GString *new)
{
	const GNormalizeMode forms[] = { G_NORMALIZE_NFD, G_NORMALIZE_NFC };

	for (guint i = 0; i < G_N_ELEMENTS(forms) && !span_find(text, span_of_string(old)); i++) {
		g_autofree char *other_old = spelling_convert(old->str, forms[i]);
		g_autofree char *other_new = spelling_convert(new->str, forms[i]);

		if (span_find(text, span_of(other_old))) {
			g_string_assign(old, other_old);
			g_string_assign(new, other_new);
		}
	}
}

GBytes *edit_apply(const Document *document, const Masker *masker, const Edit *edit,
		   EditReport *report, GError **error)
{
	g_autoptr(GString) old = document_adapt(document, edit->old);
	g_autoptr(GString) new = document_adapt(document, edit->new);
	g_autoptr(Splicer) splicer = splice_new(document, masker);
	Editing work = { document->text, .edit = edit, .report = report, .splicer = splicer };
	const char *first;

	spell_like(work.text, old, new);
	work.old = span_of_string(old);
	work.new = span_of_string(new);
	first = span_find(work.text, work.old);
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
	if (work.made == report->count) {
		report_done(report->first_line, error);
		return NULL;
	}
	return splice_finish(splicer, error);
}
