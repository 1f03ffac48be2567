#include "code/repeats.h"

#include "code/rows.h"
#include "code/statements.h"

/* Shorter bodies, such as `pass` or `return None`, are alike in good code too. */
#define TELLING_BYTES 30

static Span body_of(const Statement *statement)
{
	return (Span){ statement->head.end, statement->text.end };
}

static bool repeats_earlier(const GPtrArray *siblings, guint index)
{
	const Statement *statement = siblings->pdata[index];

	if (statement->kind != STATEMENT_FUNCTION || statement->unfinished ||
	    span_length(span_trim(body_of(statement))) < TELLING_BYTES)
		return false;
	for (guint i = 0; i < index; i++) {
		const Statement *earlier = siblings->pdata[i];

		/* A decorator or a parameter may give the same body other data. */
		if (earlier->kind == STATEMENT_FUNCTION && earlier->first == earlier->core &&
		    earlier->opener - earlier->first == statement->opener - statement->first &&
		    rows_are_alike(body_of(earlier), body_of(statement), true))
			return true;
	}
	return false;
}

static const Statement *find_first_repeat(const Statement *parent)
{
	const GPtrArray *children = parent->children;

	for (guint i = 0; i < children->len; i++) {
		const Statement *inner = find_first_repeat(children->pdata[i]);

		if (inner)
			return inner;
		/* The last of Python's may not have ended yet. */
		if (i + 2 < children->len && repeats_earlier(children, i) &&
		    repeats_earlier(children, i + 1))
			return children->pdata[i];
	}
	return NULL;
}

/* A line for what the head of `around` has opened. */
static void close_brackets(const Scan *source, const Statement *around, int inner, GString *out)
{
	gsize start = out->len;

	for (int i = MIN(around->opener, inner - 1); i >= around->first; i--) {
		const Token *token = source_token(source, i);

		if (token->kind != TOKEN_OPENER || token->partner < inner)
			continue;
		if (out->len == start)
			span_append(out, line_indent(around->text));
		g_string_append_c(out, *token->text.start == '(' ? ')' : *token->text.start + 2);
	}
	if (out->len > start)
		g_string_append(out, out->str[out->len - 1] == ')' ? ";\n" : "\n");
}

char *repeats_cut(const Language *language, Span code)
{
	g_auto(Tree) tree = { 0 };
	const Statement *repeat;
	GString *out;

	tree_parse(&tree, language, code);
	if (!(repeat = find_first_repeat(tree.root)))
		return NULL;
	out = span_append(
		g_string_new(NULL),
		(Span){ code.start, span_trim((Span){ code.start, repeat->lead.start }).end });
	g_string_append_c(out, '\n');
	for (const Statement *around = repeat->parent; around->parent; around = around->parent)
		close_brackets(&tree.source, around, repeat->first, out);
	return g_string_free(out, FALSE);
}
