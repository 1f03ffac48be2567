/* Which statements of a reply are meant for the file, and putting each in its place. */
#include "base/error.h"
#include "code/merge/merge.h"
#include "code/source/rows.h"

#define SHORT_DEFINITION 3

static bool has_words_of(const Scan *source, int first, int last, Span text)
{
	for (int i = first; i <= last; i++) {
		if (source->tokens[i].kind == TOKEN_WORD &&
		    !rows_has_word(text, source->tokens[i].text))
			return false;
	}
	return true;
}

static bool names_new_definition(const Merge *merge, const Statement *statement)
{
	statements_foreach(new, merge->reply.root->children) {
		if (statement_defines(new) && new != statement && !merge_target(merge, new) &&
		    rows_has_word(statement->text, span_of(new->name)))
			return true;
	}
	return false;
}

static bool is_test(const Statement *statement)
{
	return statement_defines(statement) && g_ascii_strncasecmp(statement->name, "test", 4) == 0;
}

/* A `main` or a test that follows the code that was asked for only shows how to use it. */
static bool is_example(const Merge *merge, const Statement *new, bool follows_code)
{
	const Statement *old = merge_target(merge, new);
	bool has_tests = false;

	if (!follows_code || (old && (match_is_aimed(merge, old) || match_is_similar(new, old))))
		return false;
	if (g_str_equal(new->name, "main") || g_str_equal(new->name, "Main"))
		return merge->draft->aim.start || !old;
	statements_foreach(other, merge->file.all)
		has_tests = has_tests || is_test(other);
	return is_test(new) && !has_tests && merge->draft->aim.start;
}

/* Variables or prototypes are what is new if they are all that a reply for the file holds. */
static bool only_declares(const Merge *merge)
{
	statements_foreach(new, merge->reply.root->children) {
		if ((!new->name ? new->kind != STATEMENT_IMPORT : statement_defines(new)) ||
		    line_depth(new->text) > 0)
			return false;
	}
	return !merge->draft->aim.start;
}

static bool is_wanted_variable(const Merge *merge, const Statement *new, bool follows_code)
{
	const Statement *old = merge_target(merge, new);
	const Scan *reply = &merge->reply.source;

	if (old)
		return !follows_code || new->parent->name || match_is_aimed(merge, old) ||
		       has_words_of(&merge->file.source, old->first, old->last, new->text);
	if (merge_target(merge, new->parent) || only_declares(merge))
		return true;
	if (source_is(reply, new->first, "exports module"))
		return !g_str_equal(new->name, "exports") && names_new_definition(merge, new) &&
		       rows_has_word(merge->draft->text, span_of("exports"));
	statements_foreach(other, merge->reply.root->children) {
		bool is_user =
			other->name && other != new && (statement_defines(other) || !follows_code);

		if (is_user && rows_has_word(other->text, span_of(new->name)) &&
		    !is_example(merge, other, true))
			return !follows_code || !names_new_definition(merge, new) ||
			       !rows_has_word(new->text, span_of(other->name));
	}
	return false;
}

static bool replace(Merge *merge, const Statement *new, const Statement *old, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!rewrite_statement(merge, new, old, text, error))
		return false;
	/* A copy of a neighbour does not get to tidy its blanks. */
	if (match_is_aimed(merge, old) ||
	    !rows_are_alike(statement_with_lead(old), span_of_string(text), false))
		draft_replace(merge->draft, statement_with_lead(old), span_of_string(text));
	return true;
}

/* A head that only lacks something, such as a base class, was shortened and not changed. */
static void merge_head(Merge *merge, const Statement *new, const Statement *old)
{
	const Scan *reply = &merge->reply.source, *file = &merge->file.source;
	const Statement *docstring = statement_find_docstring(reply, new);
	const Statement *old_docstring = statement_find_docstring(file, old);
	Layout layout = merge_layout(merge, line_indent(old->text), old->text);
	g_autoptr(GString) text = g_string_new(NULL);
	Span head = old->head;

	if (new->first == new->core)
		head.start = file->lines[file->tokens[old->core].line].text.start;
	if (new->opener >= 0 && new->head.end < new->text.end && old->head.end < old->text.end &&
	    !has_words_of(reply, new->first, new->opener, old->head)) {
		layout_append(&layout, reply, new->head, line_indent(new->text), text);
		draft_replace(merge->draft, head, span_of_string(text));
		span_append(merge->placed, new->head);
	}
	/* The docstring is replaced only by one that is no abridgement. */
	if (docstring &&
	    (!old_docstring || (span_holds(merge->draft->aim, old->head) &&
				span_length(span_trim(docstring->text)) >=
					span_length(span_trim(old_docstring->text))))) {
		layout.old = old_docstring ? old_docstring->text
					   : (Span){ old->head.end, old->head.end };
		layout.indent = line_indent(((Statement *)old->children->pdata[0])->text);
		layout_append(&layout, reply, docstring->text, line_indent(docstring->text),
			      g_string_truncate(text, 0));
		draft_replace(merge->draft, layout.old, span_of_string(text));
		span_append(merge->placed, docstring->text);
	}
}

