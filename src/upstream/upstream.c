/* One upstream: its state, what is remembered of it between runs, and its health. */
#include <glib/gstdio.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/http.h"
#include "base/log.h"
#include "upstream/link/connect.h"
#include "upstream/pool.h"
#include "web/url.h"

#define PROBLEM_BYTES 2000

Upstream *upstream_new(Upstreams *pool, const Config *config, const UpstreamConfig *settings,
		       const char *session)
{
	Upstream *upstream = g_atomic_rc_box_new(Upstream);

	*upstream = (Upstream){
		.pool = pool,
		.fingerprint = connect_fingerprint(config, settings),
		.session = g_strdup(session),
		.remote = settings->url && !url_is_loopback(settings->url),
		.stop = g_cancellable_new(),
		.wakeup = -1,
		.transport = settings->url ? "http" : "stdio",
		.waiting = g_array_new(FALSE, FALSE, sizeof(int)),
		.used = g_get_monotonic_time(),
	};
	record_copy(&upstream_record, settings, &upstream->settings);
	upstream->settings.name = g_strdup(settings->name);
	if (!settings->enabled)
		upstream->off = "it is switched off; set its 'enabled' to use it";
	else if (upstream->remote && config->local_only)
		upstream->off = LOCAL_ONLY;
	for (int kind = 0; kind < ITEM_KINDS; kind++)
		upstream->item_lists[kind] = item_list_new(settings, kind, (Raw){ 0 });
	return upstream;
}

Upstream *upstream_ref(Upstream *upstream)
{
	return g_atomic_rc_box_acquire(upstream);
}

static void upstream_clear(void *data)
{
	Upstream *upstream = data;

	for (int kind = 0; kind < ITEM_KINDS; kind++)
		item_list_unref(upstream->item_lists[kind]);
	g_clear_pointer(&upstream->settings.name, g_free);
	record_clear(&upstream_record, &upstream->settings);
	g_free(upstream->fingerprint);
	g_free(upstream->session);
	g_object_unref(upstream->stop);
	fd_close(&upstream->wakeup);
	g_clear_error(&upstream->problem);
	g_array_unref(upstream->waiting);
	g_strfreev(upstream->list_notes);
}

void upstream_unref(Upstream *upstream)
{
	g_atomic_rc_box_release_full(upstream, upstream_clear);
}

/* ---- Calls and problems ---- */

void upstream_wake_calls(Upstream *upstream)
{
	for (guint i = 0; i < upstream->waiting->len; i++)
		wakeup_send(g_array_index(upstream->waiting, int, i));
}

void upstream_dismiss(Upstream *upstream)
{
	upstream->dismissed = true;
	if (!upstream->open_calls)
		g_cancellable_cancel(upstream->stop);
	upstream_unref(upstream);
}

GError *upstream_name_error(const Upstream *upstream, const GError *error)
{
	g_autofree char *line =
		mask_excerpt(upstream->pool->config->masker, error->message, PROBLEM_BYTES);

	return g_error_new(ERR_DOMAIN, error->domain == ERR_DOMAIN ? error->code : ERR_IO,
			   "upstream '%s': %s", upstream->settings.name, line);
}

void upstream_report(Upstream *upstream, const GError *error)
{
	g_autoptr(GError) before = NULL;
	g_autofree char *news = NULL;

	{
		LOCK(upstream->pool);

		before = upstream->problem;
		upstream->problem = error ? upstream_name_error(upstream, error) : NULL;
		if (error && !(before && g_str_equal(before->message, upstream->problem->message)))
			news = g_strdup(upstream->problem->message);
	}
	if (news)
		log_line("%s", news);
	if (news || (before && !error))
		pool_publish(upstream, EVENT_UPSTREAM);
}

/* ---- Between runs ---- */

static char *locate_cache(const Upstream *upstream, const Config *config)
{
	return g_strdup_printf("%s/upstreams/%s.json", config->state_dir, upstream->settings.name);
}

void upstream_load_cache(Upstream *upstream, const Config *config)
{
	g_autofree char *path = locate_cache(upstream, config), *text = NULL;
	gsize length = 0;
	Raw cached = { 0 };

	if (!upstream->off && g_file_get_contents(path, &text, &length, NULL))
		cached = raw_parse(text, length);
	if (!raw_says(raw_get(cached, "fingerprint"), upstream->fingerprint))
		return;
	upstream->listed = raw_int(raw_get(cached, "listed"), 0);
	for (int kind = 0; kind < ITEM_KINDS; kind++) {
		item_list_unref(upstream->item_lists[kind]);
		upstream->item_lists[kind] = item_list_new(&upstream->settings, kind,
							   raw_get(cached, item_list_key(kind)));
	}
}

