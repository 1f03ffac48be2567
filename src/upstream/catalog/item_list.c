#include "upstream/catalog/item_list.h"

#include "base/error.h"
#include "mcp/rpc.h"
#include "upstream/catalog/repair.h"
#include "upstream/link/request_headers.h"
#include "web/url.h"

#define MAX_ITEMS 10000
#define MAX_PAGES 1000
#define MAX_ITEM_BYTES (256 << 10)
#define MAX_NOTES 50
/* What the models' APIs take for a tool's name. */
#define MAX_NAME_BYTES 64
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-."
#define DIGEST_LENGTH 6

static const struct {
	const char *noun, *capability, *method, *key, *uri;
} kinds[ITEM_KINDS] = {
	[ITEM_TOOL] = { "tool", "tools", "tools/list", "tools" },
	[ITEM_PROMPT] = { "prompt", "prompts", "prompts/list", "prompts" },
	[ITEM_RESOURCE] = { "resource", "resources", "resources/list", "resources", "uri" },
	[ITEM_TEMPLATE] = { "template", "resources", "resources/templates/list",
			    "resourceTemplates", "uriTemplate" },
};

const char *item_list_key(ItemKind kind)
{
	return kinds[kind].key;
}

/* ---- Fetching ---- */

/* A server that declares nothing at all is asked all the same. */
static bool may_offer(const Link *link, ItemKind kind)
{
	Raw declared = raw_of(link->capabilities);

	return !raw_next(declared, &(RawEntry){ 0 }) ||
	       raw_get(declared, kinds[kind].capability).text;
}

static void append_masked(GString *list, Raw entry, const Masker *masker)
{
	g_autoptr(GString) text = g_string_new(NULL);

	raw_append(text, entry);
	if (!mask_apply(masker, text) || raw_parse(text->str, text->len).text)
		g_string_append_c(g_string_append(list, text->str), ',');
}

/* Replaces `*params` by those for the next page, or by NULL. */
static bool fetch_page(Link *link, ItemKind kind, const Masker *masker, char **params,
		       GString *list, GError **error)
{
	g_autofree char *asked = g_steal_pointer(params);
	g_autoptr(Incoming) incoming =
		link_ask(link, kinds[kind].method, asked, link->owner.settings->start_seconds);
	Raw result, entries, cursor;

	if (incoming->kind == NEWS_ERROR &&
	    raw_int(raw_get(incoming_json(incoming), "code"), 0) == RPC_UNKNOWN_METHOD)
		return true;
	result = incoming_result(incoming, error);
	entries = raw_get(result, kinds[kind].key);
	raw_foreach(entry, entries)
		append_masked(list, entry.value, masker);
	cursor = raw_get(result, "nextCursor");
	if (raw_kind(cursor) == '"' && !raw_is(cursor, "\"\""))
		*params = g_strdup_printf("\"cursor\":%.*s", RAW_FORMAT(cursor));
	if (g_strcmp0(*params, asked) == 0)
		g_clear_pointer(params, g_free);
	return result.text;
}

char *item_list_fetch(Link *link, ItemKind kind, const Masker *masker, GError **error)
{
	g_autoptr(GString) list = g_string_new("[");
	g_autofree char *params = NULL;
	gsize limit = link->owner.settings->message_bytes;

	/* Of a list without end, the beginning is of more use than nothing. */
	for (int page = 0;
	     page ? params && page < MAX_PAGES && list->len < limit : may_offer(link, kind);
	     page++) {
		if (!fetch_page(link, kind, masker, &params, list, error))
			return NULL;
	}
	raw_close(list, ']');
	return g_string_free(g_steal_pointer(&list), FALSE);
}

/* ---- Items ---- */

/* A tool's name that is too long, or that had to change, may end in a digest to stay its own. */
static char *name_publicly(const UpstreamConfig *settings, ItemKind kind, const char *own)
{
	char *name =
		settings->prefix ? g_strconcat(settings->name, "__", own, NULL) : g_strdup(own);
	g_autofree char *digest = NULL;

	if (kind != ITEM_TOOL)
		return name;
	g_strcanon(name, NAME_CHARACTERS, '_');
	if (strlen(name) <= MAX_NAME_BYTES && g_str_is_ascii(own))
		return name;
	digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, own, -1);
	text_take(&name, g_strdup_printf("%.*s_%.*s", MAX_NAME_BYTES - DIGEST_LENGTH - 1, name,
					 DIGEST_LENGTH, digest));
	return name;
}

static bool matches(GStrv patterns, const UpstreamItem *item)
{
	return strv_matches((Strings)patterns, item->own_name) ||
	       strv_matches((Strings)patterns, item->name) ||
	       (item->uri && strv_matches((Strings)patterns, item->uri));
}

/* Returns why the tool cannot be offered, or NULL. */
static const char *read_tool(UpstreamItem *item, Raw entry, bool over_http, bool *repaired)
{
	GString *schema = g_string_new(NULL);
	SchemaVerdict verdict = repair_schema(schema, raw_get(entry, "inputSchema"));
	Raw hints = raw_get(entry, "annotations");

	item->schema = g_string_free(schema, FALSE);
	item->description = raw_string(raw_get(entry, "description"));
	item->description = item->description ? item->description : g_strdup("");
	item->read_only = raw_is(raw_get(hints, "readOnlyHint"), "true");
	item->destructive = !item->read_only && !raw_is(raw_get(hints, "destructiveHint"), "false");
	item->open_world = !raw_is(raw_get(hints, "openWorldHint"), "false");
	*repaired = verdict == SCHEMA_REPAIRED;
	if (verdict == SCHEMA_HOPELESS)
		return "its input schema describes no object, or is nested too deeply";
	if (over_http && !request_headers_accepts(raw_of(item->schema)))
		return "it marks a parameter with an invalid 'x-mcp-header'";
	if (raw_says(raw_get(raw_get(entry, "execution"), "taskSupport"), "required"))
		return "it runs only as a task of revision 2025-11-25";
	return NULL;
}

