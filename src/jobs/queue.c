/* The queue's life. */
#include "jobs/queue.h"

#include "base/log.h"
#include "commands/vault.h"
#include "jobs/admission.h"
#include "jobs/attempt/outcome.h"
#include "jobs/record/table.h"
#include "jobs/retention.h"
#include "jobs/reverts.h"
#include "jobs/run.h"
#include "jobs/worker/save.h"
#include "jobs/worker/transfer.h"
#include "jobs/worker/worker.h"
#include "store/migrations.h"

/* A stop of the gateway may have come between the end of a job and that of its items. */
static bool is_wanted(Queue *queue, const Job *job, GError **error)
{
	g_auto(JobRow) parent = { 0 };

	if (!job->order.parent)
		return true;
	return table_read(queue->store, job->order.parent, false, &parent, error) &&
	       (parent.state < JOB_DONE ||
		error_set(error, ERR_CANCELLED, "job %s has ended", job->order.parent));
}

static void resume(Queue *queue, const Config *config, const char *id)
{
	g_autoptr(GError) error = NULL;
	Job *job = job_load(queue->store, config, id, true, &error);
	Entry entry = { .may_queue = true, .resumed = true };
	Worker *worker;

	/* Its caller may be gone for good, or about to ask again: either way it runs on. */
	if (job)
		job->handed_out = true;
	worker = job && is_wanted(queue, job, &error)
			 ? admission_prepare(queue, job, &entry, &error)
			 : NULL;
	if (worker) {
		log_line("job %s resumed", id);
		if (job->order.command)
			g_hash_table_insert(queue->cut_off,
					    (char *)g_intern_string(job->fingerprint),
					    g_strdup(id));
		g_thread_pool_push(queue->workers, worker, NULL);
		return;
	}
	log_line("job %s cannot be resumed: %s", id, error->message);
	g_clear_pointer(&job, job_free);
	job = job_load(queue->store, config, id, false, NULL);
	if (!job)
		return;
	job_end(job, JOB_CANCELLED, NULL, error->message);
	outcome_hold_best(job);
	save_job(queue->store, job, NULL, NULL);
	job_free(job);
}

Queue *queue_open(const Config *config, const Toolbox *toolbox, Services *services,
		  void (*direct_step)(struct Worker *), GError **error)
{
	g_autoptr(Store) store = store_open(config->state_dir, &jobs_database, error);
	g_auto(GStrv) open = store ? table_list_unfinished(store, error) : NULL;
	Queue *queue = open ? g_new0(Queue, 1) : NULL;

	if (!queue)
		return NULL;
	g_mutex_init(&queue->lock);
	queue->store = g_steal_pointer(&store);
	queue->board = board_new();
	queue->deliveries = deliveries_new(queue->store);
	queue->toolbox = toolbox_ref(toolbox);
	queue->services = services;
	queue->direct_step = direct_step;
	queue->cut_off = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	queue->cleaner = scratch_cleaner_start(services->storage, config);
	queue->workers = g_thread_pool_new(run_job, NULL, -1, FALSE, NULL);
	services->queue = queue;
	transfer_recover(queue, config);
	retention_start(queue);
	queue->reverts = reverts_start(queue, config);
	strv_foreach(id, open)
		resume(queue, config, *id);
	return queue;
}

Store *queue_store(Queue *queue)
{
	return queue->store;
}

bool queue_is_idle(Queue *queue)
{
	return board_is_idle(queue->board);
}

void queue_stop(Queue *queue, bool finish_rounds)
{
	board_stop(queue->board, finish_rounds);
}

void queue_free(Queue *queue)
{
	retention_stop(queue);
	g_thread_pool_free(queue->workers, FALSE, TRUE);
	reverts_stop(queue->reverts);
	scratch_cleaner_stop(queue->cleaner);
	g_hash_table_unref(queue->cut_off);
	toolbox_unref(queue->toolbox);
	deliveries_free(queue->deliveries);
	board_free(queue->board);
	store_free(queue->store);
	g_mutex_clear(&queue->lock);
	g_free(queue);
}
