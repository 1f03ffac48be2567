/* Which statement of the file each one of the reply stands for. */
#include "base/error.h"
#include "code/merge/merge.h"
#include "code/source/rows.h"

enum {
	FITS = 1,
	AIMED = 2,
	SAME_TEXT = 4,
	SAME_HEAD = 8,
	SAME_SCOPE = 16,
};

static int head_end(const Statement *statement)
{
	return statement->opener >= 0 ? statement->opener : statement->last + 1;
}

/* Whether the tokens of the heads are the same, less decorators. */
static bool match_heads(const Merge *merge, const Statement *new, const Statement *old)
{
	int count = head_end(new) - new->core;

	if (count != head_end(old) - old->core)
		return false;
	for (int i = 0; i < count; i++) {
		if (!span_equal(merge->reply.source.tokens[new->core + i].text,
				merge->file.source.tokens[old->core + i].text))
			return false;
	}
	return true;
}

bool match_holds_known(const Merge *merge, const Statement *new)
{
	const Statement *old = merge_target(merge, new);

	if (old)
		return statement_defines(old);
	statements_foreach(child, new->children) {
		if (match_holds_known(merge, child))
			return true;
	}
	return false;
}

bool match_is_method(const Scan *source, const Statement *statement)
{
	int bracket = source_find(source, statement->core, head_end(statement), "(");

	if (statement->kind != STATEMENT_FUNCTION)
		return false;
	switch (source->language->syntax) {
	case SYNTAX_PYTHON:
		return source_is(source, bracket + 1, "self cls") ||
		       source_find(source, statement->first, statement->core, "staticmethod") >= 0;
	case SYNTAX_RUST:
		return source_find(source, bracket + 1, bracket + 5, "self") >= 0;
	case SYNTAX_SCRIPT:
		return source_find(source, statement->core, head_end(statement), "function = .") <
			       0 &&
		       source_token(source, bracket + 1)->kind != TOKEN_STRING;
	case SYNTAX_PHP:
		return !source_is(source, statement->core, "function");
	default:
		return source->language->syntax == SYNTAX_JAVA;
	}
}

bool match_is_aimed(const Merge *merge, const Statement *statement)
{
	return span_overlaps(merge->draft->aim, statement->text);
}

bool match_is_similar(const Statement *a, const Statement *b)
{
	Span one = { a->head.end, a->text.end }, other = { b->head.end, b->text.end };

	return 2 * rows_count_shared(one, other) >=
	       MAX(MAX(rows_count_lines(one), rows_count_lines(other)), 1);
}

/* What tells apart the functions of one property: 'g', 's' or 'd'; else 0. */
static char role_of(const Scan *source, const Statement *statement)
{
	int at = -1;

	if (source->language->syntax == SYNTAX_PYTHON)
		at = source_find(source, statement->first, statement->core,
				 "property getter setter deleter");
	else if (source->language->syntax == SYNTAX_SCRIPT)
		at = source_find(source, statement->core, statement->core + 2, "get set");
	if (at < 0 || source_is(source, at + 1, "( : = <"))
		return 0;
	return source_is(source, at, "property") ? 'g' : *source->tokens[at].text.start;
}

static bool is_near_aim(const Merge *merge, const Statement *old)
{
	const Statement *scope = statement_scope(old);

	return scope ? match_is_aimed(merge, scope) : true;
}