static bool holds_aimed(const Merge *merge)
{
	statements_foreach(new, merge->reply.all) {
		const Statement *old = merge_target(merge, new);

		if (old && old->kind != STATEMENT_CONTAINER && match_is_aimed(merge, old))
			return true;
	}
	return false;
}

/* To make its code complete, a model invents what it was not shown. That must replace nothing. */
static bool is_stand_in(const Merge *merge, const Statement *new)
{
	const Statement *old = merge_target(merge, new);

	if (!old)
		return new->name && !statement_owner(new) &&
		       !match_is_method(&merge->reply.source, new) &&
		       match_holds_known(merge, merge->reply.root) &&
		       imports_bind(&merge->file, span_of(new->name));
	return !merge->draft->shown_whole && !match_is_aimed(merge, old) &&
	       rows_count_lines(old->text) > SHORT_DEFINITION && holds_aimed(merge) &&
	       old->kind != STATEMENT_CONTAINER &&
	       rows_count_shared((Span){ old->head.end, old->text.end }, new->text) == 0;
}

/* What a stream that was stopped after one definition has of the next. */
static bool is_leftover(const Merge *merge, const Statement *new)
{
	const GPtrArray *siblings = merge->reply.root->children;

	return siblings->len > 1 && new == siblings->pdata[siblings->len - 1] &&
	       statement_defines(siblings->pdata[siblings->len - 2]) &&
	       span_count_lines(new->text) == 1 && (new->unfinished || new->opener == new->last);
}

static bool place_children(Merge *merge, const Statement *parent, GError **error);

bool place_statement(Merge *merge, const Statement *new, GError **error)
{
	const Statement *old = merge_target(merge, new);
	bool has_members = old && old->kind == STATEMENT_CONTAINER && old->children->len > 0 &&
			   !(old->last == old->opener + 1 &&
			     source_is(&merge->file.source, old->last, "pass"));

	if (new->children->len > 0 && (has_members || (!old && match_holds_known(merge, new)))) {
		if (old)
			merge_head(merge, new, old);
		return place_children(merge, new, error);
	}
	if (new->unfinished)
		return error_set(error, ERR_INVALID,
				 "'%s' is not closed, or its brackets do not pair; write all of it",
				 new->name ? new->name : "the code");
	/* A string without an end makes the rest of the file seem a part of it. */
	if (old && old->unfinished &&
	    rows_count_lines(old->text) > rows_count_lines(new->text) + SHORT_DEFINITION)
		return error_set(error, ERR_INVALID,
				 "the end of '%s' in the file is unclear; use SEARCH and REPLACE",
				 new->name ? new->name : "the code");
	if (has_members && new->kind == STATEMENT_CONTAINER)
		return true;
	span_append(merge->placed, new->text);
	return old ? replace(merge, new, old, error) : insert_statement(merge, new, error);
}

/* Whether a statement without a name is a part of a class, and more than a filler. */
static bool is_member(const Merge *merge, const Statement *new)
{
	const Statement *scope = merge_target(merge, new->parent);
	const Scan *reply = &merge->reply.source;
	bool is_shorthand = (new->last - new->first <= 1) && new->in_list;

	if (!scope || reply->tokens[new->first].kind == TOKEN_DIRECTIVE ||
	    new == statement_find_docstring(reply, new->parent) ||
	    (source_is(reply, new->first, "... pass \u2026") && new->first == new->last))
		return false;
	if (merge_target(merge, new))
		return !is_shorthand;
	if (is_shorthand)
		return !rows_has_word(scope->text, reply->tokens[new->first].text);
	return rows_count_shared(scope->text, new->text) == 0;
}

static bool is_wanted(const Merge *merge, const Statement *new, bool follows_code)
{
	if (!new->name)
		return match_holds_known(merge, new) || is_member(merge, new);
	if (g_hash_table_contains(merge->superseded, new) || is_stand_in(merge, new) ||
	    is_leftover(merge, new))
		return false;
	if (merge->trust != TRUST_ALL && !match_holds_known(merge, merge->reply.root) &&
	    !(merge->trust == TRUST_FURTHER && statement_defines(new) &&
	      rows_has_word(merge->draft->text, span_of(new->name))))
		return false;
	return statement_defines(new) ? !is_example(merge, new, follows_code)
				      : is_wanted_variable(merge, new, follows_code);
}

static bool place_children(Merge *merge, const Statement *parent, GError **error)
{
	bool follows_code = false;

	statements_foreach(new, parent->children) {
		if (is_wanted(merge, new, follows_code) && !place_statement(merge, new, error))
			return false;
		follows_code = follows_code || statement_defines(new);
	}
	return true;
}

bool place_statements(Merge *merge, GError **error)
{
	return place_children(merge, merge->reply.root, error);
}
