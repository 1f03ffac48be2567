#include "search/query.h"

#include "base/text.h"
#include "search/words.h"

#define MAX_VARIANTS 48

/* Shorter parts turn up in too many unrelated words. */
#define MIN_PART 4

#define LIKE_DERIVED 0.7f   /* "validator" for "validate" */
#define LIKE_SYNONYM 0.5f   /* "remove" for "delete" */
#define LIKE_COMPOUND 0.45f /* "datenbankserver" for "server" */
#define LIKE_INSIDE 0.3f    /* "datenbankserver" for "bank" */
#define LIKE_PIECE 0.3f	    /* "auth" for "authentication" */
#define LIKE_TYPO 0.6f	    /* "mueller" for "muller" */

#define WEIGHT_JOINED 0.3f

/* The search for the variants of one word. */
typedef struct {
	Term *term;
	const char *word;
	gsize length, root, stem;
	float likeness; /* of `word` to the term */
	bool forms_only;
} Probe;

static void add_variant(Term *term, const char *word, gsize length, float likeness)
{
	WordVariant variant = { g_strndup(word, length), likeness };

	g_array_append_val(term->variants, variant);
}

static float liken(const Probe *probe, const char *word, gsize length)
{
	gsize root = words_root(word, length);
	bool begins = length >= probe->stem && memcmp(word, probe->word, probe->stem) == 0;
	const char *part = memmem(word, length, probe->word, probe->root);

	if (part == word && root == probe->root)
		return 1;
	if (begins && words_stem(word, length) == probe->stem)
		return LIKE_DERIVED;
	if (!part || probe->forms_only)
		return 0;
	/* The root of "cache" must not find "cachou". */
	if (part + probe->root != word + root &&
	    !memmem(word, length, probe->word, probe->length) && probe->root <= MIN_PART)
		return 0;
	if (part == word || part + probe->root == word + root)
		return probe->length >= MIN_PART ? LIKE_COMPOUND : LIKE_INSIDE / 2;
	return probe->length >= MIN_PART ? LIKE_INSIDE : 0;
}

static void weigh(void *data, const char *word, gsize length)
{
	Probe *probe = data;
	float likeness = liken(probe, word, length);

	if (likeness > 0)
		add_variant(probe->term, word, length, likeness * probe->likeness);
}

/* Adds the forms of `word` and, if it is the term itself, the compounds that contain it. */
static void add_kin(Term *term, const char *word, float likeness, const Vocabulary *vocabulary)
{
	gsize length = strlen(word);
	Probe probe = { term,
			word,
			length,
			words_root(word, length),
			words_stem(word, length),
			likeness,
			likeness < 1 || term->weight < 1 };
	g_autofree char *stem =
		g_strdup_printf("%s%.*s", probe.forms_only ? "\n" : "", (int)probe.stem, word);

	if (length < 3 || g_ascii_isdigit(word[0])) {
		if (vocabulary_has(vocabulary, word, length))
			add_variant(term, word, length, likeness);
		return;
	}
	vocabulary_find(vocabulary, stem, weigh, &probe);
}

/* The words that the term begins or ends with: abbreviations, and the halves of a compound. */
static void add_pieces(Term *term, const Vocabulary *vocabulary)
{
	gsize length = strlen(term->word);

	for (gsize size = MIN_PART; size < length; size++) {
		const char *tail = term->word + length - size;

		if (vocabulary_has(vocabulary, term->word, size))
			add_variant(term, term->word, size, LIKE_PIECE);
		if (size > MIN_PART && vocabulary_has(vocabulary, tail, size))
			add_variant(term, tail, size, LIKE_PIECE);
	}
}

static void weigh_typo(void *data, const char *word, gsize length)
{
	Term *term = data;
	gsize typed = strlen(term->word), allowed = typed < 8 ? 1 : 2;
	char candidate[WORD_MAX + 1];

	if (length + allowed < typed || length > MIN(typed + allowed, WORD_MAX))
		return;
	memcpy(candidate, word, length);
	candidate[length] = '\0';
	if (text_distance(term->word, candidate) <= allowed)
		add_variant(term, word, length, LIKE_TYPO);
}

static void add_typos(Term *term, const Vocabulary *vocabulary)
{
	const char start[] = { '\n', term->word[0], term->word[1], '\0' };

	term->guessed = true;
	if (strlen(term->word) > MIN_PART && !strpbrk(term->word, "0123456789"))
		vocabulary_find(vocabulary, start, weigh_typo, term);
}

