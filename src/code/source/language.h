/* What the scanner and the splicing need to know of each language. */
#pragma once

#include "files/span.h"

typedef enum {
	SYNTAX_PYTHON,
	SYNTAX_C,      /* and C++, whose headers often end in ".h" */
	SYNTAX_SCRIPT, /* JavaScript and TypeScript */
	SYNTAX_GO,
	SYNTAX_RUST,
	SYNTAX_JAVA,
	SYNTAX_PHP,
	SYNTAX_SHELL,
} Syntax;

/* Lists are words with a space between them. */
typedef struct Language {
	Syntax syntax;
	const char *fence, *comment;
	const char *endings;	  /* of file names; they also serve after a fence */
	const char *interpreters; /* likewise */
	const char *unit;	  /* of indentation, for a file that shows none */
	const char *function_word;
	const char *container_words, *type_words, *import_words;
	bool ends_at_line; /* a statement needs no semicolon */
	bool long_strings; /* plain quotes may span lines */
	bool triple_quotes;
} Language;

/* By the file's name or its first line; NULL for all other text. */
const Language *language_of(const char *path, Span text);

/* The word after a code fence for this file, such as "python"; may be empty. Static. */
const char *language_fence(const Language *language);

/* How a line's comment begins, such as "#". */
const char *language_comment(const Language *language);

/* The language that the word after a code fence names, or NULL. */
const Language *language_named(Span word);

/* Whether `word` is one of `list`, which may be NULL. */
bool language_lists(const char *list, Span word);
