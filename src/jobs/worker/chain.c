#include "jobs/worker/chain.h"

#include "workspace/apply.h"

#define MAX_CHAIN 1000

/* What is known of the jobs before one. */
typedef struct {
	GStrv unapplied;
	Changes *held;
	int withdrawals;
} Chain;

static void chain_clear(Chain *chain)
{
	g_strfreev(chain->unapplied);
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
		strv_add(&chain->unapplied, id);
	for (guint i = 0; i < held->len; i++)
		changes_append(chain->held, held->pdata[i]);
}

static Chain load_chain(Queue *queue, const Job *job)
{
	Chain chain = { .held = changes_new() };

	add_earlier(queue, job, &chain, MAX_CHAIN);
	return chain;
}

GStrv chain_list_unapplied(Queue *queue, const Job *job)
{
	g_auto(Chain) chain = load_chain(queue, job);

	return g_steal_pointer(&chain.unapplied);
}

Changes *chain_list_awaited(Queue *queue, const Job *job)
{
	g_auto(Chain) chain = load_chain(queue, job);

	return changes_net(chain.held);
}

void chain_begin(Worker *worker)
{
	Job *job = worker->job;
	g_auto(Chain) chain = load_chain(worker->queue, job);

	worker->below = changes_net(chain.held);
	if (find_unapplied(job)->len == 0)
		job->work.withdrawals_below = chain.withdrawals;
}

char *chain_stamp_base(const WorkTree *tree, const Job *job, const Changes *below,
		       GCancellable *cancel)
{
	g_autofree char *files = apply_stamp(tree, job->order.cwd, cancel);
	g_autofree char *held = changes_digest(below);

	return g_strconcat(files, held, NULL);
}

/* NULL unless the jobs before this one keep it from being applied. */
static char *explain_hold(const Job *job, const Chain *chain)
{
	if (chain->withdrawals > job->work.withdrawals_below && !job->work.apply_asked)
		return g_strdup("it was held because a change of an earlier step, which it builds "
				"on, was discarded or undone meanwhile");
	if (chain->unapplied && !job->order.hold)
		return g_strdup_printf(
			"it was held because job %s, which it builds on, was not applied",
			chain->unapplied[0]);
	return NULL;
}

bool chain_review(Queue *queue, Job *job)
{
	g_auto(Chain) chain = load_chain(queue, job);

	text_take(&job->work.held_because, explain_hold(job, &chain));
	return chain.unapplied;
}

/* To apply what a failed job holds is to put it right. */
static bool has_ended_well(const Job *job)
{
	return !job->work.undone &&
	       (job->state == JOB_DONE || (job->work.accepted && job->work.held->len == 0));
}

Job *chain_load_previous(const Worker *worker)
{
	const Job *job = worker->job;
	const char *id = job->order.after;

	return id ? job_load(worker->queue->store, job->config, id, false, NULL) : NULL;
}

bool chain_may_follow(Worker *worker)
{
	const char *id = worker->job->order.after;
	g_autoptr(Job) earlier = chain_load_previous(worker);
	g_autofree char *text = NULL;

	if (!id || (earlier && has_ended_well(earlier)))
		return true;
	text = g_strdup_printf("job %s, which it follows, failed or was undone", id);
	job_end(worker->job, JOB_FAILED, "dependency", text);
	return false;
}
