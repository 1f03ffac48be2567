#include "upstream/pool.h"

void pool_rebuild_catalog(Upstreams *pool)
{
	g_clear_pointer(&pool->catalog, upstream_catalog_unref);
	pool->catalog = upstream_catalog_new();
	for (guint i = 0; i < pool->configured->len; i++) {
		for (int kind = 0; kind < ITEM_KINDS; kind++)
			upstream_catalog_add(
				pool->catalog, kind,
				((Upstream *)pool->configured->pdata[i])->item_lists[kind]->items);
	}
}

Config *pool_config(Upstreams *pool, GStrv *roots)
{
	LOCK(pool);

	if (roots)
		*roots = g_strdupv(pool->roots);
	return config_ref(pool->config);
}

void pool_publish(const Upstream *upstream, EventKind kind)
{
	if (upstream->pool->events && !upstream->session)
		events_publish(upstream->pool->events,
			       &(Event){ .kind = kind, .subject = upstream->settings.name });
}

GHashTable *pool_subscriptions(const Upstream *upstream)
{
	return upstream->session ? NULL
				 : g_hash_table_lookup(upstream->pool->subscriptions,
						       upstream->settings.name);
}
