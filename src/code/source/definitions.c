#include "code/source/definitions.h"

#include "code/source/literals.h"
#include "code/source/statements.h"

/* A statement with a body of no more lines than this is taken as a whole. */
#define SHORT_LINES 8

static void definition_clear(void *data)
{
	Definition *definition = data;

	g_free(definition->name);
	g_free(definition->owner);
}

static void collect(const Tree *tree, const Statement *around, int parent, GArray *found)
{
	statements_foreach(statement, around->children) {
		Definition definition = {
			.parent = parent,
			.is_function = statement->kind == STATEMENT_FUNCTION,
			.is_container = statement->kind == STATEMENT_CONTAINER,
			.text = statement->text,
			.lead = statement->lead,
			.head = statement->head,
			.first_line = tree->source.tokens[statement->first].line + 1,
		};
		const Statement *docstring;

		if (!statement_defines(statement)) {
			collect(tree, statement, parent, found);
			continue;
		}
		docstring = statement_find_docstring(&tree->source, statement);
		definition.preamble.start = statement->head.start;
		definition.preamble.end = docstring ? docstring->text.end : statement->head.end;
		definition.name = g_strdup(statement->name);
		definition.owner = g_strdup(statement->owner);
		definition.last_line =
			definition.first_line + (int)span_count_lines(statement->text) - 1;
		g_array_append_val(found, definition);
		if (definition.is_container)
			collect(tree, statement, (int)found->len - 1, found);
	}
}

GArray *definitions_find(const Language *language, Span text)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(Definition));
	g_auto(Tree) tree = { 0 };

	g_array_set_clear_func(found, definition_clear);
	if (language) {
		tree_parse(&tree, language, text);
		collect(&tree, tree.root, -1, found);
	}
	return found;
}

Span definitions_find_statement(const Language *language, Span text, const char *at)
{
	g_auto(Tree) tree = { 0 };
	const Statement *inner = NULL;

	if (!language)
		return span_line_at(text, at);
	tree_parse(&tree, language, text);
	statements_foreach(statement, tree.all) {
		if (at >= statement->text.start && at < statement->text.end)
			inner = statement;
	}
	if (inner && span_count_lines(inner->text) <= SHORT_LINES && !statement_defines(inner))
		return inner->text;
	if (inner && at < inner->head.end && span_count_lines(inner->head) <= SHORT_LINES)
		return inner->head;
	return span_line_at(text, at);
}

/* Takes `part` off the end of `name`, with the "." or "::" before it. */
static bool take_part(Span *name, const char *part)
{
	gsize length = strlen(part);

	if (span_length(*name) < length || memcmp(name->end - length, part, length) != 0)
		return false;
	name->end -= length;
	if (name->start < name->end && !literal_is_among(name->end[-1], ".:"))
		return false;
	while (name->start < name->end && literal_is_among(name->end[-1], ".:"))
		name->end--;
	return true;
}

bool definitions_match(const GArray *definitions, guint index, const char *name)
{
	Span rest = span_of(name);

	for (int at = (int)index; at >= 0;) {
		const Definition *definition = &g_array_index(definitions, Definition, at);

		if (!take_part(&rest, definition->name) ||
		    (rest.start < rest.end && definition->owner &&
		     !take_part(&rest, definition->owner)))
			return false;
		if (rest.start == rest.end)
			return true;
		at = definition->parent;
	}
	return false;
}
