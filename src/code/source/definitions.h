/* Where the functions and types of a source text are. Pure and thread-safe. */
#pragma once

#include "code/source/language.h"

typedef struct {
	char *name;  /* its own, without its class */
	char *owner; /* the type that its head names, as in `X::f` or a receiver; or NULL */
	int parent;  /* the index of the class, impl or namespace around it; or -1 */
	bool is_function;
	bool is_container; /* one of those: its members follow it in the list */
	Span text;	   /* whole lines, with decorators but without the comment above */
	Span lead;	   /* the lines of that comment; may be empty */
	Span head;	   /* the first lines of `text`, to the one in which the body begins */
	Span preamble;	   /* `head` and, where the body begins with one, the docstring */
	int first_line, last_line; /* of `text`, from 1 */
} Definition;

/*
 * The Definitions in the order of the text, which they borrow. It has LF line ends, and need not
 * parse. Functions within functions are left out. Empty for a NULL language.
 */
GArray *definitions_find(const Language *language, Span text);

/*
 * The whole lines of the innermost statement that holds the line at `at`. Of one with a long body,
 * only its head. Just that line in a text without a language.
 */
Span definitions_find_statement(const Language *language, Span text, const char *at);

/* Whether "name", "Class.name" or "Class::name" means the definition at `index`. */
bool definitions_match(const GArray *definitions, guint index, const char *name);
