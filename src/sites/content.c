#include "sites/content.h"

#include "base/error.h"
#include "sites/api.h"

/* Without `_fields`, WordPress renders each item and runs its shortcodes. */
#define HEAD_FIELDS "context=edit&_fields=id,status,title.raw"
#define ALL_FIELDS HEAD_FIELDS ",content.raw,caption.raw,alt_text,link,source_url"

#define REMOVE "remove"
#define LARGEST_PAGE 100

/* Among how many of the newest items one is looked for that may just have been made. */
#define RECENT_ITEMS 20

static const char *get_raw(json_object *json, const char *field)
{
	return json_get_string(json_get(json, field, json_type_object), "raw") ?: "";
}

static SiteItem *read_item(const SiteType *type, json_object *json)
{
	SiteItem *item = item_new(
		get_raw(json, "title"), json_get_string(json, "status") ?: "",
		types_is_media(type) ? json_get_string(json, "alt_text") ?: "" : NULL, NULL);

	g_string_assign(item->content, get_raw(json, types_name_body(type)));
	item->link = g_strdup(json_get_string(json, types_is_media(type) ? "source_url" : "link"));
	return item;
}

static char *read_id(json_object *json)
{
	return g_strdup_printf("%" G_GINT64_FORMAT, json_get_int(json, "id", 0));
}

/* A cache that ignores the query answers for one item with another. */
static bool is_item(const SitePlace *place, json_object *reply)
{
	g_autofree char *id = read_id(reply);
	g_autofree char *name = g_strconcat(place->type->name, "/", id, NULL);

	return json_get_string(reply, "status") &&
	       (site_place_is_new(place) ? site_place_is_name(name) : g_str_equal(id, place->id));
}

/* Asks about one item, or to make one. `request` needs neither route nor deed. */
static json_object *ask_about(const SitePlace *place, const char *verb, SiteRequest request,
			      GError **error)
{
	bool is_new = site_place_is_new(place);
	g_autofree char *route =
		g_strconcat(place->type->route, is_new ? NULL : "/", place->id, NULL);
	g_autofree char *deed = g_strconcat(verb, " ", is_new ? "an item of type " : "",
					    is_new ? place->type->name : place->name, NULL);
	g_autoptr(json_object) reply = NULL;

	request.route = route;
	request.deed = deed;
	reply = site_ask(place->site, &request, error);
	if (!reply || is_item(place, reply) ||
	    (g_str_equal(verb, REMOVE) && json_get_bool(reply, "deleted")))
		return g_steal_pointer(&reply);
	error_set(error, ERR_UNAVAILABLE,
		  "site '%s': the reply is no item, or another than %s; see whether a plugin or a "
		  "cache alters the REST API",
		  place->site->name, place->name);
	return NULL;
}

bool content_fetch(const SitePlace *place, SiteItem **item, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_object) reply = NULL;

	if (site_place_is_new(place))
		return true;
	reply = ask_about(place, "read the source of", (SiteRequest){ .query = ALL_FIELDS },
			  &cause);
	if (reply && !g_str_equal(json_get_string(reply, "status") ?: "trash", "trash"))
		*item = read_item(place->type, reply);
	if (reply || error_is(cause, ERR_NOT_FOUND))
		return true;
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

/* ---- Writing ---- */

static json_object *send_fields(const SitePlace *place, const SiteItem *from, const SiteItem *to,
				GError **error)
{
	g_autoptr(json_object) fields = json_object_new_object();
	const char *verb = from ? "change" : "create";

	if (!from || !g_str_equal(from->title, to->title))
		json_set_string(fields, "title", to->title);
	if (!from || g_strcmp0(from->alt, to->alt) != 0)
		json_set_string(fields, "alt_text", to->alt);
	if (!from || !g_string_equal(from->content, to->content))
		json_set_string(fields, types_name_body(place->type), to->content->str);
	if (!from || !g_str_equal(from->status, to->status))
		json_set_string(fields, "status", to->status);
	if (from && !item_is_live(from) && item_is_live(to))
		verb = "publish";
	return ask_about(place, verb, (SiteRequest){ .query = ALL_FIELDS, .fields = fields },
			 error);
}

