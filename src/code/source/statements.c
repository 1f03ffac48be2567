#include "code/source/statements.h"

#include "code/source/literals.h"

#define MAX_DEPTH 48
#define MAX_HEAD 120 /* tokens */

typedef struct {
	int first, end; /* tokens */
	bool is_list;
	int depth;
} Range;

static void parse_range(Tree *tree, Statement *parent, Range range);

static int depth_at(const Scan *source, int index)
{
	return line_depth(source->lines[source->tokens[index].line].text);
}

/* Only lines of these kinds can go on with Python's statement at their own depth. */
static bool ends_python(const Scan *source, const Statement *statement, int next)
{
	if (source_is(source, next - 1, "\\") || next <= statement->core)
		return false;
	if (depth_at(source, next) != depth_at(source, statement->first))
		return depth_at(source, next) < depth_at(source, statement->first);
	return !source_is(source, next, "else elif except finally");
}

/* Where semicolons are optional. */
static bool ends_script(const Scan *source, int next)
{
	const SourceToken *before = source_token(source, next - 1),
			  *after = source_token(source, next);

	if (source->language->syntax == SYNTAX_SHELL)
		return !source_is(source, next - 1, "| & \\\n") && !source_is(source, next, "{") &&
		       !(source_is(source, next - 2, "(") && source_is(source, next - 1, ")") &&
			 source_is(source, next, "("));
	if (before->kind == TOKEN_SIGN && !source_is(source, next - 1, "++ -- > ..."))
		return false;
	if (source_is(source, next - 1, "const let var extends new export default else"))
		return false;
	if (after->kind == TOKEN_WORD)
		return !source_is(source, next, "extends implements instanceof");
	return after->kind == TOKEN_STRING || source_is(source, next, "@ # * ; ! ...") ||
	       (source_is(source, next - 1, "}") && source_is(source, next, "( ["));
}

static bool is_macro_name(Span word)
{
	for (const char *at = word.start; at < word.end; at++) {
		if (g_ascii_islower(*at))
			return false;
	}
	return span_length(word) > 1;
}

/* A label, or a macro that stands without a semicolon. */
static bool ends_c(const Scan *source, const Statement *statement, int next)
{
	const SourceToken *before = source_token(source, next - 1),
			  *after = source_token(source, next);
	int first = statement->first;

	if (source_is(source, next - 1, ":"))
		return next - first <= 3 && source_is(source, first, "public private protected");
	if ((before->kind != TOKEN_WORD && !source_is(source, next - 1, ")")) ||
	    source_is(source, first, "template") || source_is(source, next, "{ :"))
		return false;
	if (after->kind == TOKEN_DIRECTIVE)
		return !source_is(source, next + 1, "{") &&
		       source_find(source, first, next, "= :") < 0;
	if (after->line > before->last_line + 1)
		return true;
	return is_macro_name(source->tokens[first].text) && source_is(source, first + 1, "(") &&
	       source_next(source, first + 1) == next &&
	       (!source_is(source, next + 1, "( ::") || is_macro_name(after->text));
}

/* As in "f(a, b) int a; int b; {", where the semicolons end nothing. */
static bool declares_parameters(const Scan *source, const Statement *statement, int next)
{
	int bracket = source_find(source, statement->first, MIN(next, statement->first + MAX_HEAD),
				  "( { =");
	int body;

	if (!source_is(source, bracket, "(") || !source_is(source, bracket + 2, ", )") ||
	    source_token(source, source_next(source, bracket))->kind != TOKEN_WORD)
		return false;
	body = source_find(source, bracket, bracket + MAX_HEAD, "{");
	return body >= next && source_is(source, body - 1, ";") &&
	       source_find(source, source_next(source, bracket), body, "extern static typedef") < 0;
}

