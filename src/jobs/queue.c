/* The queue's life, and putting jobs to work. */
#include "jobs/queue.h"

#include "base/log.h"
#include "commands/vault.h"
#include "jobs/agent/master.h"
#include "jobs/attempts.h"
#include "jobs/each/each.h"
#include "jobs/journal.h"
#include "jobs/retention.h"
#include "jobs/reverts.h"
#include "jobs/table.h"
#include "jobs/transfer.h"
#include "jobs/worker.h"
#include "model/models.h"
#include "store/migrations.h"

/* What a job's records may come to, and what they take at first. */
#define RESERVED_BYTES 100000
#define FIRST_BYTES 20000

#define MAX_AMENDMENTS 200

/* Whoever steers a slave with a shell could have it hand over the secrets that were generated. */
static bool may_steer(const Call *call, const Job *job)
{
	const Caller *caller = call->caller;

	return caller_covers(caller, job->caller, job->order.slave_type) &&
	       (caller->terminal ||
		!(job->order.command || strv_has((Strings)job->work.agent.tools, "shell")) ||
		vault_covers(call->config, caller, job->caller));
}

/* Another user is not told where a job works. */
static void refuse_job(const Caller *caller, const Job *job, GError **error)
{
	const char *folder = !caller->console && g_str_equal(caller->user, job->caller->user)
				     ? caller_find_unreached(caller, job->caller)
				     : NULL;

	if (folder)
		error_advise(error, ERR_DENIED,
			     ADVICE("log_in", "ask from that folder, or use 'geselle jobs'"),
			     "job %s was started with the folder '%s', which this connection lacks",
			     job->id, folder);
	else
		error_advise(error, ERR_DENIED,
			     ADVICE("log_in", "use the client that started it, or 'geselle jobs'"),
			     "job %s was started with rights that this connection lacks", job->id);
}

Job *queue_load(const Call *call, const char *id, GError **error)
{
	g_autoptr(Job) job = job_load(call->services->queue->store, call->config, id, false, error);

	if (job && !may_steer(call, job)) {
		refuse_job(call->caller, job, error);
		return NULL;
	}
	return g_steal_pointer(&job);
}

void queue_reconcile(Job *job, Standing *standing)
{
	if (job_has_ended(job))
		standing_clear(standing);
	else if (standing->state)
		job->state = standing->state;
}

void queue_announce(Queue *queue, const Job *job, Event event)
{
	/* An item's tokens are those of its job. */
	event.subject = event.kind == EVENT_JOB_ROUND ? job->order.parent ?: job->id : job->id;
	event.user = job->caller->user;
	events_publish(queue->services->events, &event);
}

bool queue_reserve(Queue *queue, Room *room, GError **error)
{
	if (!storage_reserve(queue->services->storage, SHARE_RECORDS, RESERVED_BYTES, room, error))
		return false;
	room_use(room, FIRST_BYTES);
	return true;
}

static bool has_begun(const Worker *worker)
{
	const Job *job = worker->job;

	return worker->runner || job->work.apply_asked || job->order.parent ||
	       job->work.items->len > 0;
}

static Worker *prepare_worker(Queue *queue, Job *job, Entry *entry, GError **error)
{
	g_autoptr(Worker) worker = worker_new(queue, job, error);
	g_autoptr(GPtrArray) backends = NULL;

	if (!worker)
		return NULL;
	if (job_asks_model(job) && !job->work.apply_asked)
		backends = models_list_backends(job->config, worker->host.slave);
	entry->id = job->id;
	entry->config = job->config;
	entry->backends = backends;
	entry->after = has_begun(worker) ? NULL : job->order.after;
	entry->parent = job->order.parent;
	entry->priority = job->priority;
	entry->paused = job->paused;
	entry->handed_out = job->handed_out;
	worker->ticket = board_add(queue->board, entry, error);
	return worker->ticket ? g_steal_pointer(&worker) : NULL;
}

typedef struct {
	Job *job;
	const char *amendment;
} Admission;

bool queue_amend(Store *store, const Job *job, const char *text, GError **error)
{
	g_autofree char *masked = mask_text(job->config->masker, text);
	g_autofree char *full =
		store_value(store, "SELECT 1 FROM amendments WHERE job = ? LIMIT 1 OFFSET ?", "si",
			    job->id, MAX_AMENDMENTS - 1);

	if (full)
		return error_set(error, ERR_LIMIT, "job %s has had %d amendments; start a new job",
				 job->id, MAX_AMENDMENTS);
	return job_check_slave(job, error) &&
	       store_run(store, error, "INSERT INTO amendments VALUES (?, ?)", "ss", job->id,
			 masked);
}

static bool admit(Store *store, void *data, GError **error)
{
	const Admission *admission = data;
	Job *job = admission->job;

	if (admission->amendment)
		journal_note(job, "correction", admission->amendment);
	if (job_is_master(job) && !master_take_role(store, job, error))
		return false;
	return job_save(store, job, NULL, error) && table_admit(store, job->id, error) &&
	       (!admission->amendment || queue_amend(store, job, admission->amendment, error));
}

bool queue_start(Queue *queue, Job *taken, const char *amendment, GError **error)
{
	g_autoptr(Job) job = taken;
	Entry entry = { .may_queue = job->may_queue };
	g_autoptr(Worker) worker = prepare_worker(queue, job, &entry, error);

	if (!worker)
		return false;
	deliveries_forget(queue->deliveries, job->id);
	/* A command is stored for good just before it starts, and an item before its change. */
	if (!(job->order.command || job->order.parent ? store_transact_lazily : store_transact)(
		    queue->store, admit, &(Admission){ job, amendment }, error)) {
		ticket_remove(worker->ticket);
		return false;
	}
	queue_announce(queue, job, (Event){ .kind = EVENT_JOB });
	worker->job = g_steal_pointer(&job);
	return g_thread_pool_push(queue->workers, g_steal_pointer(&worker), NULL);
}

void queue_reopen(Job *job, bool afresh)
{
	g_autoptr(Changes) applied = job_list_applied(job, false);
	Work *work = &job->work;

	if (job->order.kind == KIND_EACH)
		each_reopen(job);
	work->afresh = !attempts_reopen(job, afresh || work->details_swept);
	/* With the files as they were, the check can tell anew how things stand before the job. */
	if (work->afresh && applied->len == 0)
		work->check.before = CHECK_UNKNOWN;
	work->check.latest = CHECK_UNKNOWN;
	work->progress.agent.rests_until = 0;
	work->restart = true;
	work->details_swept = work->undone = work->accepted = false;
	job_end(job, JOB_QUEUED, NULL, NULL);
	job->paused = false;
	job->priority = 0;
}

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
	worker = job && is_wanted(queue, job, &error) ? prepare_worker(queue, job, &entry, &error)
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
	attempts_finish(job);
	job_save(queue->store, job, NULL, NULL);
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
	queue->workers = g_thread_pool_new(worker_run, NULL, -1, FALSE, NULL);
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
