#include "jobs/attempt/attempts.h"

#include "base/log.h"
#include "jobs/attempt/strategy.h"
#include "proof/proof.h"

/* The tool loop is slow, and repairs its own work. */
#define LOOP_ATTEMPTS 2

const CheckOutcome *attempts_check_at(const Work *work, int number)
{
	return number ? &work_attempt(work, number)->check : &work->check.baseline;
}

bool attempts_have_text(const Work *work)
{
	for (guint i = 0; i < work->attempts->len; i++) {
		if (strategy_of(work->attempts->pdata[i])->runner == &edit_runner)
			return true;
	}
	return false;
}

int attempts_limit(const Job *job, bool edits_text)
{
	/* An agent repairs its own work too, and each of its attempts is paid for. */
	if (job_has_agent(job) &&
	    (!job->order.attempts || job->order.parent || job->work.escalation.slave))
		return 1;
	if (job->order.attempts)
		return job->order.attempts;
	if (!job->order.check)
		return 1;
	return MIN(job->config->limits.max_attempts, edits_text ? G_MAXINT : LOOP_ATTEMPTS);
}

/*
 * What builds on progress is no try from a clean start. An item's file may have dozens of findings,
 * so its count begins anew with each that is mended.
 */
int attempts_count_used(const Job *job)
{
	const Work *work = &job->work;
	int used = 0;

	for (guint i = work->earlier_attempts; i < work->attempts->len; i++) {
		if (!((Attempt *)work->attempts->pdata[i])->is_progress || job_has_agent(job))
			used++;
		else if (job->order.parent)
			used = 0;
	}
	return used;
}

int attempts_count_left(const Worker *worker)
{
	const Job *job = worker->job;

	return attempts_limit(job, attempts_have_text(&job->work)) - attempts_count_used(job);
}

/* ---- The runner and its host ---- */

static void show_start(Worker *worker, int number)
{
	const CheckOutcome *start = attempts_check_at(&worker->job->work, number);
	Brief *brief = &worker->host.brief;
	bool fails = start->result == CHECK_FAILED;

	brief->earlier = worker->earlier;
	brief->files = (Strings)worker->job->order.files;
	brief->scope = worker->scope;
	brief->edit = (Strings)worker->job->order.edit;
	brief->summary = fails ? start->lines : NULL;
	brief->failure = fails && start->output ? start->output : brief->summary;
}

static void show_changes(Worker *worker, Changes *changes, int number)
{
	worker->host.changes = changes;
	worker->host.ran_commands = worker->job->work.shell.count > 0;
	workspace_show(worker->workspace, worker->below, changes, number);
}

void attempts_show_base(Worker *worker)
{
	const Work *work = &worker->job->work;

	show_start(worker, work->base);
	show_changes(worker, work->base ? work_attempt(work, work->base)->changes : worker->none,
		     work->base);
}

void attempts_show(Worker *worker)
{
	const Work *work = &worker->job->work;
	const Attempt *attempt = work_current(work);
	const Strategy *strategy = attempt ? strategy_of(attempt) : NULL;
	int number = (int)work->attempts->len;

	if (!attempt) {
		attempts_show_base(worker);
		return;
	}
	show_start(worker, attempt->parent);
	show_changes(worker, attempt->changes, number);
	worker->host.variation = (Variation){
		.turn = attempt->turn,
		.seed = strategy->is_free ? 1 + (g_str_hash(worker->job->id) + number) % 1000000
					  : 0,
		.wide = strategy->wide,
		.reason = strategy->reason,
		.last = attempts_count_left(worker) <= 0,
	};
	if (worker->runner && worker->runner->type->refresh)
		worker->runner->type->refresh(worker->runner, false);
}

static void *find_state(Work *work, const RunnerType *type)
{
	if (type == &reading_runner)
		return &work->reading;
	if (type == &acp_runner)
		return &work->acp;
	return type == &edit_runner ? (void *)&work->edit : (void *)&work->agent;
}

void attempts_open_runner(Worker *worker, GPtrArray *messages)
{
	Work *work = &worker->job->work;
	const RunnerType *type = strategy_of(work_current(work))->runner;

	attempts_show(worker);
	worker->runner = type->open(&worker->host, find_state(work, type), messages);
}

bool attempts_resume(Worker *worker, GError **error)
{
	const Work *work = &worker->job->work;
	const Attempt *attempt = work_current(work);
	GPtrArray *messages;

	attempts_show(worker);
	if (!attempt || (attempt->outcome != ATTEMPT_OPEN && attempt->outcome != ATTEMPT_WON))
		return true;
	messages = job_load_messages(worker->queue->store, worker->job, work->attempts->len, error);
	if (messages)
		attempts_open_runner(worker, messages);
	return messages;
}
