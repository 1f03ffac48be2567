#include "jobs/attempt/delegation.h"

#include "jobs/attempt/amendments.h"
#include "jobs/attempt/apply.h"
#include "jobs/attempt/ask.h"
#include "jobs/attempt/attempts.h"
#include "jobs/attempt/check.h"
#include "jobs/attempt/escalation.h"
#include "jobs/attempt/judge.h"
#include "jobs/attempt/next.h"
#include "jobs/attempt/outcome.h"
#include "jobs/attempt/outside.h"
#include "jobs/receipt/receipt.h"
#include "jobs/record/master.h"
#include "jobs/worker/chain.h"
#include "jobs/worker/output.h"
#include "jobs/worker/spool.h"
#include "model/server/models.h"
#include "runners/rules.h"

/* ---- What the runners get ---- */

static bool confirm_write(Worker *worker, const CageFile *file, GBytes *bytes, GError **error)
{
	g_autoptr(Changes) alone = changes_new();

	return !job_needs_leave(worker->job) ||
	       (changes_put(&worker->tree, alone, file->path, (Content){ file->bytes, file->mode },
			    (Content){ bytes, file->mode }, error) &&
		(alone->len == 0 || worker_confirm_changes(worker, alone, error)));
}

static bool write_file(void *data, const CageFile *file, GBytes *bytes, GError **error)
{
	Worker *worker = data;

	if ((worker->scope && !scope_require(worker->scope, worker->cage, file->path, error)) ||
	    !confirm_write(worker, file, bytes, error) ||
	    !workspace_write(worker->workspace, file, bytes, error))
		return false;
	attempts_show(worker);
	return true;
}

static void warn(void *worker, const char *text)
{
	job_warn(((Worker *)worker)->job, "%s", text);
}

static void make_host(Worker *worker, const SlaveConfig *slave)
{
	Job *job = worker->job;
	const Order *order = &job->order;
	const Limits *limits = &job->config->limits;

	worker->host = (RunnerHost){
		.id = job->id,
		.slave = slave,
		.call = { .config = job->config,
			  .toolbox = worker->toolbox,
			  .services = worker->queue->services,
			  .caller = job->caller,
			  .cage = workspace_cage(worker->workspace),
			  .tools = (Strings)job->work.agent.tools },
		.context = { job->id, order->session, .replace = write_file, .data = worker },
		.progress = &job->work.progress,
		.profile = &worker->profile,
		.log = job->log,
		.reasoning = order->reasoning ? order->reasoning : slave->reasoning,
		.max_tokens = order->max_tokens ? order->max_tokens : limits->max_tokens,
		.timeout_seconds = order->timeout ? order->timeout : limits->job_timeout_seconds,
		.agent = &outside_hooks,
		.master = worker->master,
		.master_cage = worker->cage,
		.brief = { .check = order->check,
			   .is_item = order->parent,
			   .whole = order->whole,
			   .site = order->site,
			   .source_tokens = order->source_tokens },
		.ask = ask_model,
		.warn = warn,
		.data = worker,
	};
}

bool delegation_open(Worker *worker, GError **error)
{
	Job *job = worker->job;
	const SlaveConfig *slave = models_find_slave(job->config, (Strings)job->caller->slaves,
						     job->order.slave_type, error);

	worker->toolbox =
		slave ? toolbox_rebuild(worker->queue->toolbox, job->config, slave) : NULL;
	if (!worker->toolbox)
		return false;
	if (job->order.edit &&
	    !(worker->scope = scope_new(worker->cage, (Strings)job->order.edit, error)))
		return false;
	worker->workspace = workspace_new(&worker->tree);
	worker->none = changes_new();
	if (job->work.escalation.slave && !job->order.each &&
	    !(slave = models_find_slave(job->config, (Strings)job->caller->slaves,
					job->work.escalation.slave, error)))
		return false;
	worker->master = slave->endpoint ? master_make_caller(job) : NULL;
	make_host(worker, slave);
	if (job->order.kind == KIND_DELEGATION && strv_has(worker->host.call.tools, "cat"))
		worker->host.brief.rules = worker->rules =
			rules_load(worker->cage, job->config->masker);
	return attempts_resume(worker, error);
}

/* ---- The job before, and the master ---- */

/* Earlier steps may have made the folders that `edit` names since the job was taken. */
static void renew_scope(Worker *worker)
{
	Scope *scope;

	workspace_show(worker->workspace, worker->below, worker->none, 0);
	scope = scope_new(workspace_cage(worker->workspace), (Strings)worker->job->order.edit,
			  NULL);
	if (!scope)
		return;
	scope_free(worker->scope);
	worker->scope = scope;
}

