/* The site tools that only read. */
#include "tools/site/site.h"

#include "files/document.h"
#include "files/pager.h"
#include "sites/mention.h"
#include "store/blobs.h"

#define ITEMS_OF_ONE_TYPE 30
#define ITEMS_OF_EACH_TYPE 10
#define TITLE_BYTES 80
#define LINK_BYTES 300

const char *site_tool_name(const Call *call, json_object *args)
{
	const char *name = json_get_string(args, "site");
	GStrv granted = call->caller->sites;
	bool has_one = granted && granted[0] && !granted[1];

	/* Small models fill in every parameter, this one with an address that they make up. */
	if (name && call->job_context && has_one && !record_find(call->config->sites, name))
		return NULL;
	return name;
}

/* ---- site_list ---- */

typedef struct {
	const Call *call;
	Site *site;
	SiteListing listing;
	GString *out;
} Lister;

static void append_entry(GString *out, const char *name, const SiteItem *item)
{
	g_autofree char *title = text_excerpt(item->title, TITLE_BYTES);
	g_autofree char *status = text_excerpt(item->status, 20);

	g_string_append_printf(out, "%s %s%s%s\n", name, item->alt ? "" : status,
			       item->alt ? "" : " ", *title ? title : "(no title)");
}

/* A slave also sees the items that its job is going to create. */
static void append_held(const Lister *lister, const SiteType *type)
{
	g_autoptr(Changes) held = job_sites_list_held(lister->call);
	g_autofree char *start = g_strconcat(lister->site->name, ":", type->name, "/", NULL);

	for (guint i = 0; i < held->len; i++) {
		const Change *change = held->pdata[i];
		g_autoptr(GBytes) text = NULL;
		g_autoptr(SiteItem) item = NULL;

		if (change->old_hash || !g_str_has_prefix(change->path, start))
			continue;
		text = blobs_get(lister->call->config->state_dir, change->new_hash, NULL);
		if ((item = item_parse(text)))
			append_entry(lister->out, strchr(change->path, ':') + 1, item);
	}
}

static bool list_type(void *data, const SiteType *type, GError **error)
{
	Lister *lister = data;
	SiteListing *listing = &lister->listing;
	g_autoptr(GPtrArray) entries = content_new_list();
	int total = 0;

	listing->type = type;
	if (!content_list(lister->site, listing, entries, &total, error))
		return false;
	if (listing->page == 1 && text_is_blank(listing->search))
		append_held(lister, type);
	for (guint i = 0; i < entries->len; i++) {
		const SiteEntry *entry = entries->pdata[i];

		append_entry(lister->out, entry->name, entry->item);
	}
	if ((gint64)listing->page * listing->size < total)
		g_string_append_printf(lister->out, "[%d in all; more with type=%s page=%d]\n",
				       total, type->name,
				       listing->size == ITEMS_OF_ONE_TYPE ? listing->page + 1 : 1);
	return true;
}

