#include "jobs/retention.h"

#include <stdlib.h>

#include "base/log.h"
#include "jobs/record/table.h"
#include "store/blobs.h"
#include "store/sweep.h"

/* So many jobs are cleared in one transaction, while all others wait for the database. */
#define BATCH 200

#define MIN_DETAIL_TIME G_TIME_SPAN_HOUR

typedef struct {
	Store *store;
	Sweep *sweep;
	char *newest;	      /* the job with the newest undo; may be NULL */
	bool spare_inherited; /* jobs from before there was a budget stay as they were promised */
	gint64 details_expiry, jobs_expiry;
} Pass;

/* An owner who has said only how long jobs stay means all of them. */
static int detail_days(const Config *config)
{
	bool whole = config_is_set(config, "limits.retention_days") &&
		     !config_is_set(config, "storage.detail_days");

	return whole ? config->limits.retention_days : config->storage.detail_days;
}

/* ---- Rows ---- */

static bool forget_details(Store *store, const char *id, GError **error)
{
	return store_run(store, error, "DELETE FROM messages WHERE job = ?", "s", id) &&
	       store_run(store, error, "DELETE FROM log WHERE job = ?", "s", id) &&
	       store_run(store, error, "INSERT INTO log VALUES (?, ?)", "ss", id,
			 "the transcript and the log were swept; see 'storage.detail_days'\n") &&
	       table_set_swept(store, id, error);
}

typedef struct {
	bool (*forget)(Store *store, const char *id, GError **error);
	const GPtrArray *ids;
	guint done;
} Clearing;

static bool clear_batch(Store *store, void *data, GError **error)
{
	Clearing *clearing = data;
	guint end = MIN(clearing->done + BATCH, clearing->ids->len);

	while (clearing->done < end) {
		GStrv row = clearing->ids->pdata[clearing->done++];

		if (!clearing->forget(store, row[0], error))
			return false;
	}
	return true;
}

/* Takes `ids`, which is NULL after a failure. */
static bool clear(Store *store, bool (*forget)(Store *, const char *, GError **), GPtrArray *ids,
		  GError **error)
{
	g_autoptr(GPtrArray) taken = ids;
	Clearing clearing = { forget, taken };

	while (ids && clearing.done < ids->len) {
		if (!store_transact(store, clear_batch, &clearing, error))
			return false;
	}
	return ids;
}

static bool sweep_rows(const Pass *pass, GError **error)
{
	Store *store = pass->store;
	gint64 jobs = pass->jobs_expiry / G_USEC_PER_SEC,
	       details = pass->details_expiry / G_USEC_PER_SEC;

	return clear(store, table_delete,
		     table_list_expired(store, pass->newest, jobs, details, error), error) &&
	       clear(store, forget_details,
		     table_list_unswept(store, details, pass->spare_inherited ? jobs : details,
					error),
		     error) &&
	       table_delete_unused_configs(store, error) && store_shrink(store, error);
}

/* While the budget is short, details stay half as long, and half as long again. */
static bool squeeze_rows(Pass pass, GError **error)
{
	Sweep *sweep = pass.sweep;

	while (sweep->short_in_all > 0 && sweep->now - pass.details_expiry > MIN_DETAIL_TIME) {
		gint64 before = sweep_weigh_jobs(sweep->state_dir);

		pass.details_expiry += (sweep->now - pass.details_expiry) / 2;
		if (!sweep_rows(&pass, error))
			return false;
		sweep->short_in_all -= MAX(before - sweep_weigh_jobs(sweep->state_dir), 0);
	}
	return true;
}

/* ---- Files ---- */

/* Those of ended jobs go. */
static bool renew_pins(Store *store, Pins *pins, GError **error)
{
	g_auto(GStrv) unfinished = table_list_unfinished(store, error);
	g_auto(GStrv) transferring = table_list_transferring(store);

	if (!unfinished)
		return false;
	strv_foreach(id, transferring)
		strv_add(&unfinished, *id);
	pins_keep_only(pins, (Strings)unfinished);
	return true;
}

static gint64 date_by_job(void *store, const char *id, gint64 written)
{
	return table_find_end(store, id, SWEEP_NEVER, written);
}

static gint64 date_by_hash(void *dates, const char *hash, gint64 written)
{
	const char *date = g_hash_table_lookup(dates, hash);

	return date ? strtoll(date, NULL, 10) : written;
}

enum {
	HASH,
	DATE,
	SPARED
};

static bool sweep_undo(const Pass *pass, GError **error)
{
	g_autoptr(GPtrArray) blobs = table_list_blobs(pass->store, pass->newest,
						      pass->spare_inherited, SWEEP_NEVER, error);
	g_autoptr(GHashTable) dates = g_hash_table_new(g_str_hash, g_str_equal);
	gint64 spared = 0;

	if (!blobs)
		return false;
	for (guint i = 0; i < blobs->len; i++) {
		GStrv row = blobs->pdata[i];

		g_hash_table_insert(dates, row[HASH], row[DATE]);
		if (*row[SPARED] == '1')
			spared += blobs_weigh(pass->sweep->config->state_dir, row[HASH]);
	}
	sweep_spare(pass->sweep, spared);
	/* Nothing writes there any more, and what is there would count against the budget. */
	sweep_heap(pass->sweep, &(Heap){ "stash", SHARE_UNDO, pass->sweep->now });
	sweep_heap(pass->sweep,
		   &(Heap){ "blobs", SHARE_UNDO, pass->jobs_expiry, date_by_hash, dates });
	return true;
}

static void sweep_leavings(const Pass *pass)
{
	sweep_heap(pass->sweep, &(Heap){ WORKSPACES_FOLDER, SHARE_CACHES, pass->sweep->now,
					 date_by_job, pass->store });
	sweep_heap(pass->sweep, &(Heap){ "scratch", SHARE_SCRATCH, pass->details_expiry,
					 date_by_job, pass->store });
	sweep_heap(pass->sweep, &(Heap){ "output", SHARE_DIAGNOSTICS, pass->details_expiry,
					 date_by_job, pass->store });
}

/* With the queue's lock held, no job starts, ends or begins to be undone meanwhile. */
static void sweep_jobs(void *data, Sweep *sweep)
{
	Queue *queue = data;
	LOCK(queue);
	g_autofree char *newest = table_find_newest_undo(queue->store);
	g_autoptr(GError) error = NULL;
	const Pass pass = {
		.store = queue->store,
		.sweep = sweep,
		.newest = newest,
		.spare_inherited = !sweep->config->storage.sweep_inherited,
		.details_expiry = sweep_days_ago(sweep, detail_days(sweep->config)),
		.jobs_expiry = sweep_days_ago(sweep, sweep->config->limits.retention_days),
	};

	sweep_leavings(&pass);
	/* On a full disk the rows cannot be changed, and the files must go all the more. */
	if (!sweep_rows(&pass, &error) || !squeeze_rows(pass, &error))
		log_line("cannot sweep old jobs: %s", error->message);
	g_clear_error(&error);
	if (!renew_pins(queue->store, sweep->pins, &error) || !sweep_undo(&pass, &error))
		log_line("cannot sweep old undo data: %s", error->message);
}

void retention_start(Queue *queue)
{
	storage_add_sweeper(queue->services->storage, sweep_jobs, queue);
}

void retention_stop(Queue *queue)
{
	storage_remove_sweeper(queue->services->storage, queue);
}
