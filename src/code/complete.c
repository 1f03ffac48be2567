/* When a reply that is still arriving may be stopped. */
#include "code/blocks.h"
#include "code/patch.h"
#include "code/statements.h"

#define MAX_TOKEN 24

/* Python's has ended when a line that cannot go on with it has begun. */
static bool has_ended_definition(const Language *language, Span code)
{
	g_auto(Tree) tree = { 0 };
	const GPtrArray *children;

	tree_parse(&tree, language, code);
	children = tree.root->children;
	for (guint i = 0; i < children->len; i++) {
		const Statement *statement = children->pdata[i];

		if (!statement_defines(statement) || statement->unfinished ||
		    statement->opener == statement->last)
			continue;
		if (language->syntax == SYNTAX_PYTHON)
			return i + 1 < children->len;
		return i + 1 < children->len || source_is(&tree.source, statement->last, "} ;");
	}
	return false;
}

/* A bare fence in Markdown may open a block within it, and more replacements may follow one. */
static bool has_closed(const char *path, const Block *block, Span last_line)
{
	if (block->open || (blocks_nest_in(span_of(path)) && !literal_begins(last_line, "````")))
		return false;
	return block->kind == BLOCK_FENCED || literal_begins(last_line, "```");
}

bool patch_is_complete(const char *path, const char *reply, bool one_definition)
{
	const Language *language = language_of(path, span_of(""));
	Span text = span_of(reply), code;
	const char *end = memrchr(text.start, '\n', span_length(text));
	g_autoptr(GArray) blocks = NULL;
	const Block *block;

	/* Only whole lines count, so a token deep within one needs no second look. */
	if (!end || text.end - end > MAX_TOKEN)
		return false;
	text.end = end + 1;
	blocks = blocks_find(text, path);
	if (blocks->len == 0)
		return false;
	block = &g_array_index(blocks, Block, 0);
	if (!block->open)
		return has_closed(
			path, &g_array_index(blocks, Block, block->search ? blocks->len - 1 : 0),
			span_trim(span_line_at(span_trim(text), span_trim(text).end - 1)));
	code = span_of_string(block->text);
	return one_definition && language && block->kind == BLOCK_FENCED &&
	       has_ended_definition(language, code);
}