static bool list_named(Lister *lister, const char *name, GError **error)
{
	const SiteType *type = types_find(lister->site, name, error);
	g_autoptr(GError) cause = NULL;

	lister->listing.size = ITEMS_OF_ONE_TYPE;
	if (!type || list_type(lister, type, &cause))
		return type;
	if (error_is(cause, ERR_NOT_FOUND))
		return error_set(error, ERR_INVALID,
				 "page %d is past the end; ask for an earlier one",
				 lister->listing.page);
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

bool site_tool_list(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *type = json_get_string(args, "type");
	g_autoptr(Site) site = site_open_for(call->config, call->caller, site_tool_name(call, args),
					     call->cancel, error);
	Lister lister = { call, site,
			  .listing = { .search = json_get_string(args, "search"),
				       .page = (int)json_get_int(args, "page", 1),
				       .size = ITEMS_OF_EACH_TYPE },
			  .out = out };

	if (!site)
		return false;
	if (text_is_blank(type) && lister.listing.page > 1)
		return error_set(error, ERR_INVALID, "'page' needs a 'type'; add one");
	if (text_is_blank(type) ? !types_visit_allowed(site, list_type, &lister, error)
				: !list_named(&lister, type, error))
		return false;
	if (out->len == 0)
		return g_string_append(out, "no item that this user may edit matches");
	return g_string_truncate(out, out->len - 1);
}

/* ---- site_read ---- */

/* Small models name an item by its title, or by its whole line of site_list. */
static char *find_meant(const Call *call, const char *site_name, const char *item)
{
	g_autofree char *text = g_strstrip(g_strdup(item));
	g_autofree char *first = g_strndup(text, strcspn(text, " "));
	g_autoptr(Site) site = NULL;

	if (site_place_is_name(first))
		return g_steal_pointer(&first);
	site = *text ? site_open_for(call->config, call->caller, site_name, call->cancel, NULL)
		     : NULL;
	return site ? mention_find_titled(site, text) : NULL;
}

/* They also guess a name, and go on guessing until they are shown the items. */
static void offer_items(const Call *call, Site *site, const char *guess, GError *error)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autofree char *shown = text_excerpt(guess, TITLE_BYTES);
	Lister lister = {
		call, site, { .search = shown, .page = 1, .size = ITEMS_OF_EACH_TYPE }, out
	};

	if (types_visit_allowed(site, list_type, &lister, NULL) && out->len == 0) {
		lister.listing.search = NULL;
		types_visit_allowed(site, list_type, &lister, NULL);
	}
	if (out->len > 0)
		text_take(
			&error->message,
			g_strdup_printf("no item has the name '%s'; call again with the name that "
					"begins one of these lines:\n%s",
					shown, g_strchomp(out->str)));
}

SiteItem *site_tool_find(const Call *call, json_object *args, SitePlace *place, GError **error)
{
	const char *name = json_get_string(args, "item"), *site = site_tool_name(call, args);
	g_autofree char *meant = call->job_context ? find_meant(call, site, name) : NULL;
	g_autoptr(GError) cause = NULL;
	SiteItem *item = site_place_open_for(call->config, call->caller, site, meant ?: name,
					     call->cancel, place, &cause)
				 ? job_sites_view(call, place, &cause)
				 : NULL;

	if (item)
		return item;
	if (call->job_context && (error_is(cause, ERR_INVALID) || error_is(cause, ERR_NOT_FOUND))) {
		if (!place->site)
			place->site =
				site_open_for(call->config, call->caller, site, call->cancel, NULL);
		if (place->site)
			offer_items(call, place->site, name, cause);
	}
	g_propagate_error(error, g_steal_pointer(&cause));
	return NULL;
}

/* A slave's job remembers the revision for it, and needs a link only to show a medium. */
static char *word_facts(const Call *call, const SiteItem *item, GBytes *text)
{
	g_autofree char *hash = blobs_hash(text);
	g_autofree char *link = text_excerpt(item->link ?: "", LINK_BYTES);

	if (!call->job_context)
		return g_strdup_printf("[revision %.*s; %s]\n", REVISION_LENGTH, hash, link);
	return item->alt && *link ? g_strdup_printf("[%s]\n", link) : g_strdup("");
}

bool site_tool_show(const Call *call, const SitePlace *place, const SiteItem *item, gsize offset,
		    GString *out, GError **error)
{
	g_autoptr(GBytes) text = item_print(item);
	g_auto(Document) document = { 0 };
	g_autofree char *facts = NULL;
	Span shown;

	if (item->file || !document_open(&document, text))
		return error_set(error, ERR_INVALID,
				 "%s has no text yet; it is uploaded when the job ends",
				 place->name);
	document_mask(&document, call->config->masker);
	facts = word_facts(call, item, text);
	shown = pager_append(document.text, "item", offset,
			     (gssize)(call->output_limit - strlen(facts)), out, error);
	if (!shown.start)
		return false;
	g_string_append_printf(out, "%s%s", shown.end < document.text.end ? "\n" : "", facts);
	if (call->job_context)
		seen_add(call->job_context->seen, place->address, text,
			 shown.start - document.text.start, shown.end - document.text.start,
			 span_length(document.text));
	return g_string_truncate(out, out->len - 1);
}

bool site_tool_read(const Call *call, json_object *args, GString *out, GError **error)
{
	g_auto(SitePlace) place = { 0 };
	g_autoptr(SiteItem) item = site_tool_find(call, args, &place, error);

	return item &&
	       site_tool_show(call, &place, item, json_get_int(args, "offset", 0), out, error);
}
