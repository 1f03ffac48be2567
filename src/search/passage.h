/* The lines of a text around which the words of a query gather. */
#pragma once

#include "search/query.h"

typedef struct {
	guint line;  /* from 1 */
	gsize start; /* the offset of that line */
	gsize focus; /* the offset of its most telling word */
	float score;
} Passage;

/* The variants of a ranked query, arranged for looking up every word of a text. */
typedef struct Matcher Matcher;

/* `query` must outlive it. */
Matcher *matcher_new(const Query *query);
void matcher_free(Matcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matcher, matcher_free)

/* The usual `reach`, which suits code and prose. */
#define PASSAGE_REACH 12

/*
 * A Passage for each line of valid UTF-8 `text` that has a match, in their order. A word counts for
 * the lines up to `reach` away, the less the farther.
 */
GArray *passages_score(const Matcher *matcher, const char *text, guint reach);

/* How much more or less than others the line that begins at `line` counts. */
typedef float (*Emphasis)(const char *line);

/* Up to `count` passages of valid UTF-8 `text` that lie apart, the best first. */
GArray *passages_find(const Matcher *matcher, const char *text, guint count, Emphasis emphasis);

/* The passage's line, or about `limit` bytes of it around the focus with "…" for the rest. */
char *passage_excerpt(const Passage *passage, const char *text, gsize limit);
