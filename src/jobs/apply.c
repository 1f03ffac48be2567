/* The worker's side of apply.h. */
#include "jobs/apply.h"

#include "jobs/attempts.h"
#include "jobs/check.h"
#include "jobs/transfer.h"
#include "workspace/apply.h"

#define MAX_CHAIN 1000

/* The owner may go on editing for ever, so the check is run again only so often. */
#define MAX_RECHECKS 3

/* What is known of the jobs before one. */
typedef struct {
	GStrv holders;
	Changes *held;
	int withdrawals;
} Chain;

static void chain_clear(Chain *chain)
{
	g_strfreev(chain->holders);
	g_clear_pointer(&chain->held, changes_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chain, chain_clear)

/* A job that is reopened has moved what it held back into an attempt. */
static const Changes *find_unapplied(const Job *job)
{
	const Work *work = &job->work;
	const Attempt *open =
		work_current(work) ? work_current(work) : work_attempt(work, work->base);

	return job_has_ended(job) || work->kept || !open ? work->held : open->changes;
}

static void add_earlier(Queue *queue, const Job *job, Chain *chain, int room)
{
	const char *id = job->order.parent ?: job->order.after;
	g_autoptr(Job) earlier =
		id && room > 0 ? job_load_unapplied(queue->store, job->config, id) : NULL;
	const Changes *held = earlier ? find_unapplied(earlier) : NULL;

	if (!earlier)
		return;
	add_earlier(queue, earlier, chain, room - 1);
	/* An item builds on what its job holds so far, and is held or applied together with that.
	 */
	chain->withdrawals += job->order.parent ? 0 : earlier->work.withdrawals;
	if (held->len > 0 && !job->order.parent)
		strv_add(&chain->holders, id);
	for (guint i = 0; i < held->len; i++)
		changes_append(chain->held, held->pdata[i]);
}

static Chain load_chain(Queue *queue, const Job *job)
{
	Chain chain = { .held = changes_new() };

	add_earlier(queue, job, &chain, MAX_CHAIN);
	return chain;
}

GStrv apply_list_holders(Queue *queue, const Job *job)
{
	g_auto(Chain) chain = load_chain(queue, job);

	return g_steal_pointer(&chain.holders);
}

Changes *apply_list_awaited(Queue *queue, const Job *job)
{
	g_auto(Chain) chain = load_chain(queue, job);

	return changes_net(chain.held);
}

void apply_begin(Worker *worker)
{
	Job *job = worker->job;
	g_auto(Chain) chain = load_chain(worker->queue, job);

	worker->below = changes_net(chain.held);
	if (find_unapplied(job)->len == 0)
		job->work.withdrawals_below = chain.withdrawals;
}

char *apply_stamp_base(const WorkTree *tree, const Job *job, const Changes *below,
		       GCancellable *cancel)
{
	g_autofree char *files = apply_stamp(tree, job->order.cwd, cancel);
	g_autofree char *held = changes_digest(below);

	return g_strconcat(files, held, NULL);
}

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
	g_autofree char *stamp = apply_stamp_base(&worker->tree, worker->job, worker->below,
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

/* NULL unless the jobs before this one keep it from being applied. */
static char *explain_hold(const Job *job, const Chain *chain)
{
	if (chain->withdrawals > job->work.withdrawals_below && !job->work.apply_asked)
		return g_strdup("it was held because a change of an earlier step, which it builds "
				"on, was discarded or undone meanwhile");
	if (chain->holders && !job->order.hold)
		return g_strdup_printf(
			"it was held because job %s, which it builds on, was not applied",
			chain->holders[0]);
	return NULL;
}

static bool must_hold(Worker *worker)
{
	Job *job = worker->job;
	g_auto(Chain) chain = load_chain(worker->queue, job);

	text_take(&job->work.held_because, explain_hold(job, &chain));
	if (!chain.holders && worker->below->len > 0) {
		/* They were applied or discarded meanwhile. */
		g_autoptr(Changes) old = g_steal_pointer(&worker->below);

		worker->below = changes_new();
		attempts_show(worker);
	}
	return chain.holders || job->work.held_because ||
	       (job->order.hold && !job->work.apply_asked);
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
