#include "knowledge/wiki.h"

#include <math.h>

#include "knowledge/article.h"
#include "search/words.h"

#define MAX_TITLE_BYTES 200

/* How well a name fits an article, from worst to best. */
typedef enum {
	FIT_NONE,
	FIT_ALIAS,
	FIT_TITLE,
	FIT_PATH_END,
	FIT_PATH,
	FIT_EXACT
} Fit;

/* The length of `path` without a Markdown extension. */
static gsize bare_length(const char *path)
{
	const char *dot = strrchr(path, '.');

	if (dot && (!g_ascii_strcasecmp(dot, ".md") || !g_ascii_strcasecmp(dot, ".markdown") ||
		    !g_ascii_strcasecmp(dot, ".mdx")))
		return dot - path;
	return strlen(path);
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static char *key_of_path(const char *path)
{
	g_autofree char *bare = g_strndup(path, bare_length(path));

	return words_key(bare);
}

static bool accepts(const char *path)
{
	return path[bare_length(path)];
}

bool wiki_list_has(const char *list, const char *item)
{
	gsize length = strlen(item);

	for (const char *at = list; length && (at = strstr(at + 1, item));) {
		if (at[-1] == '\t' && at[length] == '\t')
			return true;
	}
	return false;
}

/* Takes `item`. */
static void list_add(GString *list, char *item)
{
	if (*item)
		g_string_append_c(g_string_append(list, item), '\t');
	g_free(item);
}

/* Quartz serves "linux/index.md" as "linux". Returns the key of that folder, or NULL. */
static char *folder_served(const char *path_key)
{
	gsize length = strlen(path_key) - strlen("/index");

	return g_str_has_suffix(path_key, "/index") && length ? g_strndup(path_key, length) : NULL;
}

static char *list_names(const char *path_key, const Article *article, GString *words)
{
	g_autofree char *folder = folder_served(path_key);
	GString *names = g_string_new("\t");

	list_add(names, g_strdup(last_part(path_key)));
	if (folder)
		list_add(names, g_strdup(last_part(folder)));
	if (article->title) {
		list_add(names, words_key(article->title));
		g_string_append_printf(words, "\n%s", article->title);
	}
	strv_foreach(alias, article->aliases) {
		list_add(names, words_key(*alias));
		g_string_append_printf(words, "\n%s", *alias);
	}
	return g_string_free(names, FALSE);
}

static char *list_links(const Article *article)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GString *links = g_string_new("\t");

	for (guint i = 0; i < article->links->len; i++) {
		char *key = key_of_path(g_strstrip((char *)article->links->pdata[i]));

		if (g_str_has_suffix(key, "/"))
			key[strlen(key) - 1] = '\0';
		if (g_hash_table_add(seen, key))
			list_add(links, g_strdup(key));
	}
	return g_string_free(links, FALSE);
}

static GStrv digest(const char *path, GString *const zones[ZONE_COUNT])
{
	g_autofree char *bare = g_strdup_printf("/%.*s", (int)bare_length(path), path);
	GStrv facts = g_new0(char *, FACT_COUNT + 1);
	GString *tags = g_string_new("\t");
	g_auto(Article) article = { 0 };

	article_parse(&article, zones[ZONE_BODY]->str);
	g_string_append(zones[ZONE_NAME], last_part(bare));
	g_string_append_len(zones[ZONE_HEADING], bare, last_part(bare) - bare);
	for (guint i = 0; i < article.headings->len; i++)
		g_string_append_printf(zones[ZONE_HEADING], "%s\n",
				       g_array_index(article.headings, Heading, i).text);
	strv_foreach(tag, article.tags) {
		list_add(tags, g_utf8_strdown(*tag, -1));
		g_string_append_printf(zones[ZONE_HEADING], "%s\n", *tag);
	}
	facts[FACT_TITLE] = text_excerpt(article.title ?: last_part(bare), MAX_TITLE_BYTES);
	facts[FACT_TAGS] = g_string_free(tags, FALSE);
	facts[FACT_PATH] = words_key(bare);
	facts[FACT_NAMES] = list_names(facts[FACT_PATH], &article, zones[ZONE_NAME]);
	facts[FACT_LINKS] = list_links(&article);
	return facts;
}

static const IndexKind articles_index_kind = {
	.name = "wiki",
	.fact_count = FACT_COUNT,
	.watched = true,
	.accepts = accepts,
	.digest = digest,
};

