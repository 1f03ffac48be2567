#include "jobs/admission.h"

#include "jobs/attempt/amendments.h"
#include "jobs/attempt/delegation.h"
#include "jobs/record/journal.h"
#include "jobs/record/master.h"
#include "jobs/record/table.h"
#include "jobs/worker/save.h"
#include "model/server/models.h"

Worker *admission_open(Queue *queue, Job *job, GError **error)
{
	g_autoptr(Worker) worker = worker_new(queue, job, error);

	if (!worker || (job_asks_model(job) && !delegation_open(worker, error)))
		return NULL;
	return g_steal_pointer(&worker);
}

static bool has_begun(const Worker *worker)
{
	const Job *job = worker->job;

	return worker->runner || job->work.apply_asked || job->order.parent ||
	       job->work.items->len > 0;
}

Worker *admission_prepare(Queue *queue, Job *job, Entry *entry, GError **error)
{
	g_autoptr(Worker) worker = admission_open(queue, job, error);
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

static bool admit(Store *store, void *data, GError **error)
{
	const Admission *admission = data;
	Job *job = admission->job;

	if (admission->amendment)
		journal_note(job, "correction", admission->amendment);
	if (job_is_master(job) && !master_take_role(store, job, error))
		return false;
	return save_job(store, job, NULL, error) && table_admit(store, job->id, error) &&
	       (!admission->amendment || amendments_add(store, job, admission->amendment, error));
}

bool admission_start(Queue *queue, Job *taken, const char *amendment, GError **error)
{
	g_autoptr(Job) job = taken;
	Entry entry = { .may_queue = job->may_queue };
	g_autoptr(Worker) worker = admission_prepare(queue, job, &entry, error);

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