static json_object *send_file(const SitePlace *place, const SiteItem *to, GError **error)
{
	g_autoptr(GBytes) file = g_bytes_new_static(to->content->str, to->content->len);
	g_autofree char *title = g_uri_escape_string(to->title, NULL, FALSE);
	g_autofree char *alt = g_uri_escape_string(to->alt ?: "", NULL, FALSE);
	g_autofree char *query = g_strdup_printf(ALL_FIELDS "&title=%s&alt_text=%s", title, alt);

	return ask_about(place, "upload",
			 (SiteRequest){ .query = query, .file = file, .file_name = to->file },
			 error);
}

/* Many hosts block the method DELETE, so WordPress takes it as a parameter. Media have no trash. */
static json_object *send_removal(const SitePlace *place, GError **error)
{
	g_autoptr(json_object) none = json_object_new_object();
	const char *query =
		types_is_media(place->type) ? "_method=DELETE&force=true" : "_method=DELETE";

	return ask_about(place, REMOVE, (SiteRequest){ .query = query, .fields = none }, error);
}

bool content_write(SitePlace *place, const SiteItem *from, const SiteItem *to, SiteItem **stored,
		   GError **error)
{
	g_autoptr(json_object) reply = !to	  ? send_removal(place, error)
				       : to->file ? send_file(place, to, error)
						  : send_fields(place, from, to, error);
	g_autofree char *id = reply ? read_id(reply) : NULL;

	if (!reply)
		return false;
	if (!to)
		return true;
	site_place_set_id(place, id);
	/* Plugins may change an item after WordPress has made its reply. */
	if (!content_fetch(place, stored, NULL) || !*stored)
		*stored = read_item(place->type, reply);
	return true;
}

/* ---- Lists ---- */

static void entry_free(void *data)
{
	SiteEntry *entry = data;

	g_free(entry->name);
	g_clear_pointer(&entry->item, item_free);
	g_free(entry);
}

GPtrArray *content_new_list(void)
{
	return g_ptr_array_new_with_free_func(entry_free);
}

/* Takes `item`. */
static void add_entry(GPtrArray *entries, const SiteType *type, gint64 id, SiteItem *item)
{
	SiteEntry entry = { g_strdup_printf("%s/%" G_GINT64_FORMAT, type->name, id), id, item };

	g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
}

/*
 * WordPress drops what a user may not edit only after it has cut the page, so an author's own posts
 * would lie scattered over empty pages.
 */
static bool narrow_to_own(Site *site, const SiteType *type, GString *query, GError **error)
{
	if (!g_str_equal(type->name, "post") && !types_is_media(type))
		return true;
	if (site_get_user(site, error) && !site_user_can(site->user, "edit_others_posts"))
		g_string_append_printf(query, "&author=%" G_GINT64_FORMAT,
				       json_get_int(site->user, "id", 0));
	return site->user;
}

bool content_list(Site *site, const SiteListing *listing, GPtrArray *entries, int *total,
		  GError **error)
{
	const SiteType *type = listing->type;
	g_autoptr(GString) query = g_string_new(listing->with_content ? ALL_FIELDS : HEAD_FIELDS);
	g_autofree char *deed = g_strconcat("edit items of type ", type->name, NULL);
	g_autoptr(json_object) reply = NULL;

	/* By id, since items of the same date would change places between two pages. */
	g_string_append_printf(query, "&orderby=id&per_page=%d&page=%d", listing->size,
			       listing->page);
	if (!types_is_media(type))
		g_string_append(query, "&status=publish,future,draft,pending,private");
	if (!text_is_blank(listing->search))
		g_string_append_uri_escaped(g_string_append(query, "&search="), listing->search,
					    NULL, FALSE);
	if (!narrow_to_own(site, type, query, error))
		return false;
	reply = site_ask(site, &(SiteRequest){ type->route, query->str, deed, .total = total },
			 error);
	for (gsize i = 0; i < json_length(reply); i++) {
		json_object *json = json_object_array_get_idx(reply, i);

		add_entry(entries, type, json_get_int(json, "id", 0), read_item(type, json));
	}
	return reply;
}