static char *common_folder(Strings folders)
{
	char *base = g_strdup(folders[0]);

	strv_foreach(folder, folders) {
		while (!path_is_within(*folder, base)) {
			g_autofree char *child = base;

			base = g_path_get_dirname(child);
		}
	}
	return base;
}

bool wiki_open(Wiki *wiki, const Call *call, GError **error)
{
	wiki->cage = cage_new(call->config, NULL, (Strings)call->config->wiki.dirs, NULL);
	wiki->notice = g_string_new(NULL);
	strv_foreach(folder, cage_read_roots(wiki->cage)) {
		g_autoptr(GError) problem = NULL;
		struct stat status;
		g_autofree char *real = cage_resolve(wiki->cage, *folder, &status, &problem);

		if (real && S_ISDIR(status.st_mode))
			strv_add(&wiki->folders, real);
		else
			g_string_append_printf(wiki->notice,
					       "cannot read the wiki folder '%s' (%s); check "
					       "'wiki.dirs' in the configuration\n",
					       *folder, real ? "it is a file" : problem->message);
	}
	if (!wiki->folders)
		return error_set(error, ERR_NOT_FOUND, "%s", g_strchomp(wiki->notice->str));
	wiki->base = common_folder(cage_read_roots(wiki->cage));
	wiki->scope = (IndexScope){ &articles_index_kind, call, wiki->cage, wiki->base,
				    (Strings)wiki->folders };
	indexes_lock(call->services->indexes, &wiki->scope, &wiki->locked);
	return true;
}

void wiki_clear(Wiki *wiki)
{
	locked_index_release(&wiki->locked);
	g_clear_pointer(&wiki->cage, cage_unref);
	g_clear_pointer(&wiki->folders, g_strfreev);
	g_clear_pointer(&wiki->base, g_free);
	if (wiki->notice)
		g_string_free(g_steal_pointer(&wiki->notice), TRUE);
}

const char *wiki_path(const Wiki *wiki, const IndexedFile *article)
{
	return path_beneath(article->path, wiki->base);
}

void wiki_append_name(const Wiki *wiki, const IndexedFile *article, GString *out)
{
	g_autofree char *title = words_key(article->facts[FACT_TITLE]);
	g_autofree char *path = text_excerpt(wiki_path(wiki, article), PATH_MAX);

	g_string_append(out, path);
	if (!g_str_equal(title, last_part(article->facts[FACT_PATH])))
		g_string_append_printf(out, " (%s)", article->facts[FACT_TITLE]);
}

static bool ends_with_parts(const char *path, const char *key)
{
	gsize length = strlen(path), size = strlen(key);

	return size && size < length && path[length - size - 1] == '/' &&
	       g_str_equal(path + length - size, key);
}

static Fit fit_path(const char *path, const char *key)
{
	key += key[0] == '/';
	if (!ends_with_parts(path, key))
		return FIT_NONE;
	return g_str_equal(path + 1, key) ? FIT_PATH : FIT_PATH_END;
}

static Fit fit_key(const IndexedFile *article, const char *key)
{
	g_autofree char *folder = folder_served(article->facts[FACT_PATH]);
	g_autofree char *title = NULL;
	Fit fit = fit_path(article->facts[FACT_PATH], key);

	if (fit || (folder && fit_path(folder, key)))
		return fit ?: FIT_TITLE;
	if (!wiki_list_has(article->facts[FACT_NAMES], key))
		return FIT_NONE;
	title = words_key(article->facts[FACT_TITLE]);
	return g_str_equal(title, key) ? FIT_TITLE : FIT_ALIAS;
}

int wiki_by_path(const void *a, const void *b)
{
	return strcmp((*(const IndexedFile *const *)a)->path,
		      (*(const IndexedFile *const *)b)->path);
}

GPtrArray *wiki_find(const Wiki *wiki, const GPtrArray *articles, const char *name, guint *tied)
{
	g_autofree char *absolute = g_canonicalize_filename(name, wiki->base);
	g_autofree char *key = key_of_path(name), *whole = words_key(name);
	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(Hit));
	GPtrArray *found = g_ptr_array_new();

	for (guint i = 0; i < articles->len; i++) {
		Hit hit = { articles->pdata[i], FIT_EXACT };

		if (!g_str_equal(hit.entry->path, absolute))
			hit.score = fit_key(hit.entry, key);
		/* A title may end in ".md". */
		if (!hit.score && wiki_list_has(hit.entry->facts[FACT_NAMES], whole))
			hit.score = FIT_ALIAS;
		if (hit.score)
			g_array_append_val(hits, hit);
	}
	rank_keep_best(hits, 50);
	*tied = 0;
	for (guint i = 0; i < hits->len; i++) {
		g_ptr_array_add(found, (void *)g_array_index(hits, Hit, i).entry);
		*tied += g_array_index(hits, Hit, i).score == g_array_index(hits, Hit, 0).score;
	}
	return found;
}

