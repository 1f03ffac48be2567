/* Comparing texts by their lines, whatever the indentation. */
#pragma once

#include "files/span.h"

typedef enum {
	ROW_CODE,
	ROW_COMMENT,
	ROW_ELLIPSIS, /* a comment that begins or ends with one, or one by itself */
} RowKind;

/* A line that is not blank. */
typedef struct {
	Span line, bare;
	guint hash;
	RowKind kind;
	int partner; /* the same line in the other text, or -1 */
} Row;

typedef struct {
	Row *at;
	int count;
} Rows;

/* The Rows of `text`, all of the kind ROW_CODE. */
GArray *rows_read(Span text);

static inline Rows rows_of(GArray *array)
{
	return (Rows){ (Row *)array->data, (int)array->len };
}

/* Pairs the rows of the longest common subsequence; in very long texts, only those at the ends. */
void rows_align(Rows old, Rows new);

int rows_count_same(Rows rows, const Row *row);

/* Whether there is a word among the signs. */
bool rows_has_any_word(Span text);

/* How many of the lines of `new` that hold a word are in `old`, whatever their indentation. */
int rows_count_shared(Span old, Span new);

/* The number of lines that hold a word. */
int rows_count_lines(Span text);

/* Whether the texts are the same but for blank lines and trailing blanks. */
bool rows_are_alike(Span a, Span b, bool at_any_depth);

/* Whether `word` is in `text`, and not as a part of a longer one. */
bool rows_has_word(Span text, Span word);
