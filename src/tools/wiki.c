/* Searching and reading the owner's folders of Markdown. */
#include "knowledge/wiki_views.h"
#include "tools/catalog.h"

static bool open_wiki(Wiki *wiki, const Call *call, GString *out, GError **error)
{
	if (!wiki_open(wiki, call, error))
		return false;
	g_string_append(out, wiki->notice->str);
	return true;
}

static bool run_search(const Call *call, json_object *args, GString *out, GError **error)
{
	g_auto(Wiki) wiki = { 0 };

	return open_wiki(&wiki, call, out, error) &&
	       wiki_search(&wiki, json_get_string(args, "query"), out, error);
}

static bool run_read(const Call *call, json_object *args, GString *out, GError **error)
{
	g_auto(Wiki) wiki = { 0 };

	return open_wiki(&wiki, call, out, error) &&
	       wiki_read(&wiki, json_get_string(args, "article"), json_get_string(args, "section"),
			 out, error);
}

static bool run_overview(const Call *call, json_object *args, GString *out, GError **error)
{
	g_auto(Wiki) wiki = { 0 };

	return open_wiki(&wiki, call, out, error) && wiki_overview(&wiki, out, error);
}

static bool has_wiki(const Config *config)
{
	return !strv_is_empty((Strings)config->wiki.dirs);
}

static const Param search_params[] = {
	{ .name = "query",
	  .max = QUERY_MAX_BYTES,
	  .required = true,
	  .doc = "Keywords, German or English.",
	  .aliases = "q keywords text search suche suchbegriff" },
	{ 0 },
};

static const Param read_params[] = {
	{ .name = "article",
	  .max = QUERY_MAX_BYTES,
	  .required = true,
	  .doc = "Title, alias, file name or path.",
	  .brief = "title or path",
	  .aliases = "title name path file page artikel titel" },
	{ .name = "section",
	  .max = QUERY_MAX_BYTES,
	  .doc = "Only the part under this heading.",
	  .brief = "a heading",
	  .aliases = "heading abschnitt" },
	{ 0 },
};

static const Param no_params[] = { { 0 } };

static const Tool tools[] = {
	{ .name = "wiki_suche",
	  .doc = "Search the owner's wiki. Returns the best articles with snippets.",
	  .brief = "Search the wiki.",
	  .aliases = "wiki_search search_wiki wiki_suchen",
	  .params = search_params,
	  .run = run_search,
	  .available = has_wiki },
	{ .name = "wiki_lesen",
	  .doc = "Read a wiki article whole, with its backlinks.",
	  .brief = "Read a wiki article.",
	  .aliases = "wiki_read read_wiki wiki_get read_article",
	  .params = read_params,
	  .effects = EFFECT_UNCAPPED,
	  .run = run_read,
	  .available = has_wiki },
	{ .name = "wiki_uebersicht",
	  .doc = "List the wiki's articles and tags; for a large wiki, its folders and hubs.",
	  .brief = "List the wiki's articles.",
	  .aliases = "wiki_overview wiki_list list_wiki wiki_übersicht wiki_ubersicht",
	  .params = no_params,
	  .run = run_overview,
	  .available = has_wiki },
	{ 0 },
};

const Module wiki_module = { "wiki", tools };
