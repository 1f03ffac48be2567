#include "sites/types.h"

#include "base/error.h"
#include "sites/api.h"

/* Every site has these, so that most calls need not ask. */
static const SiteType usual_types[] = {
	{ "page", "/wp/v2/pages" },
	{ "post", "/wp/v2/posts" },
	{ MEDIA_TYPE, "/wp/v2/media" },
};

bool types_is_media(const SiteType *type)
{
	return g_str_equal(type->name, MEDIA_TYPE);
}

const char *types_name_body(const SiteType *type)
{
	return types_is_media(type) ? "caption" : "content";
}

static void type_free(void *data)
{
	SiteType *type = data;

	g_free((char *)type->name);
	g_free((char *)type->route);
	g_free(type);
}

/* Templates, menus, styles and fonts are WordPress's own machinery, with routes of other kinds. */
static bool is_content(const char *name)
{
	return g_regex_match_simple("^(?!wp_(?!block\\z)|nav_menu_item\\z)[\\w-]+\\z", name,
				    G_REGEX_RAW, 0);
}

static const GPtrArray *types_list(Site *site, GError **error)
{
	g_autoptr(json_object) reply = NULL;

	if (site->types)
		return site->types;
	reply = site_ask(site, &(SiteRequest){ "/wp/v2/types", .deed = "list the types" }, error);
	if (!reply)
		return NULL;
	site->types = g_ptr_array_new_with_free_func(type_free);
	if (!json_object_is_type(reply, json_type_object))
		return site->types;
	json_object_object_foreach(reply, name, entry) {
		const char *space = json_get_string(entry, "rest_namespace") ?: "wp/v2";
		const char *base = json_get_string(entry, "rest_base");
		SiteType type;

		if (!base || !is_content(name))
			continue;
		type = (SiteType){ g_strdup(g_str_equal(name, "attachment") ? MEDIA_TYPE : name),
				   g_strdup_printf("/%s/%s", space, base) };
		g_ptr_array_add(site->types, g_memdup2(&type, sizeof type));
	}
	return site->types;
}

bool types_visit_allowed(Site *site, TypeVisit visit, void *data, GError **error)
{
	const GPtrArray *types = types_list(site, error);
	guint refusals = 0;

	for (guint i = 0; types && i < types->len; i++) {
		g_autoptr(GError) cause = NULL;

		if (visit(data, types->pdata[i], &cause) ||
		    (error_is(cause, ERR_DENIED) && ++refusals < types->len))
			continue;
		g_propagate_error(error, g_steal_pointer(&cause));
		return false;
	}
	return types;
}

static bool is_called(const SiteType *type, const char *name)
{
	return g_str_equal(type->name, name) || g_str_equal(strrchr(type->route, '/') + 1, name);
}

const SiteType *types_find(Site *site, const char *name, GError **error)
{
	g_auto(GStrv) names = NULL;
	const GPtrArray *types;

	for (gsize i = 0; i < G_N_ELEMENTS(usual_types); i++) {
		if (is_called(&usual_types[i], name))
			return &usual_types[i];
	}
	types = types_list(site, error);
	for (guint i = 0; types && i < types->len; i++) {
		const SiteType *type = types->pdata[i];

		if (is_called(type, name))
			return type;
		strv_add(&names, type->name);
	}
	if (types)
		error_set_unknown(error, "type", name, (Strings)names);
	return NULL;
}
