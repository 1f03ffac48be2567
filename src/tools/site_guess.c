/* Small models name an item by its title, or by its whole line of site_list. */
#include "tools/site.h"

#define LARGEST_SEARCH 100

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

static char *find_titled(Site *site, const char *title)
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

char *site_tool_guess(const Call *call, const char *site_name, const char *item)
{
	g_autofree char *text = g_strstrip(g_strdup(item));
	g_autofree char *first = g_strndup(text, strcspn(text, " "));
	g_autoptr(Site) site = NULL;

	if (site_place_is_name(first))
		return g_steal_pointer(&first);
	site = *text ? site_open_for(call->config, call->caller, site_name, call->cancel, NULL)
		     : NULL;
	return site ? find_titled(site, text) : NULL;
}
