/* A reply that is all of the file. One that lacks a part is merged instead, and deletes nothing. */
#include "code/merge/gaps.h"
#include "code/merge/merge.h"
#include "code/source/rows.h"

static Span first_line(const Statement *statement)
{
	Span text = statement->text;

	return span_trim(span_take_line(&text));
}

/* Whether the reply has the definition under another name, and no longer uses the old one. */
static bool is_renamed(const Merge *merge, const Statement *old)
{
	if (rows_has_word(merge->reply.source.text, span_of(old->name)))
		return false;
	statements_foreach(new, merge->reply.all) {
		g_autoptr(GString) text = NULL;

		if (new->kind != old->kind || merge_target(merge, new))
			continue;
		text = span_append(g_string_new(NULL), new->text);
		g_string_replace(text, new->name, old->name, 0);
		if (rows_are_alike(span_of_string(text), old->text, true))
			return true;
	}
	return false;
}

/* Whether the reply has each definition and each field. */
static bool has_definitions(const Merge *merge, const Statement *parent)
{
	statements_foreach(old, parent->children) {
		bool is_needed = statement_defines(old) || (old->name && parent->name);

		if (is_needed && !g_hash_table_contains(merge->taken, old)) {
			if (!is_renamed(merge, old) &&
			    (statement_defines(old) ||
			     !span_find(merge->reply.source.text, first_line(old))))
				return false;
		} else if ((old->kind == STATEMENT_CONTAINER || old->kind == STATEMENT_OTHER) &&
			   !has_definitions(merge, old)) {
			return false;
		}
	}
	return true;
}

/* Whether a statement at the top of `tree`, or a line anywhere, begins as this one does. */
static bool has_counterpart(const Scan *source, const Statement *statement, const Tree *tree)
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

/* An unused variable may be missing from a reply that only deletes, and shows the imports too. */
static bool may_drop_variable(const Merge *merge, const Statement *old)
{
	Span reply = merge->reply.source.text;

	return old->name && !g_str_equal(old->name, "exports") && imports_keeps_one(merge) &&
	       rows_count_shared(merge->draft->text, reply) == rows_count_lines(reply);
}

/* Another statement may be missing only where the reply copies one before it and one after. */
static bool has_statements(const Merge *merge)
{
	const Scan *file = &merge->file.source;
	const Statement *docstring = statement_find_docstring(file, merge->file.root);
	bool has_one = false, lacks_one = false;

	statements_foreach(old, merge->file.root->children) {
		if (old->kind == STATEMENT_IMPORT && !imports_may_drop(merge, old, &merge->reply))
			return false;
		if (old->kind == STATEMENT_IMPORT || statement_defines(old) || old == docstring) {
			has_one = has_one ||
				  (old->kind == STATEMENT_IMPORT && imports_keeps_one(merge));
		} else if (has_counterpart(file, old, &merge->reply)) {
			has_one = true;
			lacks_one = false;
		} else if (old->name &&
			   rows_has_word(merge->reply.source.text, span_of(old->name))) {
			return false;
		} else if (!may_drop_variable(merge, old)) {
			if (!has_one)
				return false;
			lacks_one = true;
		}
	}
	return !lacks_one;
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

bool whole_is_given(const Merge *merge)
{
	if (!merge->draft->shown_whole || g_hash_table_size(merge->superseded) > 0 ||
	    merge->reply.root->children->len == 0)
		return false;
	if (merge->draft->aim.start &&
	    (has_examples(merge) || !drops_import(merge) || !imports_keeps_one(merge)))
		return false;
	return has_definitions(merge, merge->file.root) && has_statements(merge);
}

/* The comments and the docstring that a file begins with. */
static Span find_header(const Tree *tree)
{
	const GPtrArray *children = tree->root->children;
	guint skip = statement_find_docstring(&tree->source, tree->root) ? 1 : 0;
	const Statement *first = children->len > skip ? children->pdata[skip] : NULL;
	Span text = tree->source.text;

	if (first)
		text.end = statement_defines(first) ? first->lead.start : first->text.start;
	return text;
}

/* The reply, with its functions as they would be by themselves. */
static bool append_merged(const Merge *merge, GString *out, GError **error)
{
	const Scan *reply = &merge->reply.source;
	Layout layout = merge_layout(merge, span_of(""), merge->draft->text);
	Span rest = reply->text;

	statements_foreach(new, merge->reply.all) {
		const Statement *old = merge_target(merge, new);

		/* One that moves into a class or out of a block cannot take its old depth. */
		if (!old || old->kind != STATEMENT_FUNCTION || new->lead.start < rest.start ||
		    !new->parent->parent != !old->parent->parent)
			continue;
		layout_append(&layout, reply, (Span){ rest.start, new->lead.start }, layout.indent,
			      out);
		if (!rewrite_statement(merge, new, old, out, error))
			return false;
		rest.start = new->text.end;
	}
	layout_append(&layout, reply, rest, layout.indent, out);
	return true;
}

bool whole_replace(Merge *merge, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) filled = g_string_new(NULL);
	Span old = lines_trim(merge->draft->text), header = find_header(&merge->file);

	if (line_is_blank(find_header(&merge->reply)) && header.end > old.start)
		span_append(text, (Span){ old.start, header.end });
	if (!append_merged(merge, text, error) ||
	    !gaps_fill(merge->draft, old, span_of_string(text), filled, error))
		return false;
	draft_replace(merge->draft, old, span_of_string(filled));
	return true;
}
