/* An upstream's thread: all that takes time and is no call. */
#include "base/error.h"
#include "base/fd.h"
#include "base/log.h"
#include "upstream/link/connect.h"
#include "upstream/link/subscriptions.h"
#include "upstream/pool.h"

#define FIRST_DELAY_SECONDS 0.25
#define LONGEST_DELAY_SECONDS 300
#define PROBE_SECONDS 5

typedef struct {
	Upstream *upstream;
	Upstreams *pool;
	Link *link;
	Subscriptions subscriptions;
	bool skips_discovery;
	guint unchanged_lists; /* in a row, that changed nothing */
	gint64 list_at;	       /* no list before then */
} Connector;

typedef void (*Step)(Connector *connector);

/* None after the first setback, then doubling. */
static gint64 back_off(guint setbacks)
{
	return deadline_in(setbacks < 2 ? 0
					: MIN(FIRST_DELAY_SECONDS * (1 << MIN(setbacks - 2, 20)),
					      LONGEST_DELAY_SECONDS));
}

/* ---- What the link tells, on any thread ---- */

static void pass_update(Upstream *upstream, Raw params)
{
	Upstreams *pool = upstream->pool;
	g_autofree char *uri = raw_string(raw_get(params, "uri"));
	LOCK_MUTEX(&pool->update_lock);

	if (uri && pool->updated && !upstream->session)
		pool->updated(pool->updated_data, upstream->settings.name, uri);
}

static void mark_outdated(Upstream *upstream)
{
	LOCK(upstream->pool);

	upstream->outdated = true;
	wakeup_send(upstream->wakeup);
}

static void take_notice(void *upstream, const char *method, Raw params)
{
	if (g_str_equal(method, "notifications/resources/updated"))
		pass_update(upstream, params);
	else if (g_str_has_suffix(method, "/list_changed"))
		mark_outdated(upstream);
}

static void note_attempt(void *data, Link *link)
{
	Upstream *upstream = data;
	LOCK(upstream->pool);

	upstream->trying = link;
}

/* ---- Steps ---- */

/* With the lock held. A catalogue that was never fetched stays on the list of things to do. */
static void end_listing(Upstream *upstream)
{
	upstream->outdated |= !upstream->listed;
	upstream->awaited_until = g_get_monotonic_time();
	g_cond_broadcast(&upstream->pool->changed);
}

static void begin_start(Upstream *upstream)
{
	{
		LOCK(upstream->pool);

		upstream->starting = true;
		upstream->starts++;
	}
	pool_publish(upstream, EVENT_UPSTREAM);
}

static void end_start(Upstream *upstream, Link *link)
{
	LOCK(upstream->pool);

	upstream->starting = upstream->suspect = false;
	upstream->trying = NULL;
	upstream->link = link;
	upstream->outdated = upstream->subscriptions_changed = link;
	if (link) {
		upstream->transport = link->transport->name;
		upstream->version = link->version;
	} else {
		upstream->failed_starts++;
		upstream->retry_at = back_off(++upstream->failures + 1);
		end_listing(upstream);
	}
	upstream_wake_calls(upstream);
}

static void connect_link(Connector *connector)
{
	Upstream *upstream = connector->upstream;
	const LinkOwner owner = { &upstream->settings, upstream->stop, upstream->wakeup,
				  take_notice, upstream };
	g_auto(GStrv) roots = NULL;
	g_autoptr(Config) config = pool_config(connector->pool, &roots);
	ConnectOptions options = { config, (Strings)roots, upstream->session, note_attempt,
				   connector->skips_discovery };
	g_autoptr(GError) error = NULL;

	begin_start(upstream);
	connector->link = connect_upstream(&owner, &options, &error);
	connector->skips_discovery = options.skips_discovery;
	connector->list_at = 0;
	if (!g_cancellable_is_cancelled(upstream->stop))
		upstream_report(upstream, error);
	end_start(upstream, connector->link);
	pool_publish(upstream, EVENT_UPSTREAM);
}

