/* A source text as a tree of statements, each of which fills whole lines. */
#pragma once

#include "code/source/scanner.h"

typedef enum {
	STATEMENT_OTHER, /* those with children, such as `if` or a wrapper, open no scope */
	STATEMENT_IMPORT,
	STATEMENT_VARIABLE, /* also a field, a prototype or a macro */
	STATEMENT_FUNCTION,
	STATEMENT_TYPE,
	STATEMENT_CONTAINER,
} StatementKind;

typedef struct Statement Statement;

struct Statement {
	StatementKind kind;
	char *name;  /* NULL for imports and others */
	char *owner; /* the type that its own head names, as in `X::f` or a receiver; or NULL */
	Statement *parent;
	GPtrArray *children;
	int first, last;       /* tokens */
	int core;	       /* the first after the decorators */
	int opener;	       /* the one that opens the body, or -1 */
	Span text, lead, head; /* as in a Definition */
	bool in_list;	       /* commas part it from its neighbours */
	bool unfinished;       /* a bracket or a string in it has no end */
};

typedef struct {
	Scan source;
	Statement *root;
	GPtrArray *all; /* but the root, in the order of the text */
} Tree;

/* Fills `tree`, which borrows `text`. */
void tree_parse(Tree *tree, const Language *language, Span text);
void tree_clear(Tree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tree, tree_clear)

/* `each` is declared here, so it cannot have brackets around it. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define statements_foreach(each, array)                                                            \
	for (Statement * each, **each##_at = (Statement **)(array)->pdata;                         \
	     each##_at && each##_at < (Statement **)(array)->pdata + (array)->len &&               \
	     (each = *each##_at);                                                                  \
	     each##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool statement_defines(const Statement *statement)
{
	return statement->kind >= STATEMENT_FUNCTION;
}

/* The nearest definition around it, or NULL. */
Statement *statement_scope(const Statement *statement);

/* Whether it lies within a function or a type. */
bool statement_is_local(const Statement *statement);

/* The name of its owner or else of its scope; or NULL. */
const char *statement_owner(const Statement *statement);

static inline Span statement_with_lead(const Statement *statement)
{
	return (Span){ statement->lead.start, statement->text.end };
}

/* heads.c: sets kind, name, owner and opener by the tokens from `core` to `last`. */
void statement_identify(const Scan *source, Statement *statement);

/* The first token from `first` on that is no part of a decorator, annotation or attribute. */
int statement_skip_decorators(const Scan *source, int first);

/* The first statement of a Python body, if it is a string; or NULL. */
const Statement *statement_find_docstring(const Scan *source, const Statement *statement);
