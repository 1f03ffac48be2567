/* Scores files against a query: BM25 over three zones, with a word's variants as one term. */
#pragma once

#include "knowledge/postings.h"
#include "search/query.h"

typedef struct {
	const IndexedFile *entry;
	float score;
	bool named; /* a term is in its name */
} Hit;

/*
 * A Hit for each of `entries` that matches, in no order. Other rows of `postings` have no part in
 * the result. Notes in `query` what was found and what it is worth.
 */
GArray *rank_entries(Postings *postings, const GPtrArray *entries, Query *query, GError **error);

/* Keeps the best `count` hits, in order. */
void rank_keep_best(GArray *hits, guint count);
