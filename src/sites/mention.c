#include "sites/mention.h"

#include "sites/content.h"

#define LARGEST_SEARCH 100
#define MAX_LOOKUPS 4

/* A name or an address; or else, in group 1, what stands in quotation marks. */
#define MENTION                                                                                    \
	"(?<![\\w/])(?:(?:[\\w-]+:)?[\\w-]+/\\d+(?![\\w/])|"                                       \
	"[\"'„“‘«»]([^\"“”«»\\n]{1,200}?)[\"'“”’«»](?!\\w))"

typedef struct {
	Site *site;
	const char *title;
	GPtrArray *entries;
	bool is_partial;
} Search;

static bool search_type(void *data, const SiteType *type, GError **error)
{
	Search *search = data;
	SiteListing listing = { type, search->title, .page = 1, .size = LARGEST_SEARCH };
	int total = 0;
	bool is_listed = content_list(search->site, &listing, search->entries, &total, error);

	search->is_partial |= total > LARGEST_SEARCH;
	return is_listed;
}

char *mention_find_titled(Site *site, const char *title)
{
	g_autoptr(GPtrArray) entries = content_new_list();
	Search search = { site, title, entries };
	const char *name = NULL;

	if (!types_visit_allowed(site, search_type, &search, NULL) || search.is_partial)
		return NULL;
	for (guint i = 0; i < entries->len; i++) {
		const SiteEntry *entry = entries->pdata[i];

		if (g_ascii_strcasecmp(entry->item->title, title) != 0)
			continue;
		if (name)
			return NULL;
		name = entry->name;
	}
	return g_strdup(name);
}

static char *resolve(const Config *config, const Caller *caller, const GMatchInfo *match,
		     GCancellable *cancel)
{
	g_autofree char *quoted = g_match_info_fetch(match, 1);
	g_autofree char *name =
		text_is_blank(quoted) ? g_match_info_fetch(match, 0) : g_strdup(quoted);
	g_autoptr(Site) site = site_open_for(config, caller, NULL, cancel, NULL);
	g_auto(SitePlace) place = { 0 };
	g_autoptr(SiteItem) item = NULL;

	if (site && !site_place_is_name(name))
		text_take(&name, mention_find_titled(site, name));
	if (name && site_place_open_for(config, caller, NULL, name, cancel, &place, NULL))
		content_fetch(&place, &item, NULL);
	return item ? g_strdup(place.address) : NULL;
}

GStrv mention_list(const Config *config, const Caller *caller, const char *text,
		   GCancellable *cancel)
{
	g_autoptr(GRegex) mention = g_regex_new(MENTION, 0, 0, NULL);
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autoptr(GMatchInfo) match = NULL;
	GStrv addresses = NULL;

	g_regex_match(mention, valid, 0, &match);
	for (int i = 0; i < MAX_LOOKUPS && g_match_info_matches(match); i++) {
		g_autofree char *address = resolve(config, caller, match, cancel);

		if (address && !strv_has((Strings)addresses, address))
			strv_add(&addresses, address);
		g_match_info_next(match, NULL);
	}
	return addresses;
}
