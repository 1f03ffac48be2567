#include "knowledge/leads.h"

#include "files/document.h"
#include "knowledge/code.h"
#include "search/headings.h"
#include "search/rarity.h"
#include "sites/content.h"

/* So many files are read, at least, to see how close together their matches stand. */
#define MIN_CANDIDATES 16
#define PASSAGE_WEIGHT 0.5f
#define PASSAGES_PER_FILE 4

#define LISTED_FILES 6
#define EXCERPT_BYTES 100

static void lead_free(void *data)
{
	Lead *lead = data;

	g_free(lead->path);
	g_string_free(lead->text, TRUE);
	g_array_unref(lead->passages);
	g_free(lead);
}

/* The outermost root that holds `path`, so that questions about its folders share one index. */
static const char *root_of(const Cage *cage, const char *path)
{
	const Strings lists[] = { cage_roots(cage), cage_read_roots(cage) };

	for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
		strv_foreach(root, lists[i]) {
			if (path_is_within(path, *root))
				path = *root;
		}
	}
	return path;
}

static float prior_of(const IndexScope *scope, const IndexedFile *entry, const Query *query)
{
	return code_prior(path_beneath(entry->path, scope->folders[0]), query);
}

static Lead *follow(const IndexScope *scope, const Hit *hit, const Query *query,
		    const Matcher *matcher)
{
	GString *text = scope_read_entry(scope, hit->entry);
	Lead *lead;

	if (!text)
		return NULL;
	lead = g_new0(Lead, 1);
	lead->path = text_excerpt(cage_shorten(scope->cage, hit->entry->path), PATH_MAX);
	lead->text = text;
	lead->passages = passages_find(matcher, text->str, PASSAGES_PER_FILE, headings_weigh_line);
	lead->score = hit->score;
	if (lead->passages->len)
		lead->score += PASSAGE_WEIGHT * prior_of(scope, hit->entry, query) *
			       g_array_index(lead->passages, Passage, 0).score;
	return lead;
}

static int best_first(const void *a, const void *b)
{
	float left = (*(Lead *const *)a)->score, right = (*(Lead *const *)b)->score;

	return (left < right) - (left > right);
}

static GPtrArray *follow_best(const IndexScope *scope, GArray *hits, const Query *query,
			      guint count)
{
	GPtrArray *leads = g_ptr_array_new_with_free_func(lead_free);
	g_autoptr(Matcher) matcher = matcher_new(query);

	for (guint i = 0; i < hits->len; i++) {
		Hit *hit = &g_array_index(hits, Hit, i);

		hit->score *= prior_of(scope, hit->entry, query);
	}
	rank_keep_best(hits, MAX(count, MIN_CANDIDATES));
	for (guint i = 0; i < hits->len; i++) {
		Lead *lead = follow(scope, &g_array_index(hits, Hit, i), query, matcher);

		if (lead)
			g_ptr_array_add(leads, lead);
	}
	g_ptr_array_sort(leads, best_first);
	return leads;
}

GPtrArray *leads_gather(const Call *call, const char *question, const char *path, guint count,
			GError **error)
{
	const char *start = path ?: cage_start(call->cage, error);
	g_autofree char *folder = start ? cage_resolve(call->cage, start, NULL, error) : NULL;
	IndexScope scope = { &code_index_kind, call, call->cage, .folders = STRINGS(folder) };
	g_auto(LockedIndex) locked = { 0 };
	g_auto(Query) query = { 0 };
	g_autoptr(GArray) hits = NULL;

	if (!folder)
		return NULL;
	scope.base = root_of(call->cage, folder);
	indexes_lock(call->services->indexes, &scope, &locked);
	hits = index_search(locked.index, &scope, question, &query, error);
	if (hits && !query.count)
		error_set(error, ERR_INVALID, "the question has no words; say what you look for");
	return hits && query.count ? follow_best(&scope, hits, &query, count) : NULL;
}

static Lead *read_item(const Masker *masker, const SiteEntry *entry)
{
	g_autoptr(GBytes) bytes = item_print(entry->item);
	g_auto(Document) document = { 0 };
	Lead *lead = g_new0(Lead, 1);

	lead->path = g_strdup(entry->name);
	lead->text = g_string_new(NULL);
	if (document_open(&document, bytes)) {
		document_mask(&document, masker);
		span_append(lead->text, document.text);
	}
	return lead;
}

static float emphasise_titles(const char *line)
{
	return g_str_has_prefix(line, "title: ") ? 1.15f : headings_weigh_line(line);
}

static void rank_items(GPtrArray *leads, const char *question)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new();
	g_auto(Query) query = { 0 };
	g_autoptr(Matcher) matcher = NULL;
	gsize lines = 0;

	for (guint i = 0; i < leads->len; i++) {
		const Lead *lead = leads->pdata[i];

		g_ptr_array_add(texts, lead->text->str);
		lines += span_count_lines(span_of_string(lead->text));
	}
	rarity_make_query(&query, question, texts, lines);
	matcher = matcher_new(&query);
	for (guint i = leads->len; i-- > 0;) {
		Lead *lead = leads->pdata[i];

		lead->passages = passages_find(matcher, lead->text->str, PASSAGES_PER_FILE,
					       emphasise_titles);
		if (lead->passages->len)
			lead->score = g_array_index(lead->passages, Passage, 0).score;
		else
			g_ptr_array_remove_index_fast(leads, i);
	}
	g_ptr_array_sort(leads, best_first);
}

GPtrArray *leads_gather_on_site(const Call *call, const char *question, const char *site,
				const char *type, guint count, GError **error)
{
	g_autoptr(GPtrArray) entries = content_gather(call->config, call->caller, site,
						      STRINGS(type), call->cancel, error);
	GPtrArray *leads;

	if (!entries)
		return NULL;
	leads = g_ptr_array_new_with_free_func(lead_free);
	for (guint i = 0; i < entries->len; i++)
		g_ptr_array_add(leads, read_item(call->config->masker, entries->pdata[i]));
	rank_items(leads, question);
	g_ptr_array_set_size(leads, (int)MIN(leads->len, MAX(count, LISTED_FILES)));
	return leads;
}

static void list_lead(const Lead *lead, guint count, GString *out)
{
	const Passage *passages = (const Passage *)lead->passages->data;

	if (!lead->passages->len)
		g_string_append_printf(out, "%s:1: (the name matches)\n", lead->path);
	for (guint i = 0; i < MIN(count, lead->passages->len); i++) {
		g_autofree char *excerpt = NULL;

		if (passages[i].score < 0.7f * passages[0].score)
			break;
		excerpt = passage_excerpt(&passages[i], lead->text->str, EXCERPT_BYTES);
		g_string_append_printf(out, "%s:%u: %s\n", lead->path, passages[i].line, excerpt);
	}
}

void leads_list(const GPtrArray *leads, GString *out)
{
	static const guint lines[LISTED_FILES] = { 3, 2, 1, 1, 1, 1 };

	for (guint i = 0; i < MIN(leads->len, LISTED_FILES); i++)
		list_lead(leads->pdata[i], lines[i], out);
	if (leads->len)
		g_string_truncate(out, out->len - 1);
	else
		g_string_append(out,
				"no file matches; try the words that the code itself would use");
}
