#include "jobs/retention.h"

#include "store/blobs.h"

#define DAY ((gint64)86400)

static bool forget_jobs(Store *store, void *before, GError **error)
{
	return store_run(store, error,
			 "DELETE FROM jobs WHERE updated < ? AND state IN ('done', 'failed', "
			 "'cancelled')",
			 "t", *(gint64 *)before) &&
	       store_run(store, error,
			 "DELETE FROM configs WHERE hash NOT IN (SELECT config FROM jobs)", "") &&
	       store_run(store, error, "DELETE FROM sweeps", "") &&
	       store_run(store, error, "INSERT INTO sweeps VALUES (?)", "t", (gint64)time(NULL));
}

void retention_apply(Queue *queue, const Config *config)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&queue->desk);
	gint64 now = time(NULL), before = now - config->limits.retention_days * DAY;
	g_autoptr(GHashTable) keep = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) hashes = NULL;
	g_autofree char *hindrance = store_value(
		queue->store,
		"SELECT 1 FROM sweeps WHERE time > ? UNION ALL SELECT 1 FROM jobs WHERE"
		" state = 'running' AND json_extract(work, '$.check.stash') IS NOT NULL",
		"t", now - DAY);

	if (hindrance || !board_is_idle(queue->board) ||
	    !store_transact(queue->store, forget_jobs, &before, NULL))
		return;
	hashes = store_rows(queue->store, NULL,
			    "SELECT DISTINCT atom FROM jobs, json_tree(work, '$.changes')"
			    " WHERE key IN ('old_hash', 'new_hash')",
			    "");
	if (!hashes)
		return;
	for (guint i = 0; i < hashes->len; i++)
		g_hash_table_add(keep, *(GStrv)hashes->pdata[i]);
	blobs_sweep(config->state_dir, keep, before);
}

void retention_start(Queue *queue)
{
}

void retention_stop(Queue *queue)
{
}
