#include "knowledge/rank.h"

#include <math.h>

#define SATURATION 1.2f

/* What a term adds by being there at all, so that more of the terms beat more of one. */
#define PRESENCE 0.2f

/* What a match in a zone adds, and how far a long zone dilutes it. */
static const struct {
	float weight, dilution;
} zones[ZONE_COUNT] = {
	[ZONE_NAME] = { 0.8f, 0.4f },
	[ZONE_HEADING] = { 0.3f, 0.5f },
	[ZONE_BODY] = { 1, 0.75f },
};

typedef struct {
	Hit hit;		 /* without an entry for a row that takes no part */
	float words[ZONE_COUNT]; /* the entry's, here to spare a cache miss for each term */
	/* For the term in hand: */
	const WordVariant *likest;
	float counts[ZONE_COUNT];
} Tally;

typedef struct {
	Tally *tallies; /* by row */
	guint rows, entries;
	float average[ZONE_COUNT];
	/* For the term in hand: */
	const WordVariant *variant;
	GPtrArray *matched; /* Tally */
} Ranking;

static void count(void *data, guint row, const guint counts[ZONE_COUNT])
{
	Ranking *ranking = data;
	Tally *tally = &ranking->tallies[row <= ranking->rows ? row : 0];
	float share;

	if (!tally->hit.entry)
		return;
	if (!tally->likest) {
		tally->likest = ranking->variant;
		g_ptr_array_add(ranking->matched, tally);
	}
	share = ranking->variant->likeness / tally->likest->likeness;
	for (int zone = 0; zone < ZONE_COUNT; zone++)
		tally->counts[zone] += share * share * counts[zone];
}

/* Adds the term in hand to a file's score. */
static void settle(const Ranking *ranking, Tally *tally)
{
	float sum = PRESENCE;

	tally->hit.named |= tally->counts[ZONE_NAME] > 0;
	for (int zone = 0; zone < ZONE_COUNT; zone++) {
		float length = tally->words[zone] / ranking->average[zone];
		float half = SATURATION * (1 + zones[zone].dilution * (length - 1));

		sum += zones[zone].weight * tally->counts[zone] / (tally->counts[zone] + half);
		tally->counts[zone] = 0;
	}
	tally->hit.score += tally->likest->worth * sum;
	tally->likest = NULL;
}

/*
 * A variant is as rare as the files that have one at least as like. So a rare word keeps its worth
 * when it has a common piece, and a rare compound of a common word gains none.
 */
static bool score_term(Ranking *ranking, Postings *postings, Term *term, GError **error)
{
	WordVariant *variants = (WordVariant *)term->variants->data;
	guint total = term->variants->len;

	g_ptr_array_set_size(ranking->matched, 0);
	for (guint i = 0, valued = 0; i < total; i++) {
		float rarity;

		ranking->variant = &variants[i];
		if (!postings_find(postings, variants[i].word, count, ranking, error))
			return false;
		if (i + 1 < total && variants[i + 1].likeness == variants[i].likeness)
			continue;
		rarity = logf((ranking->entries + 1) / (ranking->matched->len + 0.5f));
		for (; valued <= i; valued++)
			variants[valued].worth = term->weight * variants[i].likeness * rarity;
		term->guessed &= variants[i].likeness < 1 || !ranking->matched->len;
	}
	term->found = ranking->matched->len > 0;
	for (guint i = 0; i < ranking->matched->len; i++)
		settle(ranking, ranking->matched->pdata[i]);
	return true;
}

GArray *rank_entries(Postings *postings, const GPtrArray *entries, Query *query, GError **error)
{
	g_autofree Tally *tallies = g_new0(Tally, postings_rows(postings) + 1);
	g_autoptr(GPtrArray) matched = g_ptr_array_new();
	Ranking ranking = {
		tallies, postings_rows(postings), entries->len, { 1, 1, 1 }, .matched = matched,
	};
	GArray *hits;

	for (guint i = 0; i < entries->len; i++) {
		const IndexedFile *entry = entries->pdata[i];

		tallies[entry->row].hit.entry = entry;
		for (int zone = 0; zone < ZONE_COUNT; zone++) {
			tallies[entry->row].words[zone] = entry->words[zone];
			ranking.average[zone] += (float)entry->words[zone] / entries->len;
		}
	}
	for (guint i = 0; i < query->count; i++) {
		if (!score_term(&ranking, postings, &query->terms[i], error))
			return NULL;
	}
	hits = g_array_new(FALSE, FALSE, sizeof(Hit));
	for (const Tally *tally = tallies; tally <= tallies + ranking.rows; tally++) {
		if (tally->hit.score > 0)
			g_array_append_val(hits, tally->hit);
	}
	return hits;
}

static bool is_better(const Hit *a, const Hit *b)
{
	return a->score != b->score ? a->score > b->score
				    : strcmp(a->entry->path, b->entry->path) < 0;
}

/* An insertion sort of the first `count`, which nearly all others fail to enter at first sight. */
void rank_keep_best(GArray *hits, guint count)
{
	Hit *all = (Hit *)hits->data;

	for (guint i = 1; i < hits->len; i++) {
		Hit hit = all[i];
		guint at = MIN(i, count);

		for (; at > 0 && is_better(&hit, &all[at - 1]); at--)
			all[at] = all[at - 1];
		all[at] = hit;
	}
	g_array_set_size(hits, MIN(hits->len, count));
}