/* From 1 for the same key to 0 for an unrelated one. */
static float nearness(const char *key, const char *name)
{
	gsize shorter = MIN(strlen(key), strlen(name)), longer = MAX(strlen(key), strlen(name));
	gsize allowed = MIN(longer / 3, 4), distance = allowed + 1;

	if (longer - shorter <= allowed)
		distance = text_distance(key, name);
	if (distance <= allowed)
		return 1 - (float)distance / (longer + 1);
	if (shorter >= 3 && (strstr(name, key) || strstr(key, name)))
		return 0.6f * shorter / longer;
	return 0;
}

GArray *wiki_find_near(const GPtrArray *articles, const char *name, guint count)
{
	g_autofree char *key = key_of_path(last_part(name));
	GArray *hits = g_array_new(FALSE, FALSE, sizeof(Hit));

	for (guint i = 0; i < articles->len; i++) {
		Hit hit = { articles->pdata[i] };
		g_auto(GStrv) names = g_strsplit(hit.entry->facts[FACT_NAMES], "\t", -1);

		strv_foreach(other, names)
			hit.score = fmaxf(hit.score, **other ? nearness(key, *other) : 0);
		if (hit.score > 0)
			g_array_append_val(hits, hit);
	}
	rank_keep_best(hits, count);
	return hits;
}

/*
 * Which of `rivals` a link in `source` leads to. One beside the source wins, then the better fit,
 * then the shorter path.
 */
static const IndexedFile *follow(const char *link, const IndexedFile *source,
				 const GPtrArray *rivals)
{
	g_autofree char *folder = g_path_get_dirname(source->facts[FACT_PATH]);
	g_autofree char *beside = g_canonicalize_filename(link, folder);
	const IndexedFile *best = NULL;
	gint64 best_rank = 0;

	for (guint i = 0; i < rivals->len; i++) {
		const IndexedFile *rival = rivals->pdata[i];
		Fit fit = fit_key(rival, link[0] == '.' ? beside : link);
		gint64 rank;

		if (g_str_equal(rival->facts[FACT_PATH], beside))
			return rival;
		rank = (gint64)fit * PATH_MAX - (gint64)strlen(rival->path);
		if (rank > best_rank) {
			best = rival;
			best_rank = rank;
		}
	}
	return best;
}

static bool mentions(const char *list, Strings names)
{
	strv_foreach(name, names) {
		if (**name && strstr(list, *name))
			return true;
	}
	return false;
}

static bool links_to(const IndexedFile *source, const IndexedFile *article, const GPtrArray *rivals)
{
	g_auto(GStrv) links = g_strsplit(source->facts[FACT_LINKS], "\t", -1);
	const char *names = article->facts[FACT_NAMES];

	strv_foreach(link, links) {
		if ((wiki_list_has(names, last_part(*link)) || wiki_list_has(names, *link)) &&
		    follow(*link, source, rivals) == article)
			return true;
	}
	return false;
}

GPtrArray *wiki_backlinks(const GPtrArray *articles, const IndexedFile *article)
{
	g_auto(GStrv) names = g_strsplit(article->facts[FACT_NAMES], "\t", -1);
	g_autoptr(GPtrArray) rivals = g_ptr_array_new();
	GPtrArray *sources = g_ptr_array_new();

	for (guint i = 0; i < articles->len; i++) {
		IndexedFile *other = articles->pdata[i];

		if (mentions(other->facts[FACT_NAMES], (Strings)names))
			g_ptr_array_add(rivals, other);
	}
	g_ptr_array_sort(rivals, wiki_by_path);
	for (guint i = 0; i < articles->len; i++) {
		IndexedFile *source = articles->pdata[i];

		if (source != article && mentions(source->facts[FACT_LINKS], (Strings)names) &&
		    links_to(source, article, rivals))
			g_ptr_array_add(sources, source);
	}
	g_ptr_array_sort(sources, wiki_by_path);
	return sources;
}
