/* One statement in the place of another. What a model tends to drop is kept. */
#include "base/error.h"
#include "code/merge/gaps.h"
#include "code/merge/merge.h"
#include "code/source/rows.h"

#define MANY_LINES 4

static Span line_of(const Scan *source, int token)
{
	return source->lines[source->tokens[token].line].text;
}

/* A body of nothing but comments, "..." or "pass" stands for the old one. */
static bool is_hollow(const Scan *source, const Statement *statement)
{
	const Statement *docstring = statement_find_docstring(source, statement);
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

/* A head of Python's that more code follows, but at its own depth. */
static bool lacks_body(const Scan *source, const Statement *statement)
{
	return source->language->syntax == SYNTAX_PYTHON && statement->kind == STATEMENT_FUNCTION &&
	       statement->opener == statement->last && statement->head.end == statement->text.end &&
	       statement->last + 1 < source->count;
}

static void replace_part(GString *text, Span part, Span new)
{
	gssize at = part.start - text->str;

	g_string_insert_len(g_string_erase(text, at, (gssize)span_length(part)), at, new.start,
			    (gssize)span_length(new));
}

/* The head of a script's function, by its tokens. */
typedef struct {
	int value;   /* the first after the "=" or ":" that binds it; or -1 */
	int bracket; /* of the parameters; or -1 */
	int async;   /* or -1 */
	bool is_arrow, has_word, is_standalone;
} Form;

static Form read_form(const Scan *source, const Statement *statement)
{
	int first = statement->core, last = statement->opener;
	int bracket = source_find(source, first, last, "(");
	int sign = source_find(source, first, bracket < 0 ? last : bracket, "= :");
	Form form = { sign < 0 ? -1 : sign + 1, bracket, source_find(source, first, last, "async"),
		      source_find(source, first, last, "=>") >= 0,
		      source_find(source, first, last, "function") >= 0 };

	form.is_standalone =
		sign < 0 ? form.has_word : source_find(source, first, sign, "const let var") >= 0;
	return form;
}

static Span between(const Scan *source, int first, int end)
{
	return (Span){ source->tokens[first].text.start, source->tokens[end].text.start };
}

/* All before the old parameters, with "async" as wanted. */
static void append_prefix(GString *out, const Scan *file, const Statement *old, Form form,
			  bool is_async)
{
	int word = source_find(file, old->core, form.bracket, "function");
	int at = form.async >= 0 ? form.async : word >= 0 ? word : MAX(form.bracket - 1, old->core);

	span_append(out, between(file, old->core, at));
	g_string_append(out, is_async ? "async " : "");
	span_append(out, between(file, MIN(at + (form.async >= 0), form.bracket), form.bracket));
}

/* A method or a property that comes back as `function f()`, or the reverse, keeps its form. */
static void keep_form(const Scan *file, const Statement *old, const Scan *source,
		      const Statement *new, GString *text)
{
	Form real = read_form(file, old), own = read_form(source, new);
	g_autoptr(GString) prefix = g_string_new(NULL);
	int end = own.bracket;

	if (real.is_standalone == own.is_standalone &&
	    (own.is_standalone || (real.value < 0) == (own.value < 0))) {
		if (source_is(file, old->core, "export") && !source_is(source, new->core, "export"))
			g_string_append(prefix, source_is(file, old->core + 1, "default") &&
								own.has_word && own.value < 0
							? "export default "
							: "export ");
		end = new->core;
	} else if (real.value >= 0 && own.is_arrow && own.value >= 0) {
		span_append(prefix, between(file, old->core, real.value));
		end = own.value;
	} else if (own.is_arrow || end < 0 || (real.is_arrow ? real.value : real.bracket) < 0) {
		return;
	} else if (real.is_arrow) {
		g_string_append(span_append(prefix, between(file, old->core, real.value)),
				own.async >= 0 ? "async function " : "function ");
	} else {
		append_prefix(prefix, file, old, real, own.async >= 0);
	}
	replace_part(text, between(source, new->core, end), span_of_string(prefix));
}

/* The comma after a member of a list, and the semicolon after a brace. */
static void keep_ending(const Scan *file, const Statement *old, const Scan *source,
			const Statement *new, GString *text)
{
	const SourceToken *last = &source->tokens[new->last];
	bool has_sign = source_is(source, new->last, ", ;");
	Span own = { has_sign ? last->text.start : last->text.end, last->text.end };

	if (source_is(file, old->last, ",") ||
	    (source_is(file, old->last, ";") && source_is(source, new->last, "} ,")))
		replace_part(text, own, file->tokens[old->last].text);
	else if (old->in_list
			 ? source_is(source, new->last, ";") && !source_is(file, old->last, ";")
			 : source_is(source, new->last, ","))
		replace_part(text, own, span_of(""));
}

/* A much shorter docstring beside changed code is the model's laziness, and not its task. */
static bool abridges(const Statement *new, const Statement *own, const Statement *old,
		     const Statement *docstring)
{
	return 2 * rows_count_lines(own->text) < rows_count_lines(docstring->text) &&
	       !rows_are_alike((Span){ own->text.end, new->text.end },
			       (Span){ docstring->text.end, old->text.end }, true);
}

/* Works from the end of `text` to its start, so that the earlier tokens stay where they are. */
static void restore(const Merge *merge, const Statement *old, GString *text)
{
	const Scan *file = &merge->file.source;
	const Statement *docstring = statement_find_docstring(file, old), *new, *own;
	g_auto(Tree) tree = { 0 };
	gsize length = text->len;
	Span decorators = { old->text.start, line_of(file, old->core).start };

	/* With room for all that is put back, the text does not move under its tree. */
	g_string_truncate(g_string_set_size(text, length + 2 * span_length(old->text) + 64),
			  length);
	tree_parse(&tree, file->language, span_of_string(text));
	if (tree.root->children->len != 1)
		return;
	new = tree.root->children->pdata[0];
	if (old->name && !old->unfinished &&
	    (file->language->syntax == SYNTAX_SCRIPT || file->language->syntax == SYNTAX_C))
		keep_ending(file, old, &tree.source, new, text);
	own = statement_find_docstring(&tree.source, new);
	if (docstring && own && abridges(new, own, old, docstring)) {
		replace_part(text, own->text, docstring->text);
	} else if (docstring && !own && new->children->len > 0) {
		const Statement *next = old->children->len > 1 ? old->children->pdata[1] : NULL;
		Span lines = docstring->text;

		if (next && line_is_blank((Span){ lines.end, next->lead.start }))
			lines.end = next->lead.start;
		replace_part(text, (Span){ new->head.end, new->head.end }, lines);
	}
	if (file->language->syntax == SYNTAX_SCRIPT && statement_defines(new) &&
	    statement_defines(old) && new->opener >= 0 && old->opener >= 0)
		keep_form(file, old, &tree.source, new, text);
	if (new->first == new->core)
		replace_part(text, (Span){ new->text.start, new->text.start }, decorators);
}

/* A comment above takes the old one's place only if it is of its kind, and no remark on the fix. */
static bool brings_lead(const Statement *new, const Statement *old)
{
	Span own = span_trim(new->lead), real = span_trim(old->lead);

	if (span_length(own) < 3 || span_find(own, span_of("...")) ||
	    span_find(own, span_of("\u2026")))
		return span_length(own) >= 3 && rows_count_shared(real, own) > 0;
	if (span_length(real) < 3)
		return true;
	if (rows_count_shared(real, own) == rows_count_lines(own) &&
	    rows_count_lines(own) < rows_count_lines(real))
		return false;
	return rows_count_shared(real, own) > 0 ||
	       (memcmp(own.start, real.start, 3) == 0 &&
		2 * rows_count_lines(own) >= rows_count_lines(real));
}

/*
 * Whether `text` shows only the lines around a change, without a sign of the others. A function
 * that is truly rewritten shorter has few of its old lines; a table is never cut so far.
 */
static bool is_excerpt(const Merge *merge, const Statement *old, Span text)
{
	const Statement *docstring = statement_find_docstring(&merge->file.source, old);
	Span top = { old->text.start, docstring ? docstring->text.end : old->head.end };
	Span body = { top.end, old->text.end };
	int count = rows_count_lines(body),
	    own = rows_count_lines(text) - rows_count_shared(top, text);
	int shared = rows_count_shared(body, text);

	if (2 * own >= count)
		return false;
	if (old->kind != STATEMENT_FUNCTION)
		return own > 0;
	return count - own >= MANY_LINES && shared > 0 && 2 * shared >= own;
}

bool rewrite_statement(const Merge *merge, const Statement *new, const Statement *old, GString *out,
		       GError **error)
{
	const Scan *file = &merge->file.source, *reply = &merge->reply.source;
	Layout layout = merge_layout(merge, line_indent(old->text), statement_with_lead(old));
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) filled = g_string_new(NULL);

	if (brings_lead(new, old))
		layout_append(&layout, reply, new->lead, line_indent(new->text), out);
	else
		span_append(out, old->lead);
	if (lacks_body(reply, new))
		return error_set(error, ERR_INVALID,
				 "'%s' has no body; indent the lines below its head", new->name);
	if (is_hollow(reply, new) && !is_hollow(file, old)) {
		span_append(out, old->text);
		return true;
	}
	layout_append(&layout, reply, new->text, line_indent(new->text), text);
	restore(merge, old, text);
	if (!gaps_fill(merge->draft, old->text, span_of_string(text), filled, error))
		return false;
	span_append(out, span_of_string(filled));
	return !is_excerpt(merge, old, span_of_string(filled)) ||
	       error_set(error, ERR_INVALID,
			 "most of '%s' is missing; write all of it, or use SEARCH and REPLACE",
			 old->name ? old->name : "the code");
}
