/* Where a statement goes that the file lacks. */
#include "base/error.h"
#include "code/merge/merge.h"
#include "code/source/literals.h"
#include "code/source/rows.h"

typedef struct {
	const Statement *neighbour; /* NULL in an empty scope */
	bool before;
} Place;

static bool is_class(const Scan *source, const Statement *scope)
{
	return scope && scope->kind == STATEMENT_CONTAINER &&
	       source_find(source, scope->core, scope->opener,
			   "namespace mod describe suite context define") < 0;
}

/* The innermost definition that the aim lies in, or the last that it holds; or NULL. */
static const Statement *find_aimed(const Merge *merge)
{
	const Statement *found = NULL;

	statements_foreach(old, merge->file.all) {
		if (statement_defines(old) && !statement_is_local(old) &&
		    match_is_aimed(merge, old))
			found = old;
	}
	return found;
}

/* The place beside the nearest statement of the reply that the file has too. */
static Place find_by_siblings(const Merge *merge, const Statement *new)
{
	Place place = { 0 };
	bool passed = false;

	statements_foreach(sibling, new->parent->children) {
		const Statement *old = merge_target(merge, sibling);

		passed = passed || sibling == new;
		if (old && (statement_defines(old) || !statement_defines(new)) &&
		    (!passed || !place.neighbour))
			place = (Place){ old, passed };
	}
	return place;
}

/* After the last of its kind, which is before what exports or runs the definitions. */
static Place find_in_scope(const Merge *merge, const Statement *scope, const Statement *new)
{
	const Scan *file = &merge->file.source;
	Place place = { 0 }, last = { 0 };

	statements_foreach(old, scope->children) {
		bool closes = g_strcmp0(old->name, "main") == 0 ||
			      g_strcmp0(old->name, "exports") == 0 ||
			      source_is(file, old->first + 1, "__name__") ||
			      (old == scope->children->pdata[scope->children->len - 1] &&
			       literal_begins(old->text, "#endif"));

		if (closes && !last.before)
			last = (Place){ old, true };
		else if (!closes && statement_defines(old) == statement_defines(new) && old->name)
			place = (Place){ old, false };
		if (!last.before)
			last.neighbour = old;
		if (!place.neighbour && statement_defines(old) && !statement_defines(new))
			return (Place){ old, true };
	}
	return place.neighbour ? place : last;
}

static const Statement *find_only_class(const Merge *merge)
{
	const Statement *found = NULL;

	statements_foreach(old, merge->file.all) {
		if (!is_class(&merge->file.source, old) || statement_scope(old))
			continue;
		if (found)
			return NULL;
		found = old;
	}
	return found;
}

/* Out of functions and conditions and, unless it is for a member, out of classes. */
static const Statement *climb(const Scan *file, const Statement *old, bool for_member)
{
	while (old->parent->parent &&
	       (statement_is_local(old) || (!for_member && is_class(file, statement_scope(old))) ||
		(old->parent->kind == STATEMENT_OTHER && file->language->syntax == SYNTAX_PYTHON)))
		old = old->parent;
	return old;
}

/* The text that the statement will have. */
static Span future_text(const Merge *merge, const Statement *old)
{
	if (g_hash_table_contains(merge->taken, old)) {
		statements_foreach(new, merge->reply.all) {
			if (merge_target(merge, new) == old)
				return new->text;
		}
	}
	return old->text;
}

/* C wants a name before any use; other languages before a use that runs as the file is loaded. */
static Place move_before_use(const Merge *merge, const Statement *new, Place place)
{
	Syntax syntax = merge->file.source.language->syntax;
	bool any_use = syntax == SYNTAX_C || !statement_defines(new);

	if (!any_use && syntax != SYNTAX_PYTHON && syntax != SYNTAX_SHELL &&
	    syntax != SYNTAX_SCRIPT)
		return place;
	statements_foreach(old, place.neighbour->parent->children) {
		Span text =
			any_use || !statement_defines(old) ? future_text(merge, old) : old->head;

		if (old->kind != STATEMENT_IMPORT &&
		    merge->file.source.tokens[old->first].kind != TOKEN_STRING &&
		    g_strcmp0(old->name, "__all__") != 0 && rows_has_word(text, span_of(new->name)))
			return (Place){ old, true };
		if (old == place.neighbour)
			break;
	}
	return place;
}

/* A variable comes after the definitions that its value needs. */
static Place move_after_needs(const Statement *new, Place place)
{
	statements_foreach(old, place.neighbour->parent->children) {
		if (old->name && old->first >= place.neighbour->first &&
		    rows_has_word(new->text, span_of(old->name)))
			place = (Place){ old };
	}
	return place;
}