/* Only the connector calls this, and only it changes what is read here. */
void upstream_save_cache(const Upstream *upstream, const Config *config)
{
	g_autofree char *path = locate_cache(upstream, config), *folder = g_path_get_dirname(path);
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "{\"fingerprint\":\"%s\",\"listed\":%" G_GINT64_FORMAT ",",
			upstream->fingerprint, upstream->listed);
	for (int kind = 0; kind < ITEM_KINDS; kind++)
		g_string_append_printf(text, "\"%s\":%s,", item_list_key(kind),
				       upstream->item_lists[kind]->sent);
	raw_close(text, '}');
	/* It is a cache: should this fail, the next run asks the upstream. */
	g_mkdir_with_parents(folder, 0700);
	g_file_set_contents_full(path, text->str, text->len,
				 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
				 0600, NULL);
}

void upstream_remove_cache(const Upstream *upstream, const Config *config)
{
	g_autofree char *path = locate_cache(upstream, config);

	g_unlink(path);
}

/* ---- Health ---- */

static const char *name_state(const Upstream *upstream)
{
	if (upstream->off)
		return "off";
	if (upstream->problem)
		return "failed";
	if (upstream->starting)
		return "starting";
	return upstream->link ? "ready" : "idle";
}

/* A child that is slow to start may be waiting for its user to sign in. */
static char *name_problem(const Upstream *upstream)
{
	g_autofree char *words = upstream->trying ? link_stderr_tail(upstream->trying) : NULL;
	g_autoptr(GError) error = NULL;
	g_autoptr(GError) named = NULL;

	if (upstream->off)
		error_set(&error, ERR_DENIED, "%s", upstream->off);
	else if (upstream->problem)
		return g_strdup(upstream->problem->message);
	else if (words)
		error_set(&error, ERR_UNAVAILABLE, "it has not answered yet; it wrote: %s", words);
	named = error ? upstream_name_error(upstream, error) : NULL;
	return named ? g_strdup(named->message) : NULL;
}

static void count_items(const Upstream *upstream, ItemKind kind, UpstreamHealth *health)
{
	const ItemList *item_list = upstream->item_lists[kind];
	const UpstreamItem *lost = NULL, *winner = NULL;

	strv_foreach(note, item_list->notes)
		strv_add(&health->notes, *note);
	for (guint i = 0; i < item_list->items->len; i++) {
		const UpstreamItem *item = item_list->items->pdata[i];
		const UpstreamItem *offered = g_hash_table_lookup(
			upstream->pool->catalog->index[kind], upstream_item_key(item));

		if (upstream->session || offered == item) {
			health->counts[kind]++;
		} else if (!lost) {
			lost = item;
			winner = offered;
		}
	}
	if (winner) {
		g_autofree char *note = g_strdup_printf(
			"%u of its %s were dropped: '%s' has the same, such as '%s'",
			item_list->items->len - health->counts[kind], item_list_key(kind),
			winner->upstream, upstream_item_key(lost));

		strv_add(&health->notes, note);
	}
}

UpstreamHealth *upstream_health(const Upstream *upstream)
{
	const UpstreamConfig *settings = &upstream->settings;
	UpstreamHealth *health = g_new(UpstreamHealth, 1);

	*health = (UpstreamHealth){
		.name = g_strdup(settings->name),
		.state = name_state(upstream),
		.transport = upstream->transport,
		.target = settings->url ? http_redact(settings->url) : g_strdup(*settings->command),
		.version = g_strdup(upstream->version),
		.problem = name_problem(upstream),
		.notes = g_strdupv(upstream->list_notes),
		.open_requests = upstream->open_calls,
		.starts = upstream->starts,
	};
	for (int kind = 0; kind < ITEM_KINDS; kind++)
		count_items(upstream, kind, health);
	return health;
}

void upstream_health_free(UpstreamHealth *health)
{
	g_free(health->name);
	g_free(health->target);
	g_free(health->version);
	g_free(health->problem);
	g_strfreev(health->notes);
	g_free(health);
}
