/* Ranking a question's words for texts that are at hand, and have no index. */
#pragma once

#include "search/query.h"

/*
 * Fills the zeroed `query`, each variant with a worth by how rare it is in `texts`: strings of
 * valid UTF-8, which have so many `lines` together.
 */
void rarity_make_query(Query *query, const char *question, const GPtrArray *texts, guint lines);
