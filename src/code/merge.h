/* Putting the statements of a block among those of a file. Shared by the files that do it. */
#pragma once

#include "code/draft.h"
#include "code/statements.h"

typedef struct {
	Draft *draft;
	Tree file, reply;
	Span unit;	     /* of the file's indentation */
	GHashTable *targets; /* from statements of the reply to those that they stand for */
	GHashTable *taken;   /* those of the file that have been found so */
	GString *placed;     /* the code that was taken, to look names up in */
} Merge;

static inline Statement *merge_target(const Merge *merge, const Statement *statement)
{
	return g_hash_table_lookup(merge->targets, statement);
}

typedef enum {
	TRUST_NAMES,   /* only definitions that the file has or uses: it may be chatter */
	TRUST_FURTHER, /* the same, for a block after the one that was used */
	TRUST_ALL,
} Trust;

/* merge.c: places a block of code. ERR_NOT_FOUND means that it holds nothing for this file. */
bool merge_block(Draft *draft, Span code, Trust trust, GError **error);

/* match.c: fills `targets` and `taken`. Fails if a definition fits several. */
bool match_statements(Merge *merge, GError **error);

/* Whether the function's own form says that it belongs in a class. */
bool match_is_method(const Source *source, const Statement *statement);

/* Whether the aim is this statement of the file, or lies in it. */
bool match_is_aimed(const Merge *merge, const Statement *statement);

/* Whether at least half of the lines of one, past the first, are in the other. */
bool match_is_similar(const Statement *a, const Statement *b);

/* Whether the tokens of the heads are the same, less decorators. */
bool match_heads(const Merge *merge, const Statement *new, const Statement *old);

/* rewrite.c: appends what takes the place of `old` with its lead, as the file would have it. */
bool rewrite_statement(const Merge *merge, const Statement *new, const Statement *old, GString *out,
		       GError **error);

/* The first statement of a Python body, if it is a string; or NULL. */
const Statement *rewrite_find_docstring(const Source *source, const Statement *statement);

/* insert.c: adds a statement that the file lacks. */
bool insert_statement(Merge *merge, const Statement *new, GError **error);

/* imports.c: adds the reply's imports that `placed` needs, or `all`. Returns how many it has. */
int imports_add(Merge *merge, bool all);

/* Whether the reply shows that it means to drop this import of the file. */
bool imports_may_drop(const Merge *merge, const Statement *import);

/* whole.c: whether the reply is all of the file, and replacing the file by it. */
bool whole_is_given(const Merge *merge);
bool whole_replace(Merge *merge, GError **error);

/* lines.c: `new` for the lines `old`, unless it is only a part of them. */
bool lines_replace(Draft *draft, Span old, Span new, GError **error);

/* `new` for the one place that has `search`. */
bool lines_search(Draft *draft, Span search, Span new, GError **error);

/* `text` less the blank lines at both ends. */
Span lines_trim(Span text);
