#include "sites/loss.h"

#include "base/error.h"
#include "sites/api.h"
#include "sites/markup.h"

#define QUOTED_BYTES 40

/* Stands before the text that WordPress is to filter, to find that in the reply. */
#define START "[geselle]"

/* A title keeps these tags alone. */
#define TITLE_LOSS "<(?!/?(?:b|i|s|q|em|strong|code|cite|del)>)[a-z/!].*"

static json_object *get_raw(json_object *item, const char *field)
{
	return json_get(json_get(item, field, json_type_object), "raw", json_type_string);
}

static const char *get_text(json_object *item, const char *field)
{
	return json_object_get_string(get_raw(item, field)) ?: "";
}

static bool shows_whole(json_object *item, const char *field)
{
	json_object *raw = get_raw(item, field);

	return raw && strlen(get_text(item, field)) == (gsize)json_object_get_string_len(raw);
}

static bool refuse(const SitePlace *place, const char *lost, GError **error)
{
	g_autofree char *shown = text_excerpt(lost, QUOTED_BYTES);
	g_autofree char *deed =
		g_strdup_printf("save %s, since WordPress would remove markup from it, at \"%s\"",
				place->name, shown);

	return site_refuse(place->site, deed, error);
}

static bool check_title(const SitePlace *place, const char *title, GError **error)
{
	g_autoptr(GRegex) tags = g_regex_new(TITLE_LOSS, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *tag =
		g_regex_match(tags, title, 0, &match) ? g_match_info_fetch(match, 0) : NULL;

	return !tag || refuse(place, tag, error);
}

/*
 * What survives depends on the version and on plugins, and the API has no trial save. But the label
 * of the search block passes the same filter, and anyone who may write can have a block rendered.
 */
static bool check_text(const SitePlace *place, const char *text, GError **error)
{
	g_autoptr(json_object) fields = json_object_new_object(), reply = NULL;
	g_autofree char *label = g_strconcat(START, text, NULL);
	json_object *attributes = json_object_new_object();
	SiteRequest request = { "/wp/v2/block-renderer/core/search", "context=edit",
				"render a block", fields };
	const char *filtered, *lost;

	json_set_string(attributes, "label", label);
	json_object_object_add(fields, "attributes", attributes);
	reply = site_ask(place->site, &request, NULL);
	filtered = strstr(json_get_string(reply, "rendered") ?: "", START);
	if (!filtered)
		return error_set(error, ERR_FAILED,
				 "site '%s' did not say what it would remove from %s; allow the "
				 "route %s, or use an editor's account",
				 place->site->name, place->name, request.route);
	lost = markup_find_loss(text, filtered + strlen(START));
	return !lost || refuse(place, lost, error);
}

/* A user without the capability unfiltered_html has all fields filtered, whichever is changed. */
static bool check_filtered(const SitePlace *place, json_object *item, GError **error)
{
	strv_foreach(field, STRINGS("content", "excerpt", "caption", "description")) {
		const char *text = get_text(item, *field);

		if (strchr(text, '<') && !check_text(place, text, error))
			return false;
	}
	return check_title(place, get_text(item, "title"), error);
}

bool loss_check(const SitePlace *place, const SiteItem *from, const SiteItem *to, GError **error)
{
	g_autofree char *route = g_strconcat(place->type->route, "/", place->id, NULL);
	g_autofree char *deed = g_strconcat("change ", place->name, NULL);
	const char *query = "context=edit&_fields=_links,title.raw,content.raw,excerpt.raw,"
			    "caption.raw,description.raw";
	g_autoptr(json_object) item = NULL;

	if (!from || !to || site_place_is_new(place))
		return true;
	item = site_ask(place->site, &(SiteRequest){ route, query, deed }, error);
	if (!item)
		return false;
	if (!g_string_equal(from->content, to->content) &&
	    !shows_whole(item, types_name_body(place->type)))
		return error_set(error, ERR_FAILED,
				 "site '%s' does not show the whole content of %s, so a change "
				 "might overwrite it; edit it in WordPress",
				 place->site->name, place->name);
	/* The user's list of capabilities is wrong on a multisite, but this link is right. */
	return json_get(json_get(item, "_links", json_type_object), "wp:action-unfiltered-html",
			json_type_array) ||
	       check_filtered(place, item, error);
}
