/* A source text as tokens and lines, with its brackets paired. Any bytes will do. */
#pragma once

#include "code/source/language.h"

typedef enum {
	TOKEN_NONE, /* before the first and past the last */
	TOKEN_WORD,
	TOKEN_STRING,
	TOKEN_SIGN,
	TOKEN_OPENER,
	TOKEN_CLOSER,
	TOKEN_DIRECTIVE, /* a preprocessor line, or all from PHP's "?>" to its "<?php" */
} TokenKind;

typedef struct {
	TokenKind kind;
	Span text;
	int line, last_line; /* from 0 */
	int partner;	     /* of a bracket; the count of tokens for one that stays open */
	bool is_stray;	     /* it has no real partner; an opener's is its last likely token */
} SourceToken;

typedef struct {
	Span text; /* with its end */
	bool has_code, has_comment;
	bool in_string, in_comment; /* it begins within one */
	bool continues;		    /* it begins within round or square brackets */
} SourceLine;

typedef struct {
	const Language *language;
	Span text;
	SourceToken *tokens; /* without comments */
	SourceLine *lines;   /* and an empty one after the last */
	int count, line_count;
	int fault_line; /* from 1, of the first bracket or quote without a partner; or 0 */
	bool ends_in_literal;
} Scan;

/* Fills `source`, which borrows `text`. */
void source_scan(Scan *source, const Language *language, Span text);
void source_clear(Scan *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, source_clear)

/* Any `index` will do for these. */
const SourceToken *source_token(const Scan *source, int index);

/* Whether the token is one of `list`, as for language_lists(). */
bool source_is(const Scan *source, int index, const char *list);

/* The token after this one or, for an opener, after its partner. */
int source_next(const Scan *source, int index);

/* The first of `list` from `first` to `last` that is not within brackets, or -1. */
int source_find(const Scan *source, int first, int last, const char *list);

/* Whether the token is the first on its line. */
bool source_begins_line(const Scan *source, int index);

/* The blanks that `line` begins with, and the columns that they fill. */
Span line_indent(Span line);
int line_depth(Span line);