/* Whether the statement ends before `next`, which begins a line. */
static bool ends_before(const Scan *source, const Statement *statement, int next)
{
	Syntax syntax = source->language->syntax;

	if (syntax == SYNTAX_PYTHON)
		return ends_python(source, statement, next);
	if (next <= statement->core || (syntax == SYNTAX_C && !statement_scope(statement) &&
					declares_parameters(source, statement, next)))
		return false;
	if (source_is(source, next - 1, ";") ||
	    (next - 1 == statement->first && source->tokens[next - 1].kind == TOKEN_DIRECTIVE) ||
	    (next - 1 == statement->first && source_is(source, next - 1, "...")))
		return true;
	if (statement->in_list)
		return source_is(source, next - 1, ",") ||
		       (source_is(source, next - 1, "}") &&
			source->tokens[next].kind == TOKEN_WORD);
	if (syntax != SYNTAX_SHELL && source_is(source, next - 1, "} )") &&
	    source_is(source, next, "else catch finally") && !source_is(source, next + 2, ")") &&
	    source_is(source, statement->first, "if try"))
		return false;
	if (source->language->ends_at_line)
		return ends_script(source, next);
	if (source_is(source, next - 1, "}"))
		return !source_is(source, next, "{ , ; . =") &&
		       !(syntax == SYNTAX_C && source_is(source, statement->first, "typedef"));
	if (syntax == SYNTAX_RUST)
		return source_is(source, statement->first + 1, "!") &&
		       source_is(source, statement->first, "#");
	return syntax == SYNTAX_C && ends_c(source, statement, next);
}

static Span lines_between(const Scan *source, int first, int last)
{
	return (Span){ source->lines[first].text.start, source->lines[last].text.end };
}

/* Comments that stand deeper than Python's `def` belong to its body, even as the last lines. */
static int find_last_line(const Scan *source, const Statement *statement)
{
	int last = source->tokens[statement->last].last_line;
	bool has_block = source->language->syntax == SYNTAX_PYTHON && statement->opener >= 0;

	for (int i = last + 1; i < source->line_count && !source->lines[i].has_code; i++) {
		const SourceLine *line = &source->lines[i];
		bool is_deeper = line_depth(line->text) > depth_at(source, statement->first);

		if (line->in_comment || (has_block && line->has_comment && is_deeper))
			last = i;
		else if (!has_block || line->has_comment)
			break;
	}
	return last;
}

static void set_lines(const Scan *source, Statement *statement, const char *floor)
{
	const SourceLine *lines = source->lines;
	int first = source->tokens[statement->first].line, lead = first;
	int opener = statement->opener >= 0 ? statement->opener : statement->core;

	statement->text = lines_between(source, first, find_last_line(source, statement));
	statement->head =
		lines_between(source, first, source->tokens[MIN(opener, statement->last)].line);
	while (lead > 0 && lines[lead - 1].has_comment && !lines[lead - 1].has_code &&
	       lines[lead - 1].text.start >= floor && !literal_begins(lines[lead - 1].text, "#!"))
		lead--;
	while (lead < first && lines[lead].in_comment)
		lead++;
	statement->lead = (Span){ lines[lead].text.start, statement->text.start };
}

/* The statements between two braces, less those that share a line with one. */
static void parse_braces(Tree *tree, Statement *parent, int opener, int depth)
{
	const Scan *source = &tree->source;
	Range range = { opener + 1, source->tokens[opener].partner, .depth = depth };

	range.is_list =
		source->language->syntax == SYNTAX_SCRIPT &&
		source_is(source, opener - 1, "= ( , : [ return default") &&
		!(source_is(source, opener - 2, ".") && source_is(source, opener - 1, "default"));
	while (range.first < range.end && !source_begins_line(source, range.first)) {
		if (source_is(source, range.first, "{") &&
		    source_begins_line(source, range.first + 1)) {
			parse_braces(tree, parent, range.first, depth + 1);
			return;
		}
		range.first++;
	}
	parse_range(tree, parent, range);
}

static void parse_children(Tree *tree, Statement *statement, int depth)
{
	const Scan *source = &tree->source;

	for (int i = statement->core; i <= statement->last && depth < MAX_DEPTH;) {
		int end = i + 1;

		if (source->language->syntax == SYNTAX_PYTHON) {
			end = source_next(source, i);
			if (source_is(source, i, ":") && source_begins_line(source, end)) {
				while (end <= statement->last &&
				       (!source_begins_line(source, end) ||
					source_is(source, end - 1, "\\") ||
					depth_at(source, end) > depth_at(source, statement->first)))
					end = source_next(source, end);
				end = MIN(end, statement->last + 1);
				parse_range(tree, statement, (Range){ i + 1, end, false, depth });
			}
		} else if (source->tokens[i].kind == TOKEN_OPENER && source_is(source, i, "{") &&
			   (statement_defines(statement)
				    ? i >= statement->opener
				    : source->language->syntax != SYNTAX_JAVA)) {
			parse_braces(tree, statement, i, depth);
			end = source_next(source, i);
		}
		i = end;
	}
}

