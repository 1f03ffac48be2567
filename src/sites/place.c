#include "sites/place.h"

#include "base/error.h"

/* What the id of an item begins with until WordPress has given it one. */
#define NEW_ID_PREFIX "new-"
#define NEW_ID_LENGTH 4
#define ITEM_NAME "([\\w-]+)/([1-9]\\d{0,17}|" NEW_ID_PREFIX "\\w{1,16})"

void site_place_set_id(SitePlace *place, const char *id)
{
	g_autofree char *random = text_random(NEW_ID_LENGTH);

	text_take(&place->id, id ? g_strdup(id) : g_strconcat(NEW_ID_PREFIX, random, NULL));
	text_take(&place->name, g_strconcat(place->type->name, "/", place->id, NULL));
	text_take(&place->address, g_strconcat(place->site->name, ":", place->name, NULL));
}

bool site_place_is_new(const SitePlace *place)
{
	return g_str_has_prefix(place->id, NEW_ID_PREFIX);
}

enum {
	PART_SITE = 1,
	PART_TYPE,
	PART_ID
};

static GStrv split(const char *item, GError **error)
{
	g_auto(GStrv) parts = g_regex_split_simple("^\\s*(?:([\\w-]+):)?" ITEM_NAME "\\s*\\z", item,
						   G_REGEX_RAW, 0);
	g_autofree char *shown = text_excerpt(item, 60);

	if (g_strv_length(parts) > PART_ID)
		return g_steal_pointer(&parts);
	error_set(error, ERR_INVALID,
		  "'%s' names no item; write it like page/13, as site_list does", shown);
	return NULL;
}

static bool settle(SitePlace *place, Strings parts, GError **error)
{
	place->type = place->site ? types_find(place->site, parts[PART_TYPE], error) : NULL;
	if (place->type)
		site_place_set_id(place, parts[PART_ID]);
	return place->type;
}

bool site_place_open(const Config *config, const char *address, SitePlace *place, GError **error)
{
	g_auto(GStrv) parts = split(address, error);

	if (!parts)
		return false;
	place->site = site_open(config, parts[PART_SITE], NULL, error);
	return settle(place, (Strings)parts, error);
}

bool site_place_open_for(const Config *config, const Caller *caller, const char *site,
			 const char *item, GCancellable *cancel, SitePlace *place, GError **error)
{
	g_auto(GStrv) parts = split(item, error);

	if (!parts)
		return false;
	if (*parts[PART_SITE] && !text_is_blank(site) && !g_str_equal(site, parts[PART_SITE]))
		return error_set(error, ERR_INVALID,
				 "'item' and 'site' name different sites; leave out 'site'");
	place->site = site_open_for(config, caller, *parts[PART_SITE] ? parts[PART_SITE] : site,
				    cancel, error);
	return settle(place, (Strings)parts, error);
}

void site_place_clear(SitePlace *place)
{
	g_clear_pointer(&place->site, site_free);
	g_free(place->id);
	g_free(place->name);
	g_free(place->address);
}

bool site_place_is_name(const char *text)
{
	g_auto(GStrv) parts = split(text, NULL);

	return parts;
}

bool site_place_is_address(const char *text)
{
	return g_regex_match_simple("^[\\w-]+:(" ITEM_NAME "|[\\w-]+/\\*)\\z", text, G_REGEX_RAW,
				    0);
}