static void add_synonyms(Term *term, const Vocabulary *vocabulary, Thesaurus thesaurus)
{
	g_autofree char *root = g_strndup(term->word, words_root(term->word, strlen(term->word)));
	const char *group = thesaurus(root);
	g_auto(GStrv) synonyms = group ? g_strsplit(group, " ", -1) : NULL;

	strv_foreach(synonym, synonyms)
		add_kin(term, *synonym, LIKE_SYNONYM, vocabulary);
}

/* "websockets" also means the names `WebSocket` and `web_sockets`. */
static void add_joined(Term *term)
{
	g_autoptr(GString) name = g_string_new(term->word);

	g_string_prepend_c(name, WORD_JOINED);
	add_variant(term, name->str, name->len, 1);
	if (name->str[name->len - 1] == 's')
		g_string_truncate(name, name->len - 1);
	else
		g_string_append_c(name, 's');
	add_variant(term, name->str, name->len, 1);
}

static int likest_first(const void *a, const void *b)
{
	const WordVariant *left = a, *right = b;

	if (left->likeness != right->likeness)
		return left->likeness < right->likeness ? 1 : -1;
	return (int)strlen(left->word) - (int)strlen(right->word);
}

static void keep_likest(Term *term)
{
	g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);

	g_array_sort(term->variants, likest_first);
	for (guint i = 0; i < MIN(term->variants->len, MAX_VARIANTS);) {
		char *word = g_array_index(term->variants, WordVariant, i).word;

		if (g_hash_table_contains(kept, word))
			g_array_remove_index(term->variants, i);
		else
			i += g_hash_table_add(kept, word);
	}
	g_array_set_size(term->variants, MIN(term->variants->len, MAX_VARIANTS));
}

static void expand(Term *term, const Vocabulary *vocabulary, Thesaurus thesaurus)
{
	add_kin(term, term->word, 1, vocabulary);
	if (term->weight == 1) {
		if (thesaurus)
			add_synonyms(term, vocabulary, thesaurus);
		if (!term->variants->len)
			add_typos(term, vocabulary);
		add_pieces(term, vocabulary);
	}
	add_joined(term);
	keep_likest(term);
}

static void variant_clear(void *variant)
{
	g_free(((WordVariant *)variant)->word);
}

static void add_term(Query *query, const char *word, float weight)
{
	Term *term = &query->terms[query->count];

	for (guint i = 0; i < query->count; i++) {
		if (g_str_equal(query->terms[i].word, word))
			return;
	}
	if (query->count == QUERY_MAX_TERMS)
		return;
	*term = (Term){ g_strdup(word), weight, g_array_new(FALSE, FALSE, sizeof(WordVariant)) };
	g_array_set_clear_func(term->variants, variant_clear);
	query->count++;
}

static void collect(void *words, const char *word, gsize length, gsize offset)
{
	g_ptr_array_add(words, g_strdup(word));
}

/* "time out" also asks for "timeout" and `time_out`. */
static void add_pairs(Query *query, char *const *words, guint count)
{
	for (guint i = 1; i < count && query->count < QUERY_MAX_TERMS; i++) {
		g_autofree char *pair = g_strconcat(words[i - 1], words[i], NULL);

		if (!strchr(pair, WORD_JOINED) && !words_is_filler(words[i - 1]) &&
		    (!words_is_filler(words[i]) || strv_has(STRINGS("in", "out", "up"), words[i])))
			add_term(query, pair, WEIGHT_JOINED);
	}
}

void query_parse(Query *query, const char *question, const Vocabulary *vocabulary,
		 Thesaurus thesaurus)
{
	g_autofree char *valid = g_utf8_make_valid(question, -1);
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

	words_scan(valid, collect, words);
	/* Fillers count only in a question that has nothing else. */
	for (int fillers = 0; fillers < 2 && !query->count; fillers++) {
		for (guint i = 0; i < words->len && query->count < QUERY_MAX_TERMS; i++) {
			const char *word = words->pdata[i];

			if (fillers || !words_is_filler(word))
				add_term(query, word + (word[0] == WORD_JOINED), 1);
		}
	}
	add_pairs(query, (char **)words->pdata, words->len);
	for (guint i = 0; i < query->count; i++)
		expand(&query->terms[i], vocabulary, thesaurus);
}

void query_clear(Query *query)
{
	for (guint i = 0; i < query->count; i++) {
		g_free(query->terms[i].word);
		g_array_unref(query->terms[i].variants);
	}
	query->count = 0;
}
