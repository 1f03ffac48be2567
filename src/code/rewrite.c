/* One statement in the place of another. What a model tends to drop is kept. */
#include "code/gaps.h"
#include "code/layout.h"
#include "code/merge.h"

const Statement *rewrite_find_docstring(const Source *source, const Statement *statement)
{
	const Statement *first = statement->children->len ? statement->children->pdata[0] : NULL;

	if (!first || source->language->syntax != SYNTAX_PYTHON || first->last - first->first > 1)
		return NULL;
	return source->tokens[first->last].kind == TOKEN_STRING &&
			       (first->first == first->last ||
				source_is(source, first->first, "r u"))
		       ? first
		       : NULL;
}

static Span line_of(const Source *source, int token)
{
	return source->lines[source->tokens[token].line].text;
}

/* A body of nothing but comments, "..." or "pass" stands for the old one. */
static bool is_hollow(const Source *source, const Statement *statement)
{
	const Statement *docstring = rewrite_find_docstring(source, statement);
	int first = docstring ? docstring->last + 1 : statement->opener + 1, last = statement->last;
	bool has_comment = false;

	if (statement->opener < 0)
		return false;
	if (source->tokens[statement->opener].kind == TOKEN_OPENER)
		last = MIN(last, source->tokens[statement->opener].partner - 1);
	for (const SourceLine *line = &source->lines[source->tokens[statement->opener].line];
	     line->text.start < statement->text.end; line++)
		has_comment = has_comment || line->has_comment;
	if (first > last)
		return has_comment || source->language->syntax == SYNTAX_PYTHON;
	return first == last && source_is(source, first, "... pass \u2026");
}

static void replace_part(GString *text, Span part, Span new)
{
	gssize at = part.start - text->str;

	g_string_insert_len(g_string_erase(text, at, (gssize)span_length(part)), at, new.start,
			    (gssize)span_length(new));
}

/* All before the parameters of a script's function; NULLs for an arrow. */
static Span prefix_of(const Source *source, const Statement *statement)
{
	int bracket = source_find(source, statement->core, statement->opener, "(");

	if (bracket < 0 || source_find(source, statement->core, statement->opener, "=>") >= 0)
		return (Span){ 0 };
	return (Span){ source->tokens[statement->core].text.start,
		       source->tokens[bracket].text.start };
}

static char form_of(const Source *source, const Statement *statement)
{
	int at = source_find(source, statement->core, statement->opener, "function = : (");

	return at < 0 ? 0 : *source->tokens[at].text.start;
}

/* A method that comes back as `function f()`, or the reverse, takes the file's form. */
static void keep_form(const Merge *merge, const Statement *old, const Source *source,
		      const Statement *new, GString *text)
{
	const Source *file = &merge->file.source;
	Span real = prefix_of(file, old), own = prefix_of(source, new);
	const char *start = source->tokens[new->core].text.start;

	if (real.start && own.start && form_of(file, old) != form_of(source, new) &&
	    gaps_has_word(real, span_of("async")) == gaps_has_word(own, span_of("async")))
		replace_part(text, own, real);
	else if (source_is(file, old->core, "export") && !source_is(source, new->core, "export"))
		replace_part(text, (Span){ start, start },
			     span_of(source_is(file, old->core + 1, "default") ? "export default "
									       : "export "));
}

/* The comma after a member of a list, and the semicolon after a brace. */
static void keep_ending(const Source *file, const Statement *old, const Source *source,
			const Statement *new, GString *text)
{
	const Token *last = &source->tokens[new->last];
	bool has_sign = source_is(source, new->last, ", ;");
	Span own = { has_sign ? last->text.start : last->text.end, last->text.end };

	if (source_is(file, old->last, ",") ||
	    (source_is(file, old->last, ";") && source_is(source, new->last, "} ,")))
		replace_part(text, own, file->tokens[old->last].text);
	else if (old->in_list ? source_is(source, new->last, ";")
			      : source_is(source, new->last, ","))
		replace_part(text, own, span_of(""));
}

/* Works from the end of `text` to its start, so that the earlier tokens stay where they are. */
static void restore(const Merge *merge, const Statement *old, GString *text)
{
	const Source *file = &merge->file.source;
	const Statement *docstring = rewrite_find_docstring(file, old), *new;
	g_auto(Tree) tree = { 0 };
	gsize length = text->len;
	Span decorators = { old->text.start, line_of(file, old->core).start };

	/* With room for all that is put back, the text does not move under its tree. */
	g_string_truncate(g_string_set_size(text, length + span_length(old->text) + 32), length);
	tree_parse(&tree, file->language, span_of_string(text));
	if (tree.root->children->len != 1)
		return;
	new = tree.root->children->pdata[0];
	if (file->language->syntax == SYNTAX_SCRIPT || file->language->syntax == SYNTAX_C)
		keep_ending(file, old, &tree.source, new, text);
	if (docstring && new->children->len > 0 && !rewrite_find_docstring(&tree.source, new)) {
		const Statement *next = old->children->len > 1 ? old->children->pdata[1] : NULL;
		Span lines = { docstring->text.start,
			       next ? next->lead.start : docstring->text.end };

		lines.end = gaps_count_lines((Span){ docstring->text.end, lines.end })
				    ? docstring->text.end
				    : lines.end;
		replace_part(text, (Span){ new->head.end, new->head.end }, lines);
	}
	if (file->language->syntax == SYNTAX_SCRIPT && new->opener >= 0 && old->opener >= 0)
		keep_form(merge, old, &tree.source, new, text);
	if (new->first == new->core)
		replace_part(text, (Span){ new->text.start, new->text.start }, decorators);
}

/* A comment above takes the old one's place only if it is of its kind, and no remark on the fix. */
static bool brings_lead(const Statement *new, const Statement *old)
{
	Span own = span_trim(new->lead), real = span_trim(old->lead);

	if (span_length(own) < 3 || span_find(own, span_of("...")) ||
	    span_find(own, span_of("\u2026")))
		return span_length(own) >= 3 && gaps_count_shared(real, own) > 0;
	if (span_length(real) < 3)
		return true;
	if (gaps_count_shared(real, own) == gaps_count_lines(own) &&
	    gaps_count_lines(own) < gaps_count_lines(real))
		return false;
	return gaps_count_shared(real, own) > 0 ||
	       (memcmp(own.start, real.start, 3) == 0 &&
		2 * gaps_count_lines(own) >= gaps_count_lines(real));
}

bool rewrite_statement(const Merge *merge, const Statement *new, const Statement *old, GString *out,
		       GError **error)
{
	const Source *file = &merge->file.source, *reply = &merge->reply.source;
	Layout layout = { line_indent(old->text), merge->unit, statement_with_lead(old) };
	g_autoptr(GString) text = g_string_new(NULL);

	if (brings_lead(new, old))
		layout_append(&layout, reply, new->lead, line_indent(new->text), out);
	else
		span_append(out, old->lead);
	if (is_hollow(reply, new) && !is_hollow(file, old)) {
		span_append(out, old->text);
		return true;
	}
	layout_append(&layout, reply, new->text, line_indent(new->text), text);
	restore(merge, old, text);
	return gaps_fill(merge->draft, old->text, span_of_string(text), out, error);
}
