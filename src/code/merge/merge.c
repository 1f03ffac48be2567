#include "code/merge/merge.h"

#include "base/error.h"
#include "code/source/literals.h"
#include "code/source/rows.h"

/* Matching takes time with the product of the two counts. */
#define MAX_PAIRS 50000000

static void merge_clear(Merge *merge)
{
	tree_clear(&merge->file);
	tree_clear(&merge->reply);
	g_hash_table_unref(merge->targets);
	g_hash_table_unref(merge->taken);
	g_hash_table_unref(merge->superseded);
	g_string_free(merge->placed, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merge, merge_clear)

/* Whether the aim is lines in which no definition begins. */
static bool aims_at_lines(const Merge *merge, bool *within_function)
{
	const Scan *file = &merge->file.source;

	statements_foreach(old, merge->file.all) {
		if (!statement_defines(old) || statement_is_local(old))
			continue;
		if (span_holds(merge->draft->aim, file->tokens[old->core].text))
			return false;
		if (old->kind != STATEMENT_CONTAINER && match_is_aimed(merge, old))
			*within_function = true;
	}
	return merge->draft->aim.start;
}

/* Of the runs of lines between known definitions, the one that is most like the aim. */
static Span find_rewritten_lines(const Merge *merge)
{
	const GPtrArray *children = merge->reply.root->children;
	Span run = merge->reply.source.text, best = { 0 };
	int most = 0;

	for (guint i = 0; i <= children->len; i++) {
		const Statement *new = i < children->len ? children->pdata[i] : NULL;
		int shared;

		if (new && !match_holds_known(merge, new))
			continue;
		run.end = new ? new->lead.start : merge->reply.source.text.end;
		shared = rows_count_shared(merge->draft->aim, run);
		best = shared > most ? run : best;
		most = MAX(most, shared);
		run.start = new ? new->text.end : run.end;
	}
	return best;
}

/* The lines for the aim come with definitions, which are placed as ever. */
static bool replace_among_definitions(Merge *merge, Span lines, GError **error)
{
	statements_foreach(new, merge->reply.root->children) {
		if (match_holds_known(merge, new) && !place_statement(merge, new, error))
			return false;
	}
	return lines_replace(merge->draft, merge->draft->aim, lines, error);
}

static bool has_definition(const Tree *tree)
{
	statements_foreach(statement, tree->all) {
		if (statement_defines(statement))
			return true;
	}
	return false;
}

static bool is_only_imports(const Tree *tree)
{
	statements_foreach(statement, tree->root->children) {
		if (statement->kind != STATEMENT_IMPORT)
			return false;
	}
	return true;
}

/* A reply that lacks an import which the file needs only adds to the others. */
static bool lacks_needed_import(const Merge *merge)
{
	statements_foreach(old, merge->file.root->children) {
		if (old->kind == STATEMENT_IMPORT && span_holds(merge->draft->aim, old->text) &&
		    !imports_may_drop(merge, old, &merge->file))
			return true;
	}
	return false;
}

/* The first imports in a row that lie in `lines`; or NULLs. */
static Span find_imports(const Tree *tree, Span lines)
{
	Span run = { 0 };

	statements_foreach(statement, tree->root->children) {
		if (statement->kind == STATEMENT_IMPORT && span_holds(lines, statement->text))
			run = (Span){ run.start ? run.start : statement->text.start,
				      statement->text.end };
		else if (run.start)
			break;
	}
	return run;
}

static bool merge_parts(Merge *merge, GError **error)
{
	bool only_imports = merge->trust == TRUST_ALL && is_only_imports(&merge->reply);
	Span aimed = find_imports(&merge->file, merge->draft->aim);
	int imports = 0;

	if (!place_statements(merge, error))
		return false;
	if (aimed.start && merge->trust == TRUST_ALL && imports_keeps_one(merge) &&
	    !lacks_needed_import(merge))
		return lines_replace(merge->draft, aimed,
				     find_imports(&merge->reply, merge->reply.source.text), error);
	if (merge->placed->len > 0 || only_imports)
		imports = imports_add(merge, only_imports);
	return merge->placed->len > 0 || imports > 0 ||
	       match_holds_known(merge, merge->reply.root) ||
	       error_set(
		       error, ERR_NOT_FOUND,
		       "the reply holds no definition for '%s'; write a whole one, with its first "
		       "line, in a code block",
		       merge->draft->path);
}

/* Only a definition's head was asked for, and the reply too ends where a body begins. */
static bool is_head_for_head(const Merge *merge)
{
	const GPtrArray *children = merge->reply.root->children;
	const Statement *new = children->len == 1 ? children->pdata[0] : NULL;
	const SourceToken *tokens = merge->file.source.tokens;
	Span aim = merge->draft->aim;

	if (!new || new->opener != new->last || !aim.start)
		return false;
	statements_foreach(old, merge->file.all) {
		if (old->opener >= 0 && tokens[old->opener].text.end == span_trim(aim).end &&
		    span_holds(aim, tokens[old->core].text))
			return true;
	}
	return false;
}

static bool merge_lines(Merge *merge, bool within_function, GError **error)
{
	Span lines = find_rewritten_lines(merge);
	bool has_known = match_holds_known(merge, merge->reply.root);

	if (lacks_needed_import(merge) || (has_known && within_function) ||
	    (!lines.start && has_definition(&merge->reply)))
		return merge_parts(merge, error);
	if (has_known)
		return replace_among_definitions(merge, lines, error);
	return lines_replace(merge->draft, merge->draft->aim, merge->reply.source.text, error);
}

static bool choose_way(Merge *merge, GError **error)
{
	FileDraft *draft = merge->draft;
	Span code = merge->reply.source.text;
	bool within_function = false, is_script = !has_definition(&merge->file);

	if (merge->trust != TRUST_ALL)
		return merge_parts(merge, error);
	if (is_head_for_head(merge))
		return lines_replace(draft, draft->aim, code, error);
	if (!is_script && whole_is_given(merge))
		return whole_replace(merge, error);
	if (aims_at_lines(merge, &within_function))
		return merge_lines(merge, within_function, error);
	if (is_script && draft->shown_whole &&
	    (!has_definition(&merge->reply) || rows_count_shared(draft->text, code) > 0))
		return lines_replace(draft, draft->text, code, error);
	return merge_parts(merge, error);
}

/* Where statements end with a sign, a sentence before the code would be taken for its start. */
static Span skip_sentences(const Language *language, Span code)
{
	for (Span rest = code; language->syntax != SYNTAX_PYTHON && rest.start < rest.end;) {
		Span line = span_trim(span_take_line(&rest));

		if (line.start < line.end &&
		    (!literal_is_word(*line.start) || !literal_is_among(line.end[-1], ".:!?")))
			break;
		code = rest;
	}
	return code;
}

bool merge_block(FileDraft *draft, Span code, Trust trust, GError **error)
{
	g_auto(Merge) merge = { draft,
				trust,
				.targets = g_hash_table_new(NULL, NULL),
				.taken = g_hash_table_new(NULL, NULL),
				.superseded = g_hash_table_new(NULL, NULL),
				.placed = g_string_new(NULL) };

	if (trust == TRUST_NAMES)
		code = skip_sentences(draft->language, code);
	tree_parse(&merge.file, draft->language, draft->text);
	tree_parse(&merge.reply, draft->language, lines_trim(code));
	if ((guint64)merge.file.all->len * merge.reply.all->len > MAX_PAIRS)
		return error_set(error, ERR_LIMIT,
				 "the block is too long; write only what changes");
	merge.unit = layout_find_unit(&merge.file.source);
	merge.own_unit = layout_find_unit(&merge.reply.source);
	if (span_length(merge.unit) == 0)
		merge.unit = merge.own_unit;
	if (span_length(merge.unit) == 0)
		merge.unit = span_of(draft->language->unit ? draft->language->unit : "    ");
	return match_statements(&merge, error) && choose_way(&merge, error);
}
