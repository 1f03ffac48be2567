#include "upstream/upstreams.h"

#include "upstream/link/connect.h"
#include "upstream/pool.h"

/* Below the 10 s that the least patient clients give a server to list its tools. */
#define AWAIT_SECONDS 8
/* An HTTP server may have changed since the last run, and says so quickly if it is well. */
#define RECHECK_SECONDS 1
#define HOLD_SECONDS 1
#define AWAIT_STEP_SECONDS 0.1
/* A child that is not running is started for its lists only when they are this old. */
#define IDLE_CHILD_AGE G_TIME_SPAN_DAY

static Upstream *find(const GPtrArray *upstreams, const char *name)
{
	for (guint i = 0; i < upstreams->len; i++) {
		if (g_str_equal(((Upstream *)upstreams->pdata[i])->settings.name, name))
			return upstreams->pdata[i];
	}
	return NULL;
}

/* ---- The pool's life ---- */

Upstreams *upstreams_new(const Config *config, Events *events)
{
	Upstreams *pool = g_new0(Upstreams, 1);

	pool->events = events;
	g_mutex_init(&pool->lock);
	g_mutex_init(&pool->update_lock);
	g_cond_init(&pool->changed);
	pool->configured = g_ptr_array_new();
	pool->of_sessions = g_ptr_array_new_with_free_func((GDestroyNotify)upstream_dismiss);
	pool->kept = g_ptr_array_new_with_free_func((GDestroyNotify)upstream_unref);
	pool->subscriptions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						    (GDestroyNotify)g_hash_table_unref);
	pool_rebuild_catalog(pool);
	upstreams_configure(pool, config);
	return pool;
}

/* The upstream in use if it is still the same, else a new one. */
static Upstream *adopt(Upstreams *pool, const Config *config, const UpstreamConfig *settings)
{
	g_autofree char *fingerprint = connect_fingerprint(config, settings);
	Upstream *upstream;

	{
		LOCK(pool);

		upstream = find(pool->configured, settings->name);
		upstream = upstream && g_str_equal(upstream->fingerprint, fingerprint)
				   ? upstream_ref(upstream)
				   : NULL;
	}
	if (!upstream) {
		upstream = upstream_new(pool, config, settings, NULL);
		upstream_load_cache(upstream, config);
	}
	return upstream;
}

static void release_replaced(Upstreams *pool, Upstream *upstream)
{
	const Upstream *successor = find(pool->configured, upstream->settings.name);

	if (!successor)
		upstream_remove_cache(upstream, pool->config);
	if (successor == upstream)
		upstream_unref(upstream);
	else
		upstream_dismiss(upstream);
}

static bool are_same(const GPtrArray *a, const GPtrArray *b)
{
	return a->len == b->len &&
	       (!a->len || memcmp(a->pdata, b->pdata, a->len * sizeof(void *)) == 0);
}

void upstreams_configure(Upstreams *pool, const Config *config)
{
	GPtrArray *next = g_ptr_array_new();
	g_autoptr(GPtrArray) before = NULL;

	for (guint i = 0; i < config->upstreams->len; i++)
		g_ptr_array_add(next, adopt(pool, config, config->upstreams->pdata[i]));
	LOCK(pool);
	g_clear_pointer(&pool->config, config_unref);
	pool->config = config_ref(config);
	before = pool->configured;
	pool->configured = next;
	if (!are_same(before, next))
		pool_rebuild_catalog(pool);
	for (guint i = 0; i < before->len; i++)
		release_replaced(pool, before->pdata[i]);
	for (guint i = 0; i < next->len; i++) {
		if (pool_subscriptions(next->pdata[i]))
			connector_wake(next->pdata[i]);
	}
	for (guint i = pool->of_sessions->len; config->local_only && i--;) {
		if (((Upstream *)pool->of_sessions->pdata[i])->remote)
			g_ptr_array_remove_index(pool->of_sessions, i);
	}
}

void upstreams_note_roots(Upstreams *pool, Strings roots)
{
	LOCK(pool);

	strv_foreach(root, roots)
		strv_add(&pool->roots, *root);
}

void upstreams_stop(Upstreams *pool)
{
	LOCK(pool);

	pool->stopped = true;
	for (guint i = 0; i < pool->kept->len; i++)
		g_cancellable_cancel(((Upstream *)pool->kept->pdata[i])->stop);
	g_cond_broadcast(&pool->changed);
}

