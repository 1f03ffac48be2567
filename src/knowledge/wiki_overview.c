#include "knowledge/wiki_views.h"

#define NOTABLE_ARTICLES 10

/* Counts of strings, in a table that owns them. */
static GHashTable *census_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static guint census_get(GHashTable *census, const char *item)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(census, item));
}

static void census_add(GHashTable *census, const char *item)
{
	if (*item)
		g_hash_table_insert(census, g_strdup(item),
				    GUINT_TO_POINTER(census_get(census, item) + 1));
}

static GHashTable *count_fact(const GPtrArray *articles, Fact fact)
{
	GHashTable *census = census_new();

	for (guint i = 0; i < articles->len; i++) {
		const IndexedFile *article = articles->pdata[i];
		g_auto(GStrv) items = g_strsplit(article->facts[fact], "\t", -1);

		strv_foreach(item, items)
			census_add(census, *item);
	}
	return census;
}

static int commonest_first(const void *a, const void *b, void *census)
{
	return (int)census_get(census, b) - (int)census_get(census, a) ?: strcmp(a, b);
}

/* Appends a line of the commonest items, in about `room` bytes. */
static void append_census(const char *label, GHashTable *census, gsize room, GString *out)
{
	g_autoptr(GList) items =
		g_list_sort_with_data(g_hash_table_get_keys(census), commonest_first, census);
	gsize end = out->len + room;
	GList *item;

	if (items)
		g_string_append_printf(out, "\n%s:", label);
	for (item = items; item && out->len < end; item = item->next)
		g_string_append_printf(out, "%s %s (%u)", item->prev ? "," : "", (char *)item->data,
				       census_get(census, item->data));
	if (item)
		g_string_append_printf(out, " and %u more", g_list_length(item));
}

static void append_folders(const Wiki *wiki, const GPtrArray *articles, gsize room, GString *out)
{
	g_autoptr(GHashTable) census = census_new();

	for (guint i = 0; i < articles->len; i++) {
		g_autofree char *folder = g_path_get_dirname(wiki_path(wiki, articles->pdata[i]));

		census_add(census, folder);
	}
	append_census("folders", census, room, out);
}

/* Appends a line of the best of `hits`, in about `room` bytes. */
static void append_notable(const Wiki *wiki, const char *label, GArray *hits, gsize room,
			   GString *out)
{
	gsize end = out->len + room;

	rank_keep_best(hits, NOTABLE_ARTICLES);
	for (guint i = 0; i < hits->len && out->len < end; i++)
		wiki_append_name(wiki, g_array_index(hits, Hit, i).entry,
				 g_string_append(out, i ? ", " : label));
}

static void append_summary(const Wiki *wiki, const GPtrArray *articles, gsize room, GString *out)
{
	g_autoptr(GHashTable) links = count_fact(articles, FACT_LINKS);
	g_autoptr(GArray) linked = g_array_new(FALSE, FALSE, sizeof(Hit));
	g_autoptr(GArray) recent = g_array_new(FALSE, FALSE, sizeof(Hit));
	gint64 now = g_get_real_time() / G_USEC_PER_SEC;

	for (guint i = 0; i < articles->len; i++) {
		const IndexedFile *article = articles->pdata[i];
		Hit by_age = { article, article->modified - now }, by_links = { article };

		/* Links name any tail of the path. */
		for (const char *at = article->facts[FACT_PATH]; at; at = strchr(at + 1, '/'))
			by_links.score += census_get(links, at + 1);
		g_array_append_val(recent, by_age);
		if (by_links.score > 0)
			g_array_append_val(linked, by_links);
	}
	append_folders(wiki, articles, room / 4, out);
	append_notable(wiki, "\nmost linked: ", linked, room / 6, out);
	append_notable(wiki, "\nchanged last: ", recent, room / 6, out);
	g_string_append(out, "\nToo many to list; find articles with wiki_suche.");
}

/* Appends every article. Returns false, having appended nothing, if they do not fit. */
static bool try_listing(const Wiki *wiki, const GPtrArray *articles, gsize limit, GString *out)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)articles, NULL, NULL);
	gsize before = out->len;

	g_ptr_array_sort(sorted, wiki_by_path);
	for (guint i = 0; i < sorted->len; i++) {
		wiki_append_name(wiki, sorted->pdata[i], g_string_append_c(out, '\n'));
		if (out->len > limit) {
			g_string_truncate(out, before);
			return false;
		}
	}
	return true;
}

bool wiki_overview(Wiki *wiki, GString *out, GError **error)
{
	const GPtrArray *articles = index_refresh(wiki->locked.index, &wiki->scope, error);
	gsize limit = wiki->scope.call->output_limit;
	g_autofree char *base = path_abbreviate(wiki->base);
	g_autoptr(GHashTable) tags = NULL;

	if (!articles)
		return false;
	g_string_append_printf(out, "%u article%s in %s", articles->len, text_plural(articles->len),
			       base);
	tags = count_fact(articles, FACT_TAGS);
	append_census("tags", tags, limit / 8, out);
	if (!try_listing(wiki, articles, limit, out))
		append_summary(wiki, articles, limit, out);
	return true;
}