/* Whether the two may be one, by where they stand. */
static bool shares_scope(const Merge *merge, const Statement *new, const Statement *old)
{
	const Statement *scope = statement_scope(new), *old_scope = statement_scope(old);
	const char *owner = statement_owner(new), *old_owner = statement_owner(old);

	if (owner && g_strcmp0(owner, old_owner) == 0)
		return !scope || merge_target(merge, scope) || !old_scope || new->owner;
	/* A model may put a class of its own making around the function that it was asked for. */
	if (owner)
		return match_is_aimed(merge, old) && statement_defines(old) && (!new->owner) &&
		       (merge->file.source.language->syntax == SYNTAX_JAVA ||
			match_is_similar(new, old)) &&
		       !merge_target(merge, scope);
	if (match_is_aimed(merge, old))
		return !statement_is_local(old) || statement_defines(old);
	if (!old_owner)
		return !match_is_method(&merge->reply.source, new) ||
		       match_is_method(&merge->file.source, old);
	if (!statement_defines(new))
		return old_scope && !statement_is_local(old) && is_near_aim(merge, old) &&
		       merge->file.source.language->syntax != SYNTAX_PYTHON;
	if (match_is_similar(new, old))
		return true;
	if (old->owner || (match_is_method(&merge->file.source, old) &&
			   !match_is_method(&merge->reply.source, new)))
		return false;
	return is_near_aim(merge, old) || (!merge->draft->aim.start && !statement_is_local(old));
}

static bool shares_kind(const Merge *merge, const Statement *new, const Statement *old)
{
	Syntax syntax = merge->file.source.language->syntax;
	char role = role_of(&merge->reply.source, new),
	     old_role = role_of(&merge->file.source, old);

	if (role && old_role && role != old_role)
		return false;
	if (syntax == SYNTAX_RUST &&
	    (new->kind == STATEMENT_CONTAINER || old->kind == STATEMENT_CONTAINER))
		return new->kind == old->kind &&
		       (match_heads(merge, new, old) ||
			source_find(&merge->reply.source, new->core, new->opener, "for") < 0);
	if (new->kind == old->kind)
		return true;
	if (new->kind == STATEMENT_FUNCTION || old->kind == STATEMENT_FUNCTION)
		return syntax == SYNTAX_RUST && new->kind == STATEMENT_FUNCTION &&
		       old->kind == STATEMENT_VARIABLE;
	return syntax == SYNTAX_SCRIPT ? new->kind != STATEMENT_TYPE && old->kind != STATEMENT_TYPE
				       : statement_defines(new) && statement_defines(old);
}

static bool is_in_expected_scope(const Merge *merge, const Statement *new, const Statement *old)
{
	const Statement *scope = statement_scope(new), *old_scope = statement_scope(old);

	if (scope)
		return merge_target(merge, scope) == old_scope;
	if (match_is_aimed(merge, old) || (old_scope && match_is_aimed(merge, old_scope)))
		return true;
	return !old_scope && !match_is_method(&merge->reply.source, new);
}

static int score(const Merge *merge, const Statement *new, const Statement *old)
{
	const Language *language = merge->file.source.language;
	bool same_head,
		overloads = language->syntax == SYNTAX_JAVA || g_str_equal(language->fence, "cpp");

	if (g_strcmp0(new->name, old->name) != 0 || g_hash_table_contains(merge->taken, old) ||
	    !shares_kind(merge, new, old) || !shares_scope(merge, new, old))
		return 0;
	same_head = match_heads(merge, new, old);
	if (overloads && new->kind == STATEMENT_FUNCTION && !same_head &&
	    !match_is_aimed(merge, old) && !match_is_similar(new, old))
		return 0;
	return FITS + AIMED * match_is_aimed(merge, old) +
	       SAME_TEXT * rows_are_alike(new->text, old->text, true) + SAME_HEAD * same_head +
	       SAME_SCOPE * is_in_expected_scope(merge, new, old);
}

static int count_twins(const Merge *merge, const Statement *new)
{
	int count = 0;

	statements_foreach(other, new->parent->children)
		count += (other->kind == new->kind) && g_strcmp0(other->name, new->name) == 0 &&
			 !merge_target(merge, other);
	return count;
}