static void drop_link(Connector *connector)
{
	Upstream *upstream = connector->upstream;
	Link *link = g_steal_pointer(&connector->link);
	const GError *why = link_retired(link);
	g_autoptr(GError) error = NULL;

	/* That a session expires is no fault, unless each new one does before it is of use. */
	{
		LOCK(connector->pool);

		if (why && (!error_is(why, ERR_CONFLICT) || upstream->failures > 1))
			error = link_explain(link, why);
	}
	upstream_report(upstream, error);
	{
		LOCK(connector->pool);

		upstream->link = NULL;
		upstream->retry_at = back_off(++upstream->failures);
		upstream_wake_calls(upstream);
	}
	subscriptions_clear(&connector->subscriptions);
	link_close(link);
}

/* A child that answers nothing any more makes way for a new one. */
static void probe(Connector *connector)
{
	const char *method = link_is_stateless(connector->link) ? "server/discover" : "ping";
	g_autoptr(Incoming) incoming = link_ask(connector->link, method, NULL, PROBE_SECONDS);

	if (incoming->error)
		link_retire(connector->link, incoming->error, true);
}

static void subscribe(Connector *connector)
{
	Upstream *upstream = connector->upstream;
	g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GHashTable *counts;
	GHashTableIter iter;
	void *uri;

	{
		LOCK(connector->pool);

		counts = pool_subscriptions(upstream);
		if (counts)
			g_hash_table_iter_init(&iter, counts);
		while (counts && g_hash_table_iter_next(&iter, &uri, NULL))
			g_hash_table_add(wanted, g_strdup(uri));
	}

	subscriptions_update(&connector->subscriptions, connector->link, wanted);

	LOCK(connector->pool);
	if (!upstream->subscriptions_changed)
		upstream->held_until = 0;
	upstream_wake_calls(upstream);
}

/* Returns whether the list differs from the one before. */
static bool replace_list(Upstream *upstream, ItemKind kind, const char *sent)
{
	g_autoptr(ItemList) before = NULL;
	ItemList *item_list;

	if (g_str_equal(sent, upstream->item_lists[kind]->sent))
		return false;
	item_list = item_list_new(&upstream->settings, kind, raw_of(sent));
	strv_foreach(note, item_list->notes) {
		if (!strv_has((Strings)upstream->item_lists[kind]->notes, *note))
			log_line("upstream '%s': %s", upstream->settings.name, *note);
	}
	{
		LOCK(upstream->pool);

		before = upstream->item_lists[kind];
		upstream->item_lists[kind] = item_list;
		if (!upstream->session)
			pool_rebuild_catalog(upstream->pool);
	}
	pool_publish(upstream, EVENT_TOOLS);
	return true;
}

static void note_failure(GStrv *notes, ItemKind kind, const GError *error, const Masker *masker)
{
	g_autofree char *why = mask_excerpt(masker, error->message, 300);
	g_autofree char *note =
		g_strdup_printf("its %s could not be listed: %s", item_list_key(kind), why);

	strv_add(notes, note);
}

/* Each list counts as soon as it is there; one that fails stays as it was. Only tools must work. */
static void list(Connector *connector)
{
	Upstream *upstream = connector->upstream;
	g_autoptr(Config) config = pool_config(connector->pool, NULL);
	g_autoptr(GError) failure = NULL;
	GStrv notes = NULL;

	connector->unchanged_lists++;
	for (int kind = 0; kind < ITEM_KINDS && !failure; kind++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *sent =
			item_list_fetch(connector->link, kind, config->masker, &error);

		if (sent && replace_list(upstream, kind, sent))
			connector->unchanged_lists = 0;
		else if (error && kind != ITEM_TOOL && !link_retired(connector->link))
			note_failure(&notes, kind, error, config->masker);
		else if (error)
			failure = link_explain(connector->link, error);
	}
	connector->list_at = back_off(MIN(connector->unchanged_lists, failure ? G_MAXUINT : 7));
	if (!g_cancellable_is_cancelled(upstream->stop) && !link_retired(connector->link))
		upstream_report(upstream, failure);

	{
		LOCK(connector->pool);

		g_strfreev(upstream->list_notes);
		upstream->list_notes = notes;
		upstream->listed = failure ? upstream->listed : g_get_real_time();
		upstream->outdated |= error_is(failure, ERR_CONFLICT);
	}
	if (!failure && !upstream->session && !g_cancellable_is_cancelled(upstream->stop))
		upstream_save_cache(upstream, config);

	LOCK(connector->pool);
	if (!upstream->refresh_asked && !error_is(failure, ERR_CONFLICT))
		end_listing(upstream);
}

