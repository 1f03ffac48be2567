#include "jobs/attempt/amendments.h"

#include "jobs/attempt/attempts.h"
#include "jobs/attempt/reopen.h"

#define MAX_AMENDMENTS 200

bool amendments_add(Store *store, const Job *job, const char *text, GError **error)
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

GPtrArray *amendments_load(const Worker *worker)
{
	return store_rows(
		worker->queue->store, NULL,
		"SELECT text FROM amendments WHERE job = ? ORDER BY rowid LIMIT -1 OFFSET ?", "si",
		worker->job->id, worker->job->work.amendments);
}

void amendments_tell(Worker *worker, const char *text, Strings files)
{
	Work *work = &worker->job->work;

	if (worker->runner)
		worker->runner->type->amend(worker->runner, text, files);
	else
		text_take(&work->progress.task,
			  g_strconcat(work->progress.task, "\n\n", text, NULL));
}

void amendments_take(Worker *worker, Strings files, bool is_restart)
{
	Job *job = worker->job;
	Work *work = &job->work;
	g_autoptr(GPtrArray) amendments = amendments_load(worker);

	if (!amendments || amendments->len == 0)
		return;
	reopen_for_amendment(worker);
	attempts_show(worker);
	for (guint i = 0; i < amendments->len; i++, work->amendments++) {
		amendments_tell(worker, *(GStrv)amendments->pdata[i],
				i + 1 == amendments->len ? files : NULL);
		work->progress.untold += job_has_agent(job) && job->order.kind != KIND_READING;
		/* It may ask for more than the check knows of. */
		job->order.stop_on_pass &= is_restart;
	}
}