/* Twins, as in the branches of an #ifdef, pair in order when the reply has them all. */
static bool match_one(Merge *merge, const Statement *new, int wanted, GError **error)
{
	Statement *best = NULL, *first = NULL;
	int top = 0, ties = 0, twins = 0;

	statements_foreach(old, merge->file.all) {
		int points = score(merge, new, old);

		if (!points || (points & wanted) != wanted)
			continue;
		first = twins++ ? first : old;
		ties = points > top ? 1 : ties + (points == top);
		best = points > top ? old : best;
		top = MAX(top, points);
	}
	if (twins > 1 && twins == count_twins(merge, new) &&
	    first->parent->kind == best->parent->kind &&
	    statement_scope(first) == statement_scope(best))
		best = first;
	else if (ties > 1 && !(top & SAME_TEXT) && new->kind != STATEMENT_CONTAINER)
		return !statement_defines(new) ||
		       error_set(error, ERR_CONFLICT,
				 "'%s' is defined %d times; write it within its class, or use "
				 "SEARCH and REPLACE",
				 new->name, ties);
	if (best) {
		g_hash_table_insert(merge->targets, (void *)new, best);
		g_hash_table_add(merge->taken, best);
	}
	return true;
}

static bool begins_alike(const Scan *source, const Statement *a, const Scan *other,
			 const Statement *b)
{
	return a->kind == STATEMENT_OTHER && b->kind == STATEMENT_OTHER &&
	       span_equal(source->tokens[a->first].text, other->tokens[b->first].text);
}

/* A member without a name, such as `static {...}`, is known by its text or by its first word. */
static void match_unnamed(Merge *merge, const Statement *new, const Statement *scope)
{
	const Scan *reply = &merge->reply.source;
	Statement *found = NULL;
	int count = 0;

	statements_foreach(other, new->parent->children)
		count += begins_alike(reply, new, reply, other);
	statements_foreach(old, scope->children) {
		if (!begins_alike(reply, new, &merge->file.source, old))
			continue;
		found = old;
		count++;
		if (!g_hash_table_contains(merge->taken, old) &&
		    rows_are_alike(new->text, old->text, true)) {
			count = 2;
			break;
		}
	}
	if (count == 2 && found && !g_hash_table_contains(merge->taken, found)) {
		g_hash_table_insert(merge->targets, (void *)new, found);
		g_hash_table_add(merge->taken, found);
	}
}

/* A model that corrects itself writes the definition again, and means the later one. */
static void supersede(Merge *merge, const Statement *new)
{
	const Scan *reply = &merge->reply.source;

	if (!statement_defines(new) || merge_target(merge, new) ||
	    span_find(reply->text, span_of("#if")))
		return;
	statements_foreach(earlier, new->parent->children) {
		Statement *old = merge_target(merge, earlier);

		if (earlier == new)
			return;
		if (old && g_strcmp0(earlier->name, new->name) == 0 && (new->first == new->core) &&
		    match_heads(merge, new, old)) {
			g_hash_table_insert(merge->targets, (void *)new, old);
			g_hash_table_add(merge->superseded, earlier);
		}
	}
}

/* Those with the same head come first, so that an overload cannot take another's place. */
static bool match_children(Merge *merge, const Statement *parent, GError **error)
{
	for (int pass = 0; pass < 2; pass++) {
		statements_foreach(new, parent->children) {
			if (new->name && !merge_target(merge, new) &&
			    !match_one(merge, new, pass ? FITS : SAME_HEAD, error))
				return false;
			if (pass)
				supersede(merge, new);
		}
	}
	statements_foreach(new, parent->children) {
		const Statement *old = merge_target(merge, new);
		bool opens = old ? old->kind == STATEMENT_CONTAINER
				 : new->kind == STATEMENT_CONTAINER || new->kind == STATEMENT_OTHER;

		if (opens && !match_children(merge, new, error))
			return false;
		if (new->kind == STATEMENT_OTHER && merge_target(merge, parent) &&
		    !match_holds_known(merge, new))
			match_unnamed(merge, new, merge_target(merge, parent));
	}
	return true;
}

bool match_statements(Merge *merge, GError **error)
{
	return match_children(merge, merge->reply.root, error);
}
