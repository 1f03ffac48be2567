#include "code/merge.h"

#include "base/error.h"
#include "code/gaps.h"
#include "code/layout.h"

/* Matching takes time with the product of the two counts. */
#define MAX_PAIRS 50000000

static void merge_clear(Merge *merge)
{
	tree_clear(&merge->file);
	tree_clear(&merge->reply);
	g_hash_table_unref(merge->targets);
	g_hash_table_unref(merge->taken);
	g_string_free(merge->placed, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merge, merge_clear)

/* Whether it is, or holds, a definition that the file has. */
static bool holds_known(const Merge *merge, const Statement *new)
{
	const Statement *old = merge_target(merge, new);

	if (old)
		return statement_defines(old);
	statements_foreach(child, new->children) {
		if (holds_known(merge, child))
			return true;
	}
	return false;
}

static bool has_words_of(const Source *source, int first, int last, Span text)
{
	for (int i = first; i <= last; i++) {
		if (source->tokens[i].kind == TOKEN_WORD &&
		    !gaps_has_word(text, source->tokens[i].text))
			return false;
	}
	return true;
}

static bool names_new_definition(const Merge *merge, const Statement *statement)
{
	statements_foreach(new, merge->reply.root->children) {
		if (statement_defines(new) && new != statement && !merge_target(merge, new) &&
		    gaps_has_word(statement->text, span_of(new->name)))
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

static bool is_wanted_variable(const Merge *merge, const Statement *new, bool follows_code)
{
	const Statement *old = merge_target(merge, new);
	const Source *reply = &merge->reply.source;

	if (old)
		return !follows_code || new->parent->name || match_is_aimed(merge, old) ||
		       has_words_of(&merge->file.source, old->first, old->last, new->text);
	if (merge_target(merge, new->parent))
		return true;
	if (source_is(reply, new->first, "exports module"))
		return !g_str_equal(new->name, "exports") && names_new_definition(merge, new) &&
		       gaps_has_word(merge->draft->text, span_of("exports"));
	statements_foreach(other, merge->reply.root->children) {
		bool is_user = other->name && other != new && !is_example(merge, other, true) &&
			       (statement_defines(other) || !follows_code);

		if (is_user && gaps_has_word(other->text, span_of(new->name)))
			return !follows_code || !names_new_definition(merge, new) ||
			       !gaps_has_word(new->text, span_of(other->name));
	}
	return false;
}

static bool replace(Merge *merge, const Statement *new, const Statement *old, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!rewrite_statement(merge, new, old, text, error))
		return false;
	draft_replace(merge->draft, statement_with_lead(old), span_of_string(text));
	return true;
}

/* A head that only lacks something, such as a base class, was shortened and not changed. */
static void merge_head(Merge *merge, const Statement *new, const Statement *old)
{
	const Source *reply = &merge->reply.source, *file = &merge->file.source;
	const Statement *docstring = rewrite_find_docstring(reply, new);
	const Statement *old_docstring = rewrite_find_docstring(file, old);
	Layout layout = { line_indent(old->text), merge->unit, old->text };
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
	if (docstring && !old_docstring && old->children->len > 0) {
		layout.indent = line_indent(((Statement *)old->children->pdata[0])->text);
		layout_append(&layout, reply, docstring->text, line_indent(docstring->text),
			      g_string_truncate(text, 0));
		draft_insert(merge->draft, old->head.end, span_of_string(text));
	}
}

static bool place_children(Merge *merge, const Statement *parent, Trust trust, GError **error);

static bool place(Merge *merge, const Statement *new, Trust trust, GError **error)
{
	const Statement *old = merge_target(merge, new);

	if (new->unfinished &&
	    !(new->kind == STATEMENT_CONTAINER &&holds_known(merge, new) && new->children->len > 0))
		return error_set(error, ERR_INVALID, "'%s' is not closed; write all of it",
				 new->name ? new->name : "the code");
	if (old && old->kind == STATEMENT_CONTAINER && old->children->len > 0 &&
	    new->children->len > 0) {
		merge_head(merge, new, old);
		g_string_append_c(merge->placed, '\n');
		return place_children(merge, new, trust, error);
	}
	if (!old && holds_known(merge, new))
		return place_children(merge, new, trust, error);
	if (old && old->kind == STATEMENT_CONTAINER && old->children->len > 0 &&
	    new->kind == STATEMENT_CONTAINER)
		return true;
	if (!old && trust != TRUST_ALL && !holds_known(merge, merge->reply.root) &&
	    !(trust == TRUST_FURTHER && gaps_has_word(merge->draft->text, span_of(new->name))))
		return true;
	span_append(merge->placed, new->text);
	return old ? replace(merge, new, old, error) : insert_statement(merge, new, error);
}

/* In an object of exports, a name by itself is a member. */
static bool is_new_shorthand(const Merge *merge, const Statement *new)
{
	const Statement *scope = merge_target(merge, new->parent);
	const Token *token = &merge->reply.source.tokens[new->first];

	return new->in_list &&scope && token->kind == TOKEN_WORD &&new->last - new->first <= 1 &&
	       !gaps_has_word(scope->text, token->text);
}

static bool place_children(Merge *merge, const Statement *parent, Trust trust, GError **error)
{
	bool follows_code = false;

	statements_foreach(new, parent->children) {
		bool wanted = statement_defines(new) ? !is_example(merge, new, follows_code)
			      : new->name ? is_wanted_variable(merge, new, follows_code) &&
						    (trust == TRUST_ALL ||
						     holds_known(merge, merge->reply.root))
					  : holds_known(merge, new) || is_new_shorthand(merge, new);

		if (wanted && !place(merge, new, trust, error))
			return false;
		follows_code = follows_code || statement_defines(new);
	}
	return true;
}

/* Whether the aim is lines in which no definition begins. */
static bool aims_at_lines(const Merge *merge, bool *within_function)
{
	const Source *file = &merge->file.source;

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

		if (new && !holds_known(merge, new))
			continue;
		run.end = new ? new->lead.start : merge->reply.source.text.end;
		shared = gaps_count_shared(merge->draft->aim, run);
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
		if (holds_known(merge, new) && !place(merge, new, TRUST_ALL, error))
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

static bool merge_parts(Merge *merge, Trust trust, GError **error)
{
	bool only_imports = trust == TRUST_ALL && is_only_imports(&merge->reply);
	int imports = 0;

	if (!place_children(merge, merge->reply.root, trust, error))
		return false;
	if (merge->placed->len > 0 || only_imports)
		imports = imports_add(merge, only_imports);
	return merge->placed->len > 0 || imports > 0 ||
	       error_set(
		       error, ERR_NOT_FOUND,
		       "the reply holds no definition for '%s'; write a whole one, with its first "
		       "line, in a code block",
		       merge->draft->path);
}

static bool choose_way(Merge *merge, Trust trust, GError **error)
{
	Draft *draft = merge->draft;
	bool within_function = false;
	Span lines;

	if (trust != TRUST_ALL)
		return merge_parts(merge, trust, error);
	if (whole_is_given(merge) && has_definition(&merge->file))
		return whole_replace(merge, error);
	if (aims_at_lines(merge, &within_function)) {
		lines = find_rewritten_lines(merge);
		if (holds_known(merge, merge->reply.root) && lines.start && !within_function)
			return replace_among_definitions(merge, lines, error);
		if (!holds_known(merge, merge->reply.root) &&
		    (lines.start || !has_definition(&merge->reply)))
			return lines_replace(draft, draft->aim, merge->reply.source.text, error);
	} else if (draft->shown_whole && !has_definition(&merge->file) &&
		   (!has_definition(&merge->reply) ||
		    gaps_count_shared(draft->text, merge->reply.source.text) > 0)) {
		return lines_replace(draft, draft->text, merge->reply.source.text, error);
	}
	return merge_parts(merge, trust, error);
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

bool merge_block(Draft *draft, Span code, Trust trust, GError **error)
{
	g_auto(Merge) merge = { draft, .targets = g_hash_table_new(NULL, NULL),
				.taken = g_hash_table_new(NULL, NULL),
				.placed = g_string_new(NULL) };

	if (trust == TRUST_NAMES)
		code = skip_sentences(draft->language, code);
	tree_parse(&merge.file, draft->language, draft->text);
	tree_parse(&merge.reply, draft->language, lines_trim(code));
	if ((guint64)merge.file.all->len * merge.reply.all->len > MAX_PAIRS)
		return error_set(error, ERR_LIMIT,
				 "the block is too long; write only what changes");
	merge.unit = layout_find_unit(&merge.file.source);
	if (span_length(merge.unit) == 0)
		merge.unit = layout_find_unit(&merge.reply.source);
	if (span_length(merge.unit) == 0)
		merge.unit = span_of(draft->language->unit ? draft->language->unit : "    ");
	return match_statements(&merge, error) && choose_way(&merge, trust, error);
}
