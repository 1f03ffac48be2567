#include "search/passage.h"

#include "base/text.h"
#include "search/words.h"

/* What a word means for each term. */
typedef struct {
	float worth[QUERY_MAX_TERMS];
	float best;
} Meaning;

struct Matcher {
	guint terms;
	GHashTable *meanings; /* word to Meaning */
	guint64 lengths[256]; /* by first byte, a bit for each length: most words end here */
};

/* A line with a match. */
typedef struct {
	Passage passage;
	Meaning meaning;
} Line;

typedef struct {
	const Matcher *matcher;
	const char *text;
	Passage place; /* of the last match */
	gsize end;     /* of that line */
	GArray *lines; /* Line */
} Reading;

static void matcher_add(Matcher *matcher, guint term, const WordVariant *variant)
{
	Meaning *meaning = g_hash_table_lookup(matcher->meanings, variant->word);

	if (!meaning) {
		meaning = g_new0(Meaning, 1);
		g_hash_table_insert(matcher->meanings, variant->word, meaning);
	}
	meaning->worth[term] = variant->worth;
	meaning->best = MAX(meaning->best, variant->worth);
	matcher->lengths[(guchar)variant->word[0]] |= 1ULL << strlen(variant->word) % 64;
}

Matcher *matcher_new(const Query *query)
{
	Matcher *matcher = g_new0(Matcher, 1);

	matcher->terms = query->count;
	matcher->meanings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	for (guint term = 0; term < query->count; term++) {
		const GArray *variants = query->terms[term].variants;

		for (guint i = 0; i < variants->len; i++)
			matcher_add(matcher, term, &g_array_index(variants, WordVariant, i));
	}
	return matcher;
}

void matcher_free(Matcher *matcher)
{
	g_hash_table_unref(matcher->meanings);
	g_free(matcher);
}

static Line *line_at(Reading *reading, gsize offset)
{
	guint before = reading->place.line;

	while (offset >= reading->end) {
		reading->place.line++;
		reading->place.start = reading->end;
		reading->end = strchrnul(reading->text + reading->end, '\n') - reading->text + 1;
	}
	if (reading->place.line != before)
		g_array_append_vals(reading->lines, &(Line){ reading->place }, 1);
	return &g_array_index(reading->lines, Line, reading->lines->len - 1);
}

static void read_word(void *data, const char *word, gsize length, gsize offset)
{
	Reading *reading = data;
	const Matcher *matcher = reading->matcher;
	const Meaning *meaning = NULL;
	Line *line;

	if (matcher->lengths[(guchar)word[0]] >> length % 64 & 1)
		meaning = g_hash_table_lookup(matcher->meanings, word);
	if (!meaning)
		return;
	line = line_at(reading, offset);
	if (meaning->best > line->meaning.best) {
		line->meaning.best = meaning->best;
		line->passage.focus = offset;
	}
	for (guint term = 0; term < matcher->terms; term++)
		line->meaning.worth[term] = MAX(line->meaning.worth[term], meaning->worth[term]);
}

static guint distance(const Passage *a, const Passage *b)
{
	return a->line > b->line ? a->line - b->line : b->line - a->line;
}

/* Each term counts once, by its best match nearby. */
static float score_line(const GArray *lines, guint at, guint terms, guint reach)
{
	const Line *all = (const Line *)lines->data;
	float best[QUERY_MAX_TERMS] = { 0 }, score = 0;

	for (guint i = at > reach ? at - reach : 0; i < MIN(at + reach + 1, lines->len); i++) {
		guint apart = distance(&all[i].passage, &all[at].passage);
		float nearness = apart ? 0.8f - 0.5f * apart / reach : 1;

		for (guint term = 0; term < terms && apart <= reach; term++)
			best[term] = MAX(best[term], nearness * all[i].meaning.worth[term]);
	}
	for (guint term = 0; term < terms; term++)
		score += best[term];
	return score;
}

static int best_first(const void *a, const void *b)
{
	float left = ((const Passage *)a)->score, right = ((const Passage *)b)->score;

	return (left < right) - (left > right);
}

static void keep_apart(GArray *passages, guint count)
{
	Passage *all = (Passage *)passages->data;
	guint kept = 0;

	for (guint i = 0; i < passages->len && kept < count; i++) {
		bool apart = true;

		for (guint j = 0; j < kept; j++)
			apart &= distance(&all[i], &all[j]) > PASSAGE_REACH;
		if (apart)
			all[kept++] = all[i];
	}
	g_array_set_size(passages, kept);
}

GArray *passages_score(const Matcher *matcher, const char *text, guint reach)
{
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
	Reading reading = { matcher, text, .lines = lines };
	GArray *passages = g_array_new(FALSE, FALSE, sizeof(Passage));

	words_scan(text, read_word, &reading);
	for (guint i = 0; i < lines->len; i++) {
		Passage passage = g_array_index(lines, Line, i).passage;

		passage.score = score_line(lines, i, matcher->terms, reach);
		g_array_append_val(passages, passage);
	}
	return passages;
}

GArray *passages_find(const Matcher *matcher, const char *text, guint count, Emphasis emphasis)
{
	GArray *passages = passages_score(matcher, text, PASSAGE_REACH);

	for (guint i = 0; i < passages->len; i++) {
		Passage *passage = &g_array_index(passages, Passage, i);

		passage->score *= emphasis(text + passage->start);
	}
	g_array_sort(passages, best_first);
	keep_apart(passages, count);
	return passages;
}

char *passage_excerpt(const Passage *passage, const char *text, gsize limit)
{
	const char *start = text + passage->start, *focus = text + passage->focus;
	const char *end = strchrnul(start, '\n'), *from;
	g_autofree char *line = NULL, *excerpt = NULL;

	from = start += strspn(start, " \t");
	if (end - start > (gssize)limit && focus - start > (gssize)limit / 2) {
		const char *earliest = MIN(focus - limit / 3, end - limit);
		const char *blank = memchr(earliest, ' ', focus - earliest);

		from = blank ? blank + 1 : focus;
	}
	line = g_strndup(from, MIN((gsize)(end - from), limit + 1));
	excerpt = text_excerpt(line, limit);
	return g_strconcat(from > start ? "…" : "", excerpt, NULL);
}