bool content_find_newest(const SitePlace *place, gint64 *newest, GError **error)
{
	SiteListing listing = { place->type, .page = 1, .size = RECENT_ITEMS };
	g_autoptr(GPtrArray) entries = content_new_list();

	if (!content_list(place->site, &listing, entries, NULL, error))
		return false;
	*newest = entries->len ? ((SiteEntry *)entries->pdata[0])->id : 0;
	return true;
}

bool content_find_made(SitePlace *place, const SiteItem *sent, gint64 newest, SiteItem **item,
		       GError **error)
{
	SiteListing listing = { place->type, .page = 1, .size = RECENT_ITEMS,
				.with_content = true };
	g_autoptr(GPtrArray) entries = content_new_list();

	if (!content_list(place->site, &listing, entries, NULL, error))
		return false;
	for (guint i = 0; i < entries->len && !*item; i++) {
		SiteEntry *entry = entries->pdata[i];

		if (entry->id > newest && site_place_is_name(entry->name) &&
		    item_is_alike(sent, entry->item)) {
			site_place_set_id(place, strchr(entry->name, '/') + 1);
			*item = g_steal_pointer(&entry->item);
		}
	}
	return true;
}

/* ---- Gathering ---- */

typedef struct {
	const Config *config;
	const Caller *caller;
	Site *site;
	GPtrArray *entries;
} Gathering;

static bool check_size(const Gathering *gathering, GError **error)
{
	int limit = gathering->config->limits.file_bytes;
	gsize bytes = 0;

	for (guint i = 0; i < gathering->entries->len; i++) {
		const SiteEntry *entry = gathering->entries->pdata[i];

		bytes += strlen(entry->item->title) + entry->item->content->len;
	}
	return bytes <= (gsize)limit ||
	       error_set(
		       error, ERR_LIMIT,
		       "site '%s' has more than %d bytes of text (limits.file_bytes); name a type, "
		       "such as page",
		       gathering->site->name, limit);
}

static bool gather_type(void *data, const SiteType *type, GError **error)
{
	Gathering *gathering = data;
	SiteListing listing = { type, .size = LARGEST_PAGE, .with_content = true };
	int total = 0;

	do {
		listing.page++;
		if (listing.page > CONTENT_MAX_ITEMS / LARGEST_PAGE)
			return error_set(error, ERR_LIMIT,
					 "site '%s' has more than %d items of type %s; name other "
					 "types, or use site_list with 'search'",
					 gathering->site->name, CONTENT_MAX_ITEMS, type->name);
		if (!content_list(gathering->site, &listing, gathering->entries, &total, error) ||
		    !check_size(gathering, error))
			return false;
	} while (listing.page * LARGEST_PAGE < total);
	return true;
}

static bool gather_named(Gathering *gathering, const char *name, GError **error)
{
	Site *site = gathering->site;
	g_auto(SitePlace) place = { 0 };
	SiteItem *item = NULL;

	if (!strchr(name, '/')) {
		const SiteType *type = types_find(site, name, error);

		return type && gather_type(gathering, type, error);
	}
	if (!site_place_open_for(gathering->config, gathering->caller, site->name, name,
				 site->cancel, &place, error) ||
	    !content_fetch(&place, &item, error))
		return false;
	if (!item)
		return content_report_absence(&place, error);
	add_entry(gathering->entries, place.type, g_ascii_strtoll(place.id, NULL, 10), item);
	return check_size(gathering, error);
}

GPtrArray *content_gather(const Config *config, const Caller *caller, const char *name,
			  Strings names, GCancellable *cancel, GError **error)
{
	g_autoptr(Site) site = site_open_for(config, caller, name, cancel, error);
	g_autoptr(GPtrArray) entries = content_new_list();
	Gathering gathering = { config, caller, site, entries };

	if (!site)
		return NULL;
	strv_foreach(named, names) {
		if (!gather_named(&gathering, *named, error))
			return NULL;
	}
	if (strv_is_empty(names) && !types_visit_allowed(site, gather_type, &gathering, error))
		return NULL;
	return g_steal_pointer(&entries);
}

bool content_report_absence(const SitePlace *place, GError **error)
{
	return error_set(error, ERR_NOT_FOUND,
			 "site '%s' has no %s, unless in the trash; site_list shows what it has",
			 place->site->name, place->name);
}
