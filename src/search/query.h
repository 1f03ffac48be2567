/* A question as terms, each with the words of one index that may mean it. */
#pragma once

#include "search/vocabulary.h"

/* Further words of a question are left out. */
#define QUERY_MAX_BYTES 65536
#define QUERY_MAX_TERMS 32

typedef struct {
	char *word;
	float likeness; /* 1 for the term and its inflections; less for compounds and guesses */
	float worth;	/* of a match, by likeness and rarity; 0 until ranked */
} WordVariant;

typedef struct {
	char *word;
	float weight;	  /* 1 if it was typed; less for two neighbours as one word */
	GArray *variants; /* WordVariant, the likest first */
	bool guessed;	  /* the index has nothing like it, so the variants are near misses */
	bool found;	  /* whether a ranked file has a variant */
} Term;

typedef struct {
	Term terms[QUERY_MAX_TERMS];
	guint count;
} Query;

/* The words that mean the same as a root, separated by blanks; NULL for none. */
typedef const char *(*Thesaurus)(const char *root);

/* Fills the zeroed `query`. `thesaurus` may be NULL. */
void query_parse(Query *query, const char *question, const Vocabulary *vocabulary,
		 Thesaurus thesaurus);

void query_clear(Query *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)