static bool print_item(UpstreamItem *item, Raw entry)
{
	GString *json = g_string_new("{\"name\":");
	bool repaired;

	json_quote(json, item->name, -1);
	repaired = repair_entry(g_string_append_c(json, ','), entry);
	if (item->schema)
		g_string_append(g_string_append(json, "\"inputSchema\":"), item->schema);
	raw_close(json, '}');
	item->json = g_string_free(json, FALSE);
	return repaired;
}

static void note(ItemList *item_list, ItemKind kind, const char *name, const char *dropped_since)
{
	g_autofree char *shown = text_excerpt(name ? name : "", 80);
	g_autofree char *line = g_strdup_printf("%s '%s' was %s%s", kinds[kind].noun, shown,
						dropped_since ? "dropped: " : "repaired",
						dropped_since ? dropped_since : "");

	if (!item_list->notes || g_strv_length(item_list->notes) < MAX_NOTES)
		strv_add(&item_list->notes, line);
}

/* NULL when the entry lacks what it is known by. */
static UpstreamItem *identify(const UpstreamConfig *settings, ItemKind kind, Raw entry)
{
	g_autoptr(UpstreamItem) item = g_atomic_rc_box_new0(UpstreamItem);

	item->uri = kinds[kind].uri ? raw_string(raw_get(entry, kinds[kind].uri)) : NULL;
	item->own_name = raw_string(raw_get(entry, "name"));
	if (text_is_blank(item->own_name))
		text_set(&item->own_name, item->uri);
	if (text_is_blank(kinds[kind].uri ? item->uri : item->own_name))
		return NULL;
	item->upstream = g_strdup(settings->name);
	item->name = name_publicly(settings, kind, item->own_name);
	return g_steal_pointer(&item);
}

/* An upstream that leads back to this gateway would add its prefix to each name without end. */
static bool has_circled(const UpstreamConfig *settings, const UpstreamItem *item)
{
	g_autofree char *twice = g_strdup_printf("%s__%s__", settings->name, settings->name);

	return g_str_has_prefix(item->own_name, twice);
}

static void add_entry(ItemList *item_list, const UpstreamConfig *settings, ItemKind kind, Raw entry,
		      GHashTable *taken)
{
	g_autoptr(UpstreamItem) item = identify(settings, kind, entry);
	const char *flaw = NULL;
	bool repaired = false;

	if (item && ((settings->include && !matches(settings->include, item)) ||
		     matches(settings->exclude, item)))
		return;
	if (!item)
		flaw = kinds[kind].uri ? "it has no URI" : "it has no name";
	else if (g_hash_table_contains(taken, upstream_item_key(item)))
		flaw = "it is listed twice";
	else if (has_circled(settings, item))
		flaw = "it seems to come from this gateway itself";
	else if (entry.length > MAX_ITEM_BYTES)
		flaw = "it is larger than 256 KiB";
	else if (item_list->items->len == MAX_ITEMS)
		flaw = "there are more than " G_STRINGIFY(MAX_ITEMS);
	else if (kind == ITEM_TOOL)
		flaw = read_tool(item, entry, settings->url, &repaired);
	if (flaw) {
		note(item_list, kind, item ? item->own_name : NULL, flaw);
		return;
	}
	if (print_item(item, entry) || repaired)
		note(item_list, kind, item->own_name, NULL);
	g_hash_table_add(taken, (char *)upstream_item_key(item));
	g_hash_table_insert(item_list->own_name, item->own_name, item);
	g_ptr_array_add(item_list->items, g_steal_pointer(&item));
}

ItemList *item_list_new(const UpstreamConfig *settings, ItemKind kind, Raw sent)
{
	ItemList *item_list = g_atomic_rc_box_new0(ItemList);
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	bool remote = settings->url && !url_is_loopback(settings->url);

	item_list->sent = sent.text ? raw_copy(sent) : g_strdup("[]");
	item_list->has_marks = settings->url && request_headers_has_marks(sent);
	item_list->items = g_ptr_array_new_with_free_func((GDestroyNotify)upstream_item_unref);
	item_list->own_name = g_hash_table_new(g_str_hash, g_str_equal);
	raw_foreach(entry, sent)
		add_entry(item_list, settings, kind, entry.value, taken);
	for (guint i = 0; i < item_list->items->len; i++)
		((UpstreamItem *)item_list->items->pdata[i])->remote = remote;
	return item_list;
}

ItemList *item_list_ref(ItemList *item_list)
{
	return g_atomic_rc_box_acquire(item_list);
}

static void item_list_clear(void *data)
{
	ItemList *item_list = data;

	g_free(item_list->sent);
	g_hash_table_unref(item_list->own_name);
	g_ptr_array_unref(item_list->items);
	g_strfreev(item_list->notes);
}

void item_list_unref(ItemList *item_list)
{
	g_atomic_rc_box_release_full(item_list, item_list_clear);
}
