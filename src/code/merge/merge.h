/* Putting the statements of a block among those of a file. Shared by the files that do it. */
#pragma once

#include "code/merge/draft.h"
#include "code/source/layout.h"
#include "code/source/statements.h"

typedef enum {
	TRUST_NAMES,   /* only definitions that the file has or uses: it may be chatter */
	TRUST_FURTHER, /* the same, for a block after the one that was used */
	TRUST_ALL,
} Trust;

typedef struct {
	FileDraft *draft;
	Trust trust;
	Tree file, reply;
	Span unit, own_unit;	/* of indentation, in the file and in the reply */
	GHashTable *targets;	/* from statements of the reply to those that they stand for */
	GHashTable *taken;	/* those of the file that have been found so */
	GHashTable *superseded; /* those of the reply that it goes on to write again */
	GString *placed;	/* the code that was taken, to look names up in */
} Merge;

static inline Statement *merge_target(const Merge *merge, const Statement *statement)
{
	return g_hash_table_lookup(merge->targets, statement);
}

static inline Layout merge_layout(const Merge *merge, Span indent, Span old)
{
	return (Layout){ indent, merge->unit, merge->own_unit, old };
}

/* merge.c: places a block of code. ERR_NOT_FOUND means that it holds nothing for this file. */
bool merge_block(FileDraft *draft, Span code, Trust trust, GError **error);

/* match.c: fills `targets` and `taken`. Fails if a definition fits several. */
bool match_statements(Merge *merge, GError **error);

/* Whether the function's own form says that it belongs in a class. */
bool match_is_method(const Scan *source, const Statement *statement);

/* Whether the aim is this statement of the file, or lies in it. */
bool match_is_aimed(const Merge *merge, const Statement *statement);

/* Whether at least half of the lines of one, past the first, are in the other. */
bool match_is_similar(const Statement *a, const Statement *b);

/* Whether it is, or holds, a definition that the file has. */
bool match_holds_known(const Merge *merge, const Statement *new);

/* place.c: places the statements that are meant for the file, or the one given. */
bool place_statements(Merge *merge, GError **error);
bool place_statement(Merge *merge, const Statement *new, GError **error);

/* rewrite.c: appends what takes the place of `old` with its lead, as the file would have it. */
bool rewrite_statement(const Merge *merge, const Statement *new, const Statement *old, GString *out,
		       GError **error);

/* insert.c: adds a statement that the file lacks. */
bool insert_statement(Merge *merge, const Statement *new, GError **error);

/* imports.c: adds the reply's imports that `placed` needs, or `all`. Returns how many it has. */
int imports_add(Merge *merge, bool all);

/* Whether an import in `tree` brings in this name. */
bool imports_bind(const Tree *tree, Span key);

/* Whether the reply repeats an import of the file. */
bool imports_keeps_one(const Merge *merge);

/* Whether the file's `import` may go: the reply has it too, or the code in `user` does not need it.
 */
bool imports_may_drop(const Merge *merge, const Statement *import, const Tree *user);

/* whole.c: whether the reply is all of the file, and replacing the file by it. */
bool whole_is_given(const Merge *merge);
bool whole_replace(Merge *merge, GError **error);

/* lines.c: `new` for the lines `old`, unless it is only a part of them. */
bool lines_replace(FileDraft *draft, Span old, Span new, GError **error);

/* `new` for the one place that has `search`. */
bool lines_search(FileDraft *draft, Span search, Span new, GError **error);

/* `text` less the blank lines at both ends. */
Span lines_trim(Span text);