/* Takes what the job that this one follows has to say and holds. False if that ends this one. */
static bool hear_predecessor(Worker *worker)
{
	g_autoptr(Job) earlier = chain_load_previous(worker);
	g_autofree char *text = earlier ? receipt_print_gist(earlier) : NULL;

	if (!worker->runner && !worker->job->work.apply_asked && !chain_may_follow(worker))
		return false;
	if (text)
		worker->earlier =
			g_strconcat("The step before yours ended so:\n", text, "\n\n", NULL);
	if (worker->job->work.escalation.slave)
		escalation_tell(worker);
	chain_begin(worker);
	if (earlier && worker->scope)
		renew_scope(worker);
	attempts_show(worker);
	return true;
}

static void restart(Worker *worker)
{
	Progress *progress = &worker->job->work.progress;

	progress->first_round = progress->rounds;
	progress->first_second = progress->seconds;
	if (worker->runner && worker->runner->type->restart)
		worker->runner->type->restart(worker->runner);
}

/* What the master has said since the last step. A running round comes first. */
static bool take_orders(Worker *worker)
{
	Job *job = worker->job;
	Work *work = &job->work;
	Runner *runner = worker->runner;
	g_auto(GStrv) files = NULL;
	bool is_restart = work->restart;

	if (runner && runner->type->status(runner).state == RUNNER_BUSY && !is_restart)
		return true;
	/* Files are fitted to the context, which only the server knows. */
	if (work->attach && !ask_probe(worker))
		return false;
	if (is_restart)
		restart(worker);
	work->restart = false;
	files = g_steal_pointer(&work->attach);
	strv_foreach(file, files)
		strv_add(&job->order.files, *file);
	attempts_show(worker);
	amendments_take(worker, (Strings)files, is_restart);
	return true;
}

/* ---- Steps ---- */

/* A person has turned down a text edit: with a reason, that is an amendment. */
static void take_refusal(Worker *worker)
{
	g_autofree char *reason = ticket_denial(worker->ticket);
	g_autofree char *masked = mask_text(worker->job->config->masker, reason);

	worker->declined = false;
	if (text_is_blank(masked))
		job_end(worker->job, JOB_FAILED, "declined", "the user declined the change");
	else
		amendments_tell(worker, masked, NULL);
}

static void run(Worker *worker)
{
	Runner *runner = worker->runner;
	RunnerState state = runner->type->status(runner).state;

	/* An attempt that goes on after the job had ended has lost the runs that it began from. */
	if (!check_before(worker))
		return;
	worker->declined = false;
	if (state == RUNNER_FINISHED || state == RUNNER_STOPPED) {
		judge_attempt(worker);
	} else if (state == RUNNER_BUSY) {
		/* What a call did before a restart is never done again. */
		g_autofree char *recalled = spool_recall(worker);

		runner->type->step(runner, recalled);
		if (worker->declined && !runner->type->tell && !ticket_halt(worker->ticket))
			take_refusal(worker);
	} else if (judge_is_due(worker)) {
		judge_progress(worker);
	} else if (!outside_rest(worker) && ask_probe(worker)) {
		runner->type->step(runner, NULL);
	}
}

void delegation_step(Worker *worker)
{
	const Work *work = &worker->job->work;
	const Attempt *attempt;

	if ((!worker->below && !hear_predecessor(worker)) ||
	    (!work->apply_asked && !take_orders(worker)) || !output_provide(worker))
		return;
	attempt = work_current(work);
	if (work->apply_asked || (attempt && attempt->outcome == ATTEMPT_WON))
		apply_deliver(worker);
	else if (attempt && attempt->outcome == ATTEMPT_OPEN)
		run(worker);
	else
		next_begin_attempt(worker);
}

void delegation_finish(Worker *worker)
{
	Job *job = worker->job;

	ask_drop_samples(worker);
	outcome_hold_best(job);
	job->work.apply_asked = false;
	if (job->work.shell.count > 0)
		scratch_drop(worker->queue->cleaner, job->id);
	workspace_discard(worker->tree.storage, job->id);
}

bool delegation_must_go_on(Worker *worker)
{
	Job *job = worker->job;
	g_autoptr(GPtrArray) unread = job->state == JOB_DONE ? amendments_load(worker) : NULL;

	if (!unread || unread->len == 0)
		return false;
	job->state = JOB_RUNNING;
	return true;
}
