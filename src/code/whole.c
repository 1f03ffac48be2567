/* A reply that is all of the file. One that lacks a part is merged instead, and deletes nothing. */
#include "code/gaps.h"
#include "code/layout.h"
#include "code/merge.h"

static Span first_line(const Statement *statement)
{
	Span text = statement->text;

	return span_trim(span_take_line(&text));
}

/* Whether the reply has the definition under another name, and no longer uses the old one. */
static bool is_renamed(const Merge *merge, const Statement *old)
{
	if (gaps_has_word(merge->reply.source.text, span_of(old->name)))
		return false;
	statements_foreach(new, merge->reply.all) {
		g_autoptr(GString) text = NULL;

		if (new->kind != old->kind || merge_target(merge, new))
			continue;
		text = span_append(g_string_new(NULL), new->text);
		g_string_replace(text, new->name, old->name, 0);
		if (gaps_are_alike(span_of_string(text), old->text))
			return true;
	}
	return false;
}

static bool has_definitions(const Merge *merge, const Statement *parent)
{
	statements_foreach(old, parent->children) {
		bool is_taken = g_hash_table_contains(merge->taken, old);

		if (!is_taken && (statement_defines(old) || (old->name && parent->name)) &&
		    !gaps_has_word(merge->reply.source.text, first_line(old))) {
			if (!is_renamed(merge, old))
				return false;
		} else if (!is_taken && statement_defines(old)) {
			return false;
		} else if ((old->kind == STATEMENT_CONTAINER || old->kind == STATEMENT_OTHER) &&
			   !has_definitions(merge, old)) {
			return false;
		}
	}
	return true;
}

/* Whether a statement at the top of `tree`, or a line anywhere, begins as this one does. */
static bool has_counterpart(const Source *source, const Statement *statement, const Tree *tree)
{
	if (span_find(tree->source.text, first_line(statement)))
		return true;
	statements_foreach(other, tree->root->children) {
		if (other->kind == statement->kind &&
		    g_strcmp0(other->name, statement->name) == 0 &&
		    span_equal(tree->source.tokens[other->first].text,
			       source->tokens[statement->first].text) &&
		    source->tokens[statement->first].kind != TOKEN_DIRECTIVE)
			return true;
	}
	return false;
}

/* A statement may be missing only where the reply goes on to copy a later one. */
static bool has_statements(const Merge *merge)
{
	const Source *file = &merge->file.source;
	const Statement *docstring = rewrite_find_docstring(file, merge->file.root);
	bool lacks_one = false, has_one = false, lacks_variable = false;

	statements_foreach(old, merge->file.root->children) {
		if (statement_defines(old) || old == docstring)
			continue;
		if (g_hash_table_contains(merge->taken, old) ||
		    (old->kind != STATEMENT_IMPORT && has_counterpart(file, old, &merge->reply))) {
			lacks_one = false;
			has_one = true;
		} else if (old->kind == STATEMENT_IMPORT) {
			if (!imports_may_drop(merge, old))
				return false;
			has_one = has_one || span_find(merge->reply.source.text, first_line(old));
		} else if (old->name &&
			   gaps_has_word(merge->reply.source.text, span_of(old->name))) {
			return false;
		} else if (old->text.start < merge->file.source.text.start + 1 && !old->name) {
			return false;
		} else {
			*(old->name && !g_str_equal(old->name, "exports") ? &lacks_variable
									  : &lacks_one) = true;
		}
	}
	return !lacks_one && (!lacks_variable ||
			      (has_one && gaps_count_shared(file->text, merge->reply.source.text) ==
						  gaps_count_lines(merge->reply.source.text)));
}

/* Who was asked for a part may add an example of its use, which is not meant for the file. */
static bool has_examples(const Merge *merge)
{
	statements_foreach(new, merge->reply.root->children) {
		if (new->kind != STATEMENT_IMPORT && !merge_target(merge, new) &&
		    !span_find(merge->file.source.text, first_line(new)))
			return true;
	}
	return false;
}

static bool drops_import(const Merge *merge)
{
	statements_foreach(old, merge->file.root->children) {
		if (old->kind == STATEMENT_IMPORT &&
		    !span_find(merge->reply.source.text, span_trim(old->text)))
			return true;
	}
	return false;
}

static bool brings_import(const Merge *merge)
{
	statements_foreach(new, merge->reply.root->children) {
		if (new->kind == STATEMENT_IMPORT &&
		    span_find(merge->file.source.text, span_trim(new->text)))
			return true;
	}
	return false;
}

bool whole_is_given(const Merge *merge)
{
	if (!merge->draft->shown_whole || merge->reply.root->children->len == 0)
		return false;
	if (merge->draft->aim.start &&
	    (has_examples(merge) || !drops_import(merge) || !brings_import(merge)))
		return false;
	return has_definitions(merge, merge->file.root) && has_statements(merge);
}

/* The comments and the docstring that a file begins with. */
static Span find_header(const Tree *tree)
{
	const GPtrArray *children = tree->root->children;
	guint skip = rewrite_find_docstring(&tree->source, tree->root) ? 1 : 0;
	const Statement *first = children->len > skip ? children->pdata[skip] : NULL;
	Span text = tree->source.text;

	if (first)
		text.end = statement_defines(first) ? first->lead.start : first->text.start;
	return text;
}

static bool append_merged(const Merge *merge, GString *out, GError **error)
{
	const char *done = merge->reply.source.text.start;

	statements_foreach(new, merge->reply.all) {
		const Statement *old = merge_target(merge, new);
		const Source *reply = &merge->reply.source;
		Layout layout = { span_of(""), merge->unit, merge->file.source.text };

		if (!old || old->kind != STATEMENT_FUNCTION || new->lead.start < done)
			continue;
		layout_append(&layout, reply, (Span){ done, new->lead.start }, layout.indent, out);
		if (!rewrite_statement(merge, new, old, out, error))
			return false;
		done = new->text.end;
	}
	layout_append(&(Layout){ span_of(""), merge->unit, merge->file.source.text },
		      &merge->reply.source, (Span){ done, merge->reply.source.text.end },
		      span_of(""), out);
	return true;
}

/* Whether each function stands as deep in the reply as in the file, but for the unit. */
static bool keeps_nesting(const Merge *merge)
{
	statements_foreach(new, merge->reply.all) {
		const Statement *old = merge_target(merge, new);

		if (old && (!new->parent->parent != !old->parent->parent))
			return false;
	}
	return true;
}

bool whole_replace(Merge *merge, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) filled = g_string_new(NULL);
	Span old = merge->draft->text;

	if (line_is_blank(find_header(&merge->reply)))
		span_append(text, find_header(&merge->file));
	if (!keeps_nesting(merge))
		span_append(text, merge->reply.source.text);
	else if (!append_merged(merge, text, error))
		return false;
	old.end = lines_trim(old).end;
	if (!gaps_fill(merge->draft, old, span_of_string(text), filled, error))
		return false;
	draft_replace(merge->draft, old, span_of_string(filled));
	return true;
}
