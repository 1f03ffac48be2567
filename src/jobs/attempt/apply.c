#include "jobs/attempt/apply.h"

#include "jobs/attempt/attempts.h"
#include "jobs/attempt/check.h"
#include "jobs/worker/chain.h"
#include "jobs/worker/transfer.h"
#include "workspace/apply.h"

/* The owner may go on editing for ever, so the check is run again only so often. */
#define MAX_RECHECKS 3

/* Takes `plan`. */
static bool commit(Worker *worker, Changes *plan, GError **error)
{
	transfer_open(worker->job, plan, NULL, false);
	if (!worker_save(worker))
		return error_set(error, ERR_CANCELLED, "the gateway is stopping");
	return transfer_commit(worker->queue, worker->job, error);
}

static bool has_tree_changed(const Worker *worker, const CheckOutcome *check)
{
	g_autofree char *stamp = chain_stamp_base(&worker->tree, worker->job, worker->below,
						  worker->host.call.cancel);

	return g_strcmp0(stamp, check->stamp) != 0;
}

/* Checks the change as it would now be applied, which is then what the job holds. Takes `plan`. */
static bool check_again(Worker *worker, Changes *plan)
{
	Job *job = worker->job;
	Work *work = &job->work;
	Attempt *kept = work_attempt(work, work->kept);
	g_autoptr(Changes) old = g_steal_pointer(&kept->changes);
	CheckResult result;

	job_log(job, "files have changed since the check, so it runs again");
	kept->changes = plan;
	attempts_show(worker);
	result = check_run(worker, plan, &kept->check);
	work_replace(&work->held, changes_copy(plan));
	check_note_latest(work, &kept->check, plan);
	if (result != CHECK_PASSED && !job_has_ended(job) && !ticket_halt(worker->ticket))
		job_end(job, JOB_FAILED, "check_failed",
			result ? "the check passed, but fails together with what was changed "
				 "meanwhile"
			       : "the check did not run again: the user declined it");
	return result == CHECK_PASSED;
}

/* False without an error when the check has stopped it. */
static bool check_and_apply(Worker *worker, GError **error)
{
	const Job *job = worker->job;
	const Attempt *kept = work_attempt(&job->work, job->work.kept);

	for (int checks = 0;; checks++) {
		bool merged = false;
		Changes *plan = apply_plan(&worker->tree, job->work.held, &merged, error);

		if (!plan)
			return false;
		if (!job->order.check || plan->len == 0 ||
		    !(merged || (checks == 0 && has_tree_changed(worker, &kept->check))))
			return commit(worker, plan, error);
		if (checks == MAX_RECHECKS) {
			changes_free(plan);
			return error_set(error, ERR_CONFLICT,
					 "its files keep changing; apply it when they are at rest");
		}
		if (!check_again(worker, plan))
			return false;
	}
}

static bool must_hold(Worker *worker)
{
	Job *job = worker->job;
	bool must_wait = chain_review(worker->queue, job);

	if (!must_wait && worker->below->len > 0) {
		/* They were applied or discarded meanwhile. */
		g_autoptr(Changes) old = g_steal_pointer(&worker->below);

		worker->below = changes_new();
		attempts_show(worker);
	}
	return must_wait || job->work.held_because || (job->order.hold && !job->work.apply_asked);
}

void apply_deliver(Worker *worker)
{
	Job *job = worker->job;
	g_autoptr(GError) error = NULL;

	if (job->work.held->len == 0 || must_hold(worker) || check_and_apply(worker, &error))
		job_end(job, JOB_DONE, NULL, NULL);
	else if (error && !error_is(error, ERR_CANCELLED))
		job_end(job, JOB_FAILED, error_is(error, ERR_CONFLICT) ? "conflict" : "not_applied",
			error->message);
}

bool apply_early(Worker *worker, GError **error)
{
	Work *work = &worker->job->work;
	Attempt *attempt = work_current(work);
	g_autoptr(Changes) own = NULL;
	Changes *plan;
	bool merged;

	if (attempt->changes->len == 0 || worker->job->order.hold || worker->below->len > 0)
		return true;
	plan = apply_plan(&worker->tree, attempt->changes, &merged, error);
	if (!plan)
		return false;
	/* From the save on, a crash leaves them applied, and so no longer the attempt's. */
	own = g_steal_pointer(&attempt->changes);
	attempt->changes = changes_new();
	if (!commit(worker, plan, error) && !work->transfer.open)
		work_replace(&attempt->changes, g_steal_pointer(&own));
	attempts_show(worker);
	return own && !work->transfer.open;
}
