#include "upstream/catalog/catalog.h"

#include <string.h>

static void item_clear(void *data)
{
	UpstreamItem *item = data;

	g_free(item->upstream);
	g_free(item->name);
	g_free(item->own_name);
	g_free(item->uri);
	g_free(item->json);
	g_free(item->description);
	g_free(item->schema);
}

void upstream_item_unref(UpstreamItem *item)
{
	g_atomic_rc_box_release_full(item, item_clear);
}

const char *upstream_item_key(const UpstreamItem *item)
{
	return item->uri ? item->uri : item->name;
}

UpstreamCatalog *upstream_catalog_new(void)
{
	UpstreamCatalog *catalog = g_atomic_rc_box_new0(UpstreamCatalog);

	for (int kind = 0; kind < ITEM_KINDS; kind++) {
		catalog->items[kind] =
			g_ptr_array_new_with_free_func((GDestroyNotify)upstream_item_unref);
		catalog->index[kind] = g_hash_table_new(g_str_hash, g_str_equal);
	}
	return catalog;
}

void upstream_catalog_add(UpstreamCatalog *catalog, ItemKind kind, const GPtrArray *items)
{
	for (guint i = 0; i < items->len; i++) {
		UpstreamItem *item = items->pdata[i];

		if (g_hash_table_contains(catalog->index[kind], upstream_item_key(item)))
			continue;
		g_hash_table_insert(catalog->index[kind], (char *)upstream_item_key(item), item);
		g_ptr_array_add(catalog->items[kind], g_atomic_rc_box_acquire(item));
	}
}

UpstreamCatalog *upstream_catalog_ref(const UpstreamCatalog *catalog)
{
	return g_atomic_rc_box_acquire((UpstreamCatalog *)catalog);
}

static void catalog_clear(void *data)
{
	UpstreamCatalog *catalog = data;

	for (int kind = 0; kind < ITEM_KINDS; kind++) {
		g_hash_table_unref(catalog->index[kind]);
		g_ptr_array_unref(catalog->items[kind]);
	}
}

void upstream_catalog_unref(UpstreamCatalog *catalog)
{
	g_atomic_rc_box_release_full(catalog, catalog_clear);
}

/* Enough to tell whose it is: each {expression} stands for anything. */
static bool fits_template(const char *template, const char *uri)
{
	g_autoptr(GString) pattern = g_string_new(NULL);

	for (const char *at = template; *at; at++) {
		const char *end = *at == '{' ? strchr(at, '}') : NULL;

		g_string_append_c(pattern, end ? '*' : *at);
		at = end ? end : at;
	}
	return g_pattern_match_simple(pattern->str, uri);
}

const UpstreamItem *upstream_catalog_route(const UpstreamCatalog *catalog, const char *uri)
{
	const UpstreamItem *item = g_hash_table_lookup(catalog->index[ITEM_RESOURCE], uri);
	const GPtrArray *templates = catalog->items[ITEM_TEMPLATE];

	for (guint i = 0; !item && i < templates->len; i++) {
		if (fits_template(((UpstreamItem *)templates->pdata[i])->uri, uri))
			item = templates->pdata[i];
	}
	return item;
}
