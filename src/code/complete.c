/* When a reply that is still arriving may be stopped. */
#include "code/merge/blocks.h"
#include "code/patch.h"
#include "code/preamble.h"
#include "code/repeats.h"
#include "code/source/literals.h"
#include "code/source/rows.h"
#include "code/source/statements.h"

#define MAX_TOKEN 24

/* Fewer might also end a piece that the reply adds, and what follows that would be lost. */
#define ENDING_LINES 6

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

/* Of the lines up to the one before `end`; 0 when there are too few. */
static guint hash_ending(const GArray *rows, guint end)
{
	guint hash = 0;

	for (guint i = 0; end >= ENDING_LINES && i < ENDING_LINES; i++)
		hash = hash * 31 + g_array_index(rows, Row, end - 1 - i).hash;
	return hash;
}

static guint find_ending(Span text)
{
	g_autoptr(GArray) rows = rows_read(text);
	guint hash = hash_ending(rows, rows->len);

	for (guint end = ENDING_LINES; end < rows->len; end++) {
		if (hash_ending(rows, end) == hash)
			return 0;
	}
	return hash;
}

PatchEnd patch_expect_end(PatchEndKind kind, const char *path, Span asked)
{
	PatchEnd end = { kind, .ending = kind == END_AT_LINES ? find_ending(asked) : 0 };

	if (kind == END_AT_BODY && language_of(path, span_of("")))
		preamble_squeeze(language_of(path, span_of("")), asked, end.head, sizeof end.head);
	g_strlcpy(end.path, path + MAX(strlen(path) + 1, sizeof end.path) - sizeof end.path,
		  sizeof end.path);
	return end;
}

static bool has_ended_early(const PatchEnd *end, Span code)
{
	const Language *language = language_of(end->path, span_of(""));
	g_autofree char *unrepeated = NULL;

	switch (end->kind) {
	case END_AT_LINES:
		return end->ending && find_ending(code) == end->ending;
	case END_AT_DEFINITION:
		return language && has_ended_definition(language, code);
	case END_AT_BODY:
		return language && (preamble_is_over(language, code, end->head) ||
				    has_ended_definition(language, code));
	case END_AT_REPEAT:
		unrepeated = language ? repeats_cut(language, code) : NULL;
		return unrepeated;
	default:
		return false;
	}
}

bool patch_is_complete(const PatchEnd *end, const char *reply)
{
	Span text = span_of(reply);
	const char *line_end = memrchr(text.start, '\n', span_length(text));
	g_autoptr(GArray) blocks = NULL;
	const Block *block;

	/* Only whole lines count, so a token deep within one needs no second look. */
	if (!line_end || text.end - line_end > MAX_TOKEN)
		return false;
	text.end = line_end + 1;
	blocks = blocks_find(text, end->path);
	if (blocks->len == 0)
		return false;
	block = &g_array_index(blocks, Block, 0);
	if (!block->open)
		return has_closed(
			end->path,
			&g_array_index(blocks, Block, block->search ? blocks->len - 1 : 0),
			span_trim(span_line_at(span_trim(text), span_trim(text).end - 1)));
	return block->kind == BLOCK_FENCED && has_ended_early(end, span_of_string(block->text));
}
