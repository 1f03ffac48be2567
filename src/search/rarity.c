#include "search/rarity.h"

#include <math.h>

#include "search/synonyms.h"
#include "search/words.h"

typedef struct {
	Vocabulary vocabulary;
	GHashTable *counts; /* a word to how often it occurs */
	guint lines;
} Words;

static void count_word(void *data, const char *word, gsize length, gsize offset)
{
	Words *words = data;
	guint *count = g_hash_table_lookup(words->counts, word);

	if (!count) {
		count = g_new0(guint, 1);
		g_hash_table_insert(words->counts, g_strdup(word), count);
		vocabulary_add(&words->vocabulary, word, length);
	}
	++*count;
}

/* A variant is as rare as the words that are at least as like its term. */
static void weigh_term(const Words *words, Term *term)
{
	double uses = 0;

	for (guint i = 0; i < term->variants->len; i++) {
		WordVariant *variant = &g_array_index(term->variants, WordVariant, i);
		const guint *count = g_hash_table_lookup(words->counts, variant->word);

		uses += count ? *count : 0;
		variant->worth = term->weight * variant->likeness *
				 (float)log(1 + words->lines / (uses + 0.5));
	}
}

void rarity_make_query(Query *query, const char *question, const GPtrArray *texts, guint lines)
{
	g_autoptr(GHashTable) counts =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	Words words = { .counts = counts, .lines = lines };

	vocabulary_init(&words.vocabulary);
	for (guint i = 0; i < texts->len; i++)
		words_scan(texts->pdata[i], count_word, &words);
	query_parse(query, question, &words.vocabulary, synonyms_find);
	for (guint i = 0; i < query->count; i++)
		weigh_term(&words, &query->terms[i]);
	vocabulary_clear(&words.vocabulary);
}