void upstreams_free(Upstreams *pool)
{
	upstreams_stop(pool);
	{
		LOCK(pool);

		while (pool->kept->len)
			g_cond_wait(&pool->changed, &pool->lock);
	}
	g_ptr_array_set_free_func(pool->configured, (GDestroyNotify)upstream_unref);
	g_ptr_array_unref(pool->configured);
	g_ptr_array_unref(pool->of_sessions);
	g_ptr_array_unref(pool->kept);
	g_hash_table_unref(pool->subscriptions);
	upstream_catalog_unref(pool->catalog);
	config_unref(pool->config);
	g_strfreev(pool->roots);
	g_cond_clear(&pool->changed);
	g_mutex_clear(&pool->update_lock);
	g_mutex_clear(&pool->lock);
	g_free(pool);
}

/* ---- The catalogue ---- */

UpstreamCatalog *upstreams_catalog(Upstreams *pool)
{
	LOCK(pool);

	return upstream_catalog_ref(pool->catalog);
}

static void demand(Upstream *upstream)
{
	bool is_idle_child = !upstream->settings.url && !upstream->link;
	gint64 age = g_get_real_time() - upstream->listed;
	gint64 limit = upstream->settings.refresh_seconds * G_TIME_SPAN_SECOND;
	bool first = !upstream->awaited_until && (!upstream->listed || upstream->settings.url);

	if (first)
		upstream->awaited_until =
			deadline_in(upstream->listed ? RECHECK_SECONDS : AWAIT_SECONDS);
	else if (!upstream->listed || age < (is_idle_child ? MAX(limit, IDLE_CHILD_AGE) : limit))
		return;
	upstream->outdated = true;
	connector_wake(upstream);
}

/* With the lock held. */
static bool is_settled(const Upstreams *pool)
{
	for (guint i = 0; !pool->stopped && i < pool->configured->len; i++) {
		if (milliseconds_until(((Upstream *)pool->configured->pdata[i])->awaited_until))
			return false;
	}
	return true;
}

bool upstreams_demand(Upstreams *pool)
{
	LOCK(pool);

	for (guint i = 0; i < pool->configured->len; i++) {
		if (!((Upstream *)pool->configured->pdata[i])->off)
			demand(pool->configured->pdata[i]);
	}
	return is_settled(pool);
}

void upstreams_await(Upstreams *pool, GCancellable *cancel)
{
	if (upstreams_demand(pool))
		return;
	LOCK(pool);
	while (!is_settled(pool) && !g_cancellable_is_cancelled(cancel))
		g_cond_wait_until(&pool->changed, &pool->lock, deadline_in(AWAIT_STEP_SECONDS));
}

void upstreams_refresh(Upstreams *pool)
{
	LOCK(pool);

	for (guint i = 0; i < pool->configured->len; i++) {
		Upstream *upstream = pool->configured->pdata[i];

		if (upstream->off)
			continue;
		upstream->outdated = upstream->refresh_asked = true;
		upstream->failures = 0;
		upstream->awaited_until = deadline_in(AWAIT_SECONDS);
		connector_wake(upstream);
	}
}

/* ---- Calls, subscriptions and health ---- */

UpstreamCall *upstreams_send(Upstreams *pool, const char *upstream, const UpstreamRequest *request)
{
	UpstreamCall *call = call_new(request);
	LOCK(pool);

	return call_address(call, find(pool->configured, upstream), upstream);
}

/* Returns whether the set of URIs changed. */
static bool count_subscription(Upstreams *pool, const char *name, const char *uri, bool on)
{
	GHashTable *counts = g_hash_table_lookup(pool->subscriptions, name);
	int before = counts ? GPOINTER_TO_INT(g_hash_table_lookup(counts, uri)) : 0;
	int after = on ? before + 1 : MAX(before - 1, 0);

	if (!counts) {
		counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		g_hash_table_insert(pool->subscriptions, g_strdup(name), counts);
	}
	if (after)
		g_hash_table_insert(counts, g_strdup(uri), GINT_TO_POINTER(after));
	else
		g_hash_table_remove(counts, uri);
	if (!g_hash_table_size(counts))
		g_hash_table_remove(pool->subscriptions, name);
	return !before != !after;
}

void upstreams_subscribe(Upstreams *pool, const char *name, const char *uri, bool on)
{
	LOCK(pool);
	Upstream *upstream = find(pool->configured, name);

	if (!count_subscription(pool, name, uri, on) || !upstream)
		return;
	upstream->subscriptions_changed = true;
	if (on)
		upstream->held_until = deadline_in(HOLD_SECONDS);
	connector_wake(upstream);
}

void upstreams_on_update(Upstreams *pool, UpstreamUpdated updated, void *data)
{
	LOCK_MUTEX(&pool->update_lock);

	pool->updated = updated;
	pool->updated_data = data;
}

GPtrArray *upstreams_health(Upstreams *pool)
{
	GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)upstream_health_free);
	LOCK(pool);

	for (guint i = 0; i < pool->configured->len; i++)
		g_ptr_array_add(rows, upstream_health(pool->configured->pdata[i]));
	return rows;
}