static Place find_place(const Merge *merge, const Statement *new, const Statement **scope)
{
	const Scan *file = &merge->file.source;
	const Statement *aimed = find_aimed(merge);
	Place place = find_by_siblings(merge, new);
	bool is_member = match_is_method(&merge->reply.source, new) ||
			 (file->language->syntax == SYNTAX_JAVA && !statement_defines(new));

	*scope = merge_target(merge, new->parent);
	if (*scope && place.neighbour && place.neighbour->parent == *scope)
		return place;
	if (*scope)
		return aimed && aimed->parent == *scope && statement_defines(new) &&
				       !span_holds(merge->draft->aim, (*scope)->text)
			       ? (Place){ aimed }
			       : find_in_scope(merge, *scope, new);
	is_member = is_member ||
		    (span_length(line_indent(new->text)) > 0 && new->kind == STATEMENT_FUNCTION);
	place.neighbour = place.neighbour ? place.neighbour : aimed;
	if (is_member && (!place.neighbour || (!statement_scope(place.neighbour) &&
					       !match_is_method(file, place.neighbour)))) {
		*scope = is_class(file, place.neighbour) ? place.neighbour : find_only_class(merge);
		if (*scope || match_is_method(&merge->reply.source, new))
			return *scope ? find_in_scope(merge, *scope, new) : (Place){ 0 };
	}
	*scope = merge->file.root;
	if (place.neighbour)
		place.neighbour = climb(file, place.neighbour, is_member);
	if (place.neighbour && !statement_defines(new) && !is_member &&
	    statement_defines(place.neighbour) && place.before)
		return find_in_scope(merge, place.neighbour->parent, new);
	if (place.neighbour && g_strcmp0(place.neighbour->name, "exports") == 0)
		place.before =
			statement_defines(new) && place.neighbour->kind != STATEMENT_FUNCTION;
	return place.neighbour ? place : find_in_scope(merge, *scope, new);
}

static int count_blank_lines_before(const Merge *merge, const Statement *old)
{
	Span text = merge->file.source.text;
	int count = 0;

	for (const char *at = old->lead.start;
	     at > text.start && line_is_blank(span_line_at(text, at - 1)); count++)
		at = span_line_at(text, at - 1).start;
	return count;
}

/* As many as the file leaves before a definition that follows something else. */
static int count_spacing(const Merge *merge, const Statement *scope)
{
	bool is_wide = merge->file.source.language->syntax == SYNTAX_PYTHON && !scope->parent;
	int count = is_wide ? 2 : 1;

	for (guint i = 1; i < scope->children->len; i++) {
		const Statement *old = scope->children->pdata[i];

		if (statement_defines(old) && statement_defines(scope->children->pdata[i - 1]))
			count = MIN(count_blank_lines_before(merge, old), 2);
	}
	return count;
}

static void append_code(const Merge *merge, const Statement *new, Span indent, GString *out)
{
	Layout layout = merge_layout(merge, indent, span_of(""));
	Span lead = span_trim(new->lead);
	bool elides = span_find(lead, span_of("...")) && span_count_lines(lead) == 1;

	layout_append(&layout, &merge->reply.source, elides ? new->text : statement_with_lead(new),
		      line_indent(new->text), out);
}

static bool insert_first(Merge *merge, const Statement *new, const Statement *scope, GError **error)
{
	g_autoptr(GString) indent = span_append(g_string_new(NULL), line_indent(scope->head));
	g_autoptr(GString) text = g_string_new(NULL);

	if (scope->parent && scope->head.end == scope->text.end)
		return error_set(error, ERR_INVALID,
				 "'%s' stands on one line; change it with SEARCH and REPLACE",
				 scope->name);
	if (scope->parent)
		span_append(indent, merge->unit);
	append_code(merge, new, span_of_string(indent), text);
	draft_insert(merge->draft, scope->parent ? scope->head.end : scope->text.end,
		     span_of_string(text));
	return true;
}

static void insert_beside(Merge *merge, const Statement *new, Place place)
{
	const Statement *neighbour = place.neighbour;
	g_autoptr(GString) text = g_string_new(NULL);
	int spacing = count_spacing(merge, neighbour->parent);

	if (!statement_defines(new) && !statement_defines(neighbour))
		spacing = 0;
	/* The last member of a list may lack its comma. */
	if (neighbour->in_list && !source_is(&merge->file.source, neighbour->last, ","))
		place.before = true;
	append_code(merge, new, line_indent(neighbour->text), text);
	if (neighbour->in_list && !source_is(&merge->reply.source, new->last, ","))
		g_string_insert_c(
			text,
			(gssize)text->len -
				(new->text.end - merge->reply.source.tokens[new->last].text.end),
			',');
	for (; spacing > 0; spacing--)
		g_string_insert_c(text, place.before ? -1 : 0, '\n');
	draft_insert(merge->draft, place.before ? neighbour->lead.start : neighbour->text.end,
		     span_of_string(text));
}

bool insert_statement(Merge *merge, const Statement *new, GError **error)
{
	const Statement *scope;
	Place place = find_place(merge, new, &scope);

	if (!scope)
		return error_set(error, ERR_CONFLICT,
				 "the class of '%s' is unclear; write it within its class",
				 new->name);
	if (!place.neighbour)
		return insert_first(merge, new, scope, error);
	if (new->name && !new->owner && !is_class(&merge->file.source, place.neighbour->parent)) {
		place = move_before_use(merge, new, place);
		place = statement_defines(new) ? place : move_after_needs(new, place);
	}
	insert_beside(merge, new, place);
	return true;
}
