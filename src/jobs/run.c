#include "jobs/run.h"

#include "base/log.h"
#include "jobs/attempt/ask.h"
#include "jobs/attempt/delegation.h"
#include "jobs/each.h"
#include "jobs/receipt/receipt.h"
#include "jobs/receipt/worth.h"

static void announce_end(Worker *worker, const JobWorth *worth)
{
	const Job *job = worker->job;
	g_autofree char *gist = receipt_print_gist(job);

	queue_announce(worker->queue, job,
		       (Event){ .kind = EVENT_JOB_ENDED,
				.text = gist,
				.outcome = state_name(job->state),
				.reason = job->work.reason,
				.worth = *worth });
}

/* Stores the end and leaves the board in one go, unless the master has just said more. `news` may
 * be NULL. */
static bool try_leave(Worker *worker, const JobWorth *news)
{
	LOCK(worker->queue);
	const Job *job = worker->job;

	if (delegation_must_go_on(worker) || !worker_try_save(worker, job->work.shell.brief))
		return false;
	/* Whoever waits returns when the ticket goes, and must then find the end counted. */
	if (news)
		announce_end(worker, news);
	ticket_remove(g_steal_pointer(&worker->ticket));
	return true;
}

static void finish(Worker *worker)
{
	Job *job = worker->job;
	const Progress *progress = &job->work.progress;
	const char *reason = job->work.reason;
	g_autofree char *time = text_duration(progress->seconds);
	bool is_news = !job->work.shell.brief && !job->work.apply_asked && !job->order.parent;
	JobWorth worth;

	if (job_asks_model(job))
		delegation_finish(worker);
	else if (job->order.kind == KIND_EACH)
		each_finish(worker);
	worth = is_news ? worth_estimate(job) : (JobWorth){ 0 };
	log_line("job %s %s%s%s%s after %s, %d round%s", job->id, state_name(job->state),
		 reason ? " (" : "", reason ? reason : "", reason ? ")" : "", time,
		 progress->rounds, text_plural(progress->rounds));
	while (!try_leave(worker, is_news ? &worth : NULL) && job_has_ended(job) &&
	       worker_await_disk(worker))
		;
}

/* Returns false when the job is to stop here, for the next gateway. */
static bool advance(Worker *worker)
{
	Job *job = worker->job;
	Halt halt;

	worker->backend = ticket_hold(worker->ticket);
	if (worker->backend) {
		job->state = JOB_RUNNING;
		worker_clock(worker);
		worker_reread_secrets(worker);
		if (job->order.kind == KIND_EACH)
			each_step(worker);
		else
			(job_asks_model(job) ? delegation_step
					     : worker->queue->direct_step)(worker);
		ask_remember(worker);
		/* Whatever has an effect is stored for good before it, and all of this with it. */
		return job_has_ended(job) || worker_save_lazily(worker);
	}
	halt = ticket_halt(worker->ticket);
	if (halt != HALT_SHUTDOWN)
		job_end(job, JOB_CANCELLED, halt == HALT_CLIENT_GONE ? "client_gone" : NULL, NULL);
	return halt != HALT_SHUTDOWN;
}

void run_job(void *data, void *unused)
{
	g_autoptr(Job) job = ((Worker *)data)->job;
	g_autoptr(Worker) worker = data;

	worker->host.call.cancel = ticket_cancellable(worker->ticket);
	/* A command that a crash cut off has ended, so what it changed may be confirmed. */
	for (guint i = 0; i < job->work.shell.reverts->len; i++)
		((Revert *)job->work.shell.reverts->pdata[i])->ready = true;
	while (!job_has_ended(job) && advance(worker)) {
		if (job_has_ended(job))
			finish(worker);
	}
	ask_drop_samples(worker);
	if (worker->ticket)
		ticket_remove(worker->ticket);
}