/* ---- The loop ---- */

static bool is_due(gint64 time, gint64 *next)
{
	*next = MIN(*next, time);
	return !milliseconds_until(time);
}

static bool take_flag(bool *flag)
{
	bool was = *flag;

	*flag = false;
	return was;
}

/* A call tries an HTTP server at once, whatever came before: that starts no program. */
static bool should_connect(const Upstream *upstream, gint64 *next)
{
	if (upstream->waiting->len && upstream->settings.url)
		return true;
	return (upstream->waiting->len || upstream->outdated || pool_subscriptions(upstream)) &&
	       is_due(upstream->refresh_asked ? 0 : upstream->retry_at, next);
}

/* NULL when there is nothing to do before `next`. */
static Step choose(Connector *connector, gint64 *next)
{
	Upstream *upstream = connector->upstream;
	LOCK(connector->pool);

	if (upstream->session &&
	    is_due((upstream->open_calls ? g_get_monotonic_time() : upstream->used) +
			   SESSION_IDLE_SECONDS * G_TIME_SPAN_SECOND,
		   next)) {
		g_ptr_array_remove(connector->pool->of_sessions, upstream);
		return NULL;
	}
	if (!connector->link && !should_connect(upstream, next))
		return NULL;
	if (connector->link && link_retired(connector->link))
		return drop_link;
	if (take_flag(&upstream->refresh_asked))
		connector->list_at = 0;
	if (!connector->link)
		return connect_link;
	if (take_flag(&upstream->suspect))
		return probe;
	if (take_flag(&upstream->subscriptions_changed))
		return subscribe;
	if (connector->subscriptions.retry_at && is_due(connector->subscriptions.retry_at, next)) {
		upstream->outdated = true;
		return subscribe;
	}
	return upstream->outdated && is_due(connector->list_at, next) &&
			       take_flag(&upstream->outdated)
		       ? list
		       : NULL;
}

static void *run(void *data)
{
	Upstream *upstream = data;
	Connector connector = { .upstream = upstream, .pool = upstream->pool };

	while (!g_cancellable_is_cancelled(upstream->stop)) {
		gint64 next = G_MAXINT64;
		Step step = choose(&connector, &next);

		if (step)
			step(&connector);
		else
			subscriptions_wait(&connector.subscriptions, upstream->wakeup, next,
					   upstream->stop);
	}
	if (connector.link)
		drop_link(&connector);
	LOCK(connector.pool);
	upstream_wake_calls(upstream);
	g_ptr_array_remove(connector.pool->kept, upstream);
	g_cond_broadcast(&connector.pool->changed);
	return NULL;
}

static bool start_connector(Upstream *upstream, GError **error)
{
	GThread *thread;

	upstream->wakeup = wakeup_new();
	if (upstream->wakeup < 0)
		return error_set_errno(error, "cannot start it");
	thread = g_thread_try_new("connector", run, upstream, error);
	if (!thread) {
		fd_close(&upstream->wakeup);
		return false;
	}
	g_thread_unref(thread);
	g_ptr_array_add(upstream->pool->kept, upstream_ref(upstream));
	return true;
}

void connector_wake(Upstream *upstream)
{
	g_autoptr(GError) error = NULL;

	if (upstream->wakeup >= 0) {
		wakeup_send(upstream->wakeup);
	} else if (!upstream->off && !upstream->pool->stopped &&
		   !start_connector(upstream, &error)) {
		g_clear_error(&upstream->problem);
		upstream->problem = upstream_name_error(upstream, error);
		upstream->failed_starts++;
		upstream_wake_calls(upstream);
	}
}
