#include "code/repeats.h"

#include "code/source/statements.h"

static bool has_same_body(const Statement *a, const Statement *b)
{
	return span_equal(span_trim((Span){ a->head.end, a->text.end }),
			  span_trim((Span){ b->head.end, b->text.end }));
}

static bool repeats_earlier(const GPtrArray *siblings, guint index)
{
	const Statement *statement = siblings->pdata[index];

	if (statement->kind != STATEMENT_FUNCTION || statement->unfinished ||
	    statement->head.end == statement->text.end)
		return false;
	for (guint i = 0; i < index; i++) {
		const Statement *earlier = siblings->pdata[i];

		/* A decorator or a parameter may give the same body other data. */
		if (earlier->kind == STATEMENT_FUNCTION && earlier->first == earlier->core &&
		    earlier->opener - earlier->first == statement->opener - statement->first &&
		    has_same_body(earlier, statement))
			return true;
	}
	return false;
}

/* One body under several names is what placeholders look like. */
static bool begins_repeat(const GPtrArray *siblings, guint index)
{
	const Statement *one = siblings->pdata[index], *next = siblings->pdata[index + 1];

	return repeats_earlier(siblings, index) && repeats_earlier(siblings, index + 1) &&
	       (!has_same_body(one, next) || g_strcmp0(one->name, next->name) == 0);
}

static const Statement *find_first_repeat(const Statement *parent)
{
	const GPtrArray *children = parent->children;

	for (guint i = 0; i < children->len; i++) {
		const Statement *inner = find_first_repeat(children->pdata[i]);

		if (inner)
			return inner;
		/* The last of Python's may not have ended yet. */
		if (i + 2 < children->len && begins_repeat(children, i))
			return children->pdata[i];
	}
	return NULL;
}

/* A line for what the head of `around` has opened. */
static void close_brackets(const Scan *source, const Statement *around, int inner, GString *out)
{
	gsize start = out->len;

	for (int i = MIN(around->opener, inner - 1); i >= around->first; i--) {
		const SourceToken *token = source_token(source, i);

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
