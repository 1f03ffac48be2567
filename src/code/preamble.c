#include "code/preamble.h"

#include "code/source/literals.h"
#include "code/source/rows.h"
#include "code/source/scanner.h"

#define MAX_HEAD_BYTES 600

Span preamble_cut_comment(const Language *language, Span head)
{
	g_auto(Scan) scan = { 0 };

	source_scan(&scan, language, head);
	return scan.count ? (Span){ head.start, scan.tokens[scan.count - 1].text.end } : head;
}

void preamble_squeeze(const Language *language, Span head, char *into, gsize size)
{
	gsize length = 0;

	head = preamble_cut_comment(language, head);
	for (; head.start < head.end && length < size; head.start++) {
		if (!g_ascii_isspace(*head.start))
			into[length++] = *head.start;
	}
	into[length < size ? length : 0] = '\0';
}

static bool has_in_order(Span text, const char *signs)
{
	for (; text.start < text.end && *signs; text.start++)
		signs += *text.start == *signs;
	return !*signs;
}

static const Definition *find_extended(const GArray *definitions, const char *head)
{
	for (guint i = 0; *head && i < definitions->len; i++) {
		const Definition *definition = &g_array_index(definitions, Definition, i);

		if (strstr(head, definition->name) && has_in_order(definition->head, head))
			return definition;
	}
	return NULL;
}

/* A docstring that is still open takes all the rest, and a comment may yet have one after it. */
static bool has_statement(const Language *language, Span rest)
{
	while (rest.start < rest.end) {
		Span line = span_trim(span_take_line(&rest));

		if (span_length(line) > 0 && !literal_begins(line, language_comment(language)))
			return true;
	}
	return false;
}

bool preamble_is_over(const Language *language, Span code, const char *head)
{
	g_autoptr(GArray) definitions = definitions_find(language, code);
	const Definition *found = find_extended(definitions, head);

	return found && has_statement(language, (Span){ found->preamble.end, code.end });
}

/* Appends `text` with the indentation `to` in place of `from`. */
static void shift(GString *out, Span text, Span from, Span to)
{
	while (text.start < text.end) {
		Span line = span_take_line(&text);
		gsize own = MIN(span_length(line_indent(line)), span_length(from));

		if (!line_is_blank(line))
			span_append(out, to);
		span_append(out, (Span){ line.start + own, line.end });
	}
}

char *preamble_put_on(const Language *language, Span code, const Definition *old)
{
	g_autoptr(GArray) definitions = definitions_find(language, code);
	char head[MAX_HEAD_BYTES];
	const Definition *new;
	Span body = { old->preamble.end, old->text.end }, docstring;
	GString *out;

	preamble_squeeze(language, old->head, head, sizeof head);
	new = find_extended(definitions, head);
	/* In a definition of one line, the head holds the body. */
	if (!new || !g_str_equal(new->name, old->name) || old->head.end == old->text.end)
		return NULL;
	docstring = (Span){ new->head.end, new->preamble.end };
	if (!rows_has_any_word(docstring)) {
		docstring.end = docstring.start;
		body.start = old->head.end;
	}
	out = g_string_new(NULL);
	shift(out, (Span){ code.start, preamble_cut_comment(language, new->head).end },
	      line_indent(new->head), line_indent(old->head));
	/* Models put the finding there, or a comment that silences it. */
	span_append(out, (Span){ preamble_cut_comment(language, old->head).end, old->head.end });
	shift(out, docstring, line_indent(new->head), line_indent(old->head));
	return g_string_free(span_append(out, body), FALSE);
}
