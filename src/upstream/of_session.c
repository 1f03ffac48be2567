#include "upstream/of_session.h"

#include "base/error.h"
#include "upstream/pool.h"

#define MAX_PER_SESSION 8
#define MAX_IN_ALL 64
#define WAIT_STEP_SECONDS 0.1

/* With the lock held, like the next two. */
static GStrv list_names(const Upstreams *pool, const char *session)
{
	GStrv names = g_new0(char *, 1);

	for (guint i = 0; i < pool->of_sessions->len; i++) {
		const Upstream *upstream = pool->of_sessions->pdata[i];

		if (g_str_equal(upstream->session, session))
			strv_add(&names, upstream->settings.name);
	}
	return names;
}

static Upstream *find(const Upstreams *pool, const char *session, const char *name, GError **error)
{
	g_auto(GStrv) names = list_names(pool, session);

	for (guint i = 0; i < pool->of_sessions->len; i++) {
		Upstream *upstream = pool->of_sessions->pdata[i];

		if (g_str_equal(upstream->session, session) &&
		    g_str_equal(upstream->settings.name, name))
			return upstream;
	}
	if (*names)
		error_set_unknown(error, "connection", name, (Strings)names);
	else
		error_set(error, ERR_NOT_FOUND,
			  "this session has no connection '%s'; add it, also after an idle hour or "
			  "a restart of the gateway",
			  name);
	return NULL;
}

static bool admit(Upstreams *pool, Upstream *upstream, bool local_only, GError **error)
{
	g_auto(GStrv) names = list_names(pool, upstream->session);
	const char *name = upstream->settings.name;

	if (upstream->off || (upstream->remote && local_only))
		return error_set(error, ERR_DENIED, "upstream '%s': " LOCAL_ONLY, name);
	if (strv_has((Strings)names, name))
		return error_set(
			error, ERR_CONFLICT,
			"this session has a connection '%s'; remove it, or choose another name",
			name);
	if (g_strv_length(names) == MAX_PER_SESSION || pool->of_sessions->len == MAX_IN_ALL)
		return error_set(
			error, ERR_LIMIT,
			"a session may have %d connections, and all together %d; remove one",
			MAX_PER_SESSION, MAX_IN_ALL);
	g_ptr_array_add(pool->of_sessions, upstream_ref(upstream));
	upstream->outdated = true;
	connector_wake(upstream);
	return true;
}

bool of_session_add(Upstreams *pool, const char *session, const UpstreamConfig *settings,
		    bool local_only, GCancellable *cancel, GError **error)
{
	g_autoptr(Config) config = pool_config(pool, NULL);
	g_autoptr(Upstream) upstream = upstream_new(pool, config, settings, session);
	LOCK(pool);

	if (!admit(pool, upstream, local_only, error))
		return false;
	while (!upstream->listed && !upstream->problem && !upstream->dismissed && !pool->stopped &&
	       !g_cancellable_is_cancelled(cancel))
		g_cond_wait_until(&pool->changed, &pool->lock, deadline_in(WAIT_STEP_SECONDS));
	if (upstream->listed)
		return true;
	g_ptr_array_remove(pool->of_sessions, upstream);
	if (!upstream->problem)
		return error_set(error, ERR_CANCELLED, "adding '%s' was cancelled", settings->name);
	return error_set(error, upstream->problem->code, "%s", upstream->problem->message);
}

bool of_session_remove(Upstreams *pool, const char *session, const char *name, GError **error)
{
	LOCK(pool);
	Upstream *upstream = find(pool, session, name, error);

	return upstream && g_ptr_array_remove(pool->of_sessions, upstream);
}

GPtrArray *of_session_health(Upstreams *pool, const char *session)
{
	GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)upstream_health_free);
	LOCK(pool);
	g_auto(GStrv) names = list_names(pool, session);

	strv_foreach(name, names)
		g_ptr_array_add(rows, upstream_health(find(pool, session, *name, NULL)));
	return rows;
}

UpstreamCatalog *of_session_catalog(Upstreams *pool, const char *session, const char *name,
				    GError **error)
{
	LOCK(pool);
	const Upstream *upstream = find(pool, session, name, error);
	UpstreamCatalog *catalog = upstream ? upstream_catalog_new() : NULL;

	if (catalog)
		upstream_catalog_add(catalog, ITEM_TOOL, upstream->item_lists[ITEM_TOOL]->items);
	return catalog;
}

UpstreamCall *of_session_send(Upstreams *pool, const char *session, const char *name,
			      const UpstreamRequest *request)
{
	UpstreamCall *call = call_new(request);
	LOCK(pool);

	return call_address(call, find(pool, session, name, NULL), name);
}