static bool has_stray(const Scan *source, const Statement *statement)
{
	for (int i = statement->first; source->fault_line && i <= statement->last; i++) {
		if (source->tokens[i].is_stray)
			return true;
	}
	return false;
}

static Statement *statement_new(Statement *parent)
{
	Statement *statement = g_new(Statement, 1);

	*statement = (Statement){ .parent = parent, .children = g_ptr_array_new(), .opener = -1 };
	return statement;
}

static void statement_free(void *data)
{
	Statement *statement = data;

	g_ptr_array_unref(statement->children);
	g_free(statement->name);
	g_free(statement->owner);
	g_free(statement);
}

static void parse_range(Tree *tree, Statement *parent, Range range)
{
	const Scan *source = &tree->source;
	const char *floor = source->text.start;

	for (int next = range.first; next < range.end;) {
		Statement *statement = statement_new(parent);

		statement->first = next;
		statement->core = statement_skip_decorators(source, next);
		statement->in_list = range.is_list;
		do
			next = source_next(source, next);
		while (next < range.end &&
		       !(source_begins_line(source, next) && ends_before(source, statement, next)));
		statement->last = MIN(next, range.end) - 1;
		statement->core = MIN(statement->core, statement->last);
		statement->unfinished = next > source->count ||
					(next == source->count && source->ends_in_literal) ||
					has_stray(source, statement);
		if (next >= range.end && range.end < source->count &&
		    !source_begins_line(source, range.end)) {
			statement_free(statement);
			return;
		}
		statement_identify(source, statement);
		set_lines(source, statement, floor);
		floor = statement->text.end;
		g_ptr_array_add(parent->children, statement);
		g_ptr_array_add(tree->all, statement);
		parse_children(tree, statement, range.depth + 1);
	}
}

/* A struct or an object is a container only if it holds functions. */
static void promote_holders(Tree *tree)
{
	Syntax syntax = tree->source.language->syntax;

	for (guint i = tree->all->len; i-- > 0;) {
		const Statement *member = tree->all->pdata[i];
		Statement *outer = member->parent;

		if (member->kind != STATEMENT_FUNCTION && member->kind != STATEMENT_CONTAINER)
			continue;
		while (outer->kind == STATEMENT_OTHER && outer->parent)
			outer = outer->parent;
		if ((syntax == SYNTAX_C && outer->kind == STATEMENT_TYPE) ||
		    (syntax == SYNTAX_SCRIPT && outer->kind == STATEMENT_VARIABLE))
			outer->kind = STATEMENT_CONTAINER;
	}
}

void tree_parse(Tree *tree, const Language *language, Span text)
{
	source_scan(&tree->source, language, text);
	tree->all = g_ptr_array_new_with_free_func(statement_free);
	tree->root = statement_new(NULL);
	tree->root->text = text;
	tree->root->lead = tree->root->head = (Span){ text.start, text.start };
	parse_range(tree, tree->root, (Range){ 0, tree->source.count });
	promote_holders(tree);
}

void tree_clear(Tree *tree)
{
	g_clear_pointer(&tree->all, g_ptr_array_unref);
	g_clear_pointer(&tree->root, statement_free);
	source_clear(&tree->source);
}

Statement *statement_scope(const Statement *statement)
{
	Statement *scope = statement->parent;

	while (scope && !statement_defines(scope))
		scope = scope->parent;
	return scope;
}

bool statement_is_local(const Statement *statement)
{
	while ((statement = statement_scope(statement))) {
		if (statement->kind != STATEMENT_CONTAINER)
			return true;
	}
	return false;
}

const char *statement_owner(const Statement *statement)
{
	const Statement *scope = statement_scope(statement);

	return statement->owner || !scope ? statement->owner : scope->name;
}

const Statement *statement_find_docstring(const Scan *source, const Statement *statement)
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
