/* Where comments, strings and their like end. Each function returns NULL if none begins at `at`. */
#pragma once

#include "code/source/language.h"

typedef struct {
	const Language *language;
	Span text;
	bool unclosed;	       /* one ran into the end of the text */
	const char *barren[2]; /* up to where no single, and no double, quote closes */
	int depth;	       /* of code within strings */
} LiteralReader;

const char *literal_skip_comment(LiteralReader *lexer, const char *at);

/* `last` is the token before, or empty: it tells a regular expression from a division. */
const char *literal_skip_string(LiteralReader *lexer, const char *at, Span last);

/* The "<<WORD" that announces a here document. Sets `word`. */
const char *literal_skip_announcement(const LiteralReader *lexer, const char *at, Span *word);

/* From the start of the document's first line to the end of the `word` that closes it. */
const char *literal_skip_document(LiteralReader *lexer, const char *at, Span word);

static inline bool literal_is_word(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80);
}

static inline bool literal_begins(Span text, const char *prefix)
{
	return span_length(text) >= strlen(prefix) &&
	       memcmp(text.start, prefix, strlen(prefix)) == 0;
}

/* Unlike strchr(), false for a NUL. */
static inline bool literal_is_among(char c, const char *set)
{
	return c && strchr(set, c);
}
