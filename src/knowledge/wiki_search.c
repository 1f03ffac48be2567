#include "knowledge/front_matter.h"
#include "knowledge/wiki_views.h"
#include "search/passage.h"
#include "search/words.h"

#define MASTER_HITS 10
#define SLAVE_HITS 5
#define SNIPPET_BYTES 180

/* A snippet should add to the title, so running text beats headings. */
static float emphasis(const char *line)
{
	return line[0] == '#' ? 0.5f : 1;
}

static char *find_snippet(const Matcher *matcher, const char *text)
{
	const char *body = text + front_matter_length(text);
	g_autoptr(GArray) passages = passages_find(matcher, body, 1, emphasis);
	Passage opening = { 0 };

	if (passages->len && body[g_array_index(passages, Passage, 0).start] != '#')
		return passage_excerpt((Passage *)passages->data, body, SNIPPET_BYTES);
	/* Only a heading or a name matched: show the text that follows it. */
	opening.start = passages->len ? g_array_index(passages, Passage, 0).start : 0;
	while (body[opening.start] == '#' || body[opening.start] == '\n')
		opening.start += MAX(strcspn(body + opening.start, "\n"), 1);
	opening.focus = opening.start;
	return passage_excerpt(&opening, body, SNIPPET_BYTES);
}

static void append_hit(Wiki *wiki, const Matcher *matcher, const IndexedFile *article, GString *out)
{
	g_autoptr(GString) text = scope_read_entry(&wiki->scope, article);
	g_autofree char *snippet = text ? find_snippet(matcher, text->str) : NULL;

	wiki_append_name(wiki, article, g_string_append_c(out, '\n'));
	if (!text_is_blank(snippet))
		g_string_append_printf(out, "\n  %s", snippet);
}

/* Whoever types an article's name wants that article. */
static void favour_names(GArray *hits, const char *words)
{
	g_autofree char *key = words_key(words);

	for (guint i = 0; i < hits->len; i++) {
		Hit *hit = &g_array_index(hits, Hit, i);

		if (hit->named && wiki_list_has(hit->entry->facts[FACT_NAMES], key))
			hit->score *= 4;
	}
}

static void append_missing(const Query *query, GString *out)
{
	const char *lead = "; none has ";

	for (const Term *term = query->terms; term < query->terms + query->count; term++) {
		if (term->weight == 1 && (term->guessed || !term->found)) {
			g_string_append_printf(out, "%s'%s'%s", lead, term->word,
					       term->found ? " (similar words were taken)" : "");
			lead = ", ";
		}
	}
}

bool wiki_search(Wiki *wiki, const char *words, GString *out, GError **error)
{
	const Call *call = wiki->scope.call;
	g_auto(Query) query = { 0 };
	g_autoptr(GArray) hits =
		index_search(wiki->locked.index, &wiki->scope, words, &query, error);
	g_autoptr(Matcher) matcher = NULL;

	if (!hits)
		return false;
	if (!query.count)
		return error_set(error, ERR_INVALID, "the query has no words; give some keywords");
	if (!hits->len) {
		g_string_append(out, "no article matches; try other words or the other language");
		return true;
	}
	g_string_append_printf(out, "%u matching article%s", hits->len, text_plural(hits->len));
	append_missing(&query, out);
	favour_names(hits, words);
	rank_keep_best(hits, call->job_context ? SLAVE_HITS : MASTER_HITS);
	matcher = matcher_new(&query);
	for (guint i = 0; i < hits->len; i++) {
		gsize before = out->len;

		append_hit(wiki, matcher, g_array_index(hits, Hit, i).entry, out);
		if (i > 0 && out->len > call->output_limit) {
			g_string_truncate(out, before);
			break;
		}
	}
	return true;
}
