#include "jobs/direct/direct.h"

#include "commands/outline.h"
#include "jobs/admission.h"
#include "jobs/direct/shell.h"
#include "jobs/record/table.h"
#include "jobs/worker/output.h"
#include "jobs/worker/spool.h"
#include "jobs/worker/transfer.h"
#include "workspace/apply.h"

#define FRAME_BYTES 1200 /* of a receipt, around the output */
#define TASK_BYTES 500

Job *direct_new(const Call *call, const Order *order, GError **error)
{
	g_autoptr(Config) config = config_for_folder(call->config, order_folder(order));
	g_autoptr(Job) job = job_new(config, call->caller, order, error);

	if (!job)
		return NULL;
	if (order->command)
		job->order.task = shell_excerpt(order->command, TASK_BYTES);
	job->fingerprint = order_fingerprint(order, call->caller);
	job->may_queue = true;
	return g_steal_pointer(&job);
}

/*
 * Clients repeat a call that a restart cut off, and models one that answered "running". Neither
 * runs it again. Equal calls that are sent side by side are meant to run twice.
 */
static char *find_twin(Queue *queue, const char *print)
{
	g_auto(Standing) standing = { 0 };
	g_autofree char *id = NULL;

	if (g_hash_table_steal_extended(queue->cut_off, print, NULL, (void **)&id) &&
	    !deliveries_has(queue->deliveries, id))
		return g_steal_pointer(&id);
	text_take(&id, table_find_twin(queue->store, print, false));
	board_look(queue->board, id, &standing);
	return standing.handed_out ? g_steal_pointer(&id) : NULL;
}

char *direct_start(const Call *call, Job *taken, GError **error)
{
	Queue *queue = call->services->queue;
	g_autoptr(Job) job = taken;
	g_autofree char *id = NULL;
	g_auto(Room) room = { 0 };

	if (!queue_reserve(queue, &room, error))
		return NULL;
	LOCK(queue);
	id = find_twin(queue, job->fingerprint);
	if (id)
		return g_steal_pointer(&id);
	id = g_strdup(job->id);
	return admission_start(queue, g_steal_pointer(&job), NULL, error) ? g_steal_pointer(&id)
									  : NULL;
}

/* A halt is no failure: the worker's loop deals with it. */
static void fail(Worker *worker, const GError *error)
{
	const char *reason = error_is(error, ERR_CONFLICT) ? "conflict" : "not_run";

	if (!ticket_halt(worker->ticket))
		job_end(worker->job, JOB_FAILED, worker->declined ? "declined" : reason,
			error->message);
}

/* ---- A command ---- */

static void keep_output(Worker *worker, const GString *output)
{
	Job *job = worker->job;
	int cap = job->config->limits.output_bytes;
	g_autoptr(GError) error = NULL;

	text_take(&job->work.progress.answer,
		  outline_shorten(output, MAX(cap - FRAME_BYTES, cap / 2)));
	if (g_str_equal(job->work.progress.answer, output->str))
		return;
	if (!output_store(worker->queue, job, span_of_string(output), &error))
		job_warn(job, "what is left out could not be stored: %s", error->message);
}

static void run_command(Worker *worker)
{
	Job *job = worker->job;
	ShellState *state = &job->work.shell;
	g_auto(CommandResult) result = { 0 };
	g_autoptr(GError) error = NULL;
	g_autofree char *time = NULL;
	bool ran = shell_run(worker, &job->order, &result, &error);

	job->handed_out = ticket_is_handed_out(worker->ticket);
	if (result.output)
		keep_output(worker, result.output);
	if (!ran) {
		fail(worker, error);
		return;
	}
	time = text_duration(result.seconds);
	text_take(&state->ending, g_strdup_printf("%s, after %s", state->ending, time));
	state->brief = !job->handed_out && !job->order.revert && !job->work.questions;
	if (result.stopped)
		job_end(job, JOB_FAILED, result.timed_out ? "timeout" : "limit", NULL);
	else if (result.status != 0)
		job_end(job, JOB_FAILED, "exit_status", NULL);
	else
		job_end(job, JOB_DONE, NULL, NULL);
}

/* ---- A write ---- */

/* The owner has allowed this very write, so it is not merged with anything. */
static Changes *plan_write(Worker *worker, GError **error)
{
	const Changes *held = worker->job->work.held;
	bool merged = false;
	g_autoptr(GError) cause = NULL;
	g_autoptr(Changes) plan = apply_plan(&worker->tree, held, &merged, &cause);

	if (plan && !merged)
		return g_steal_pointer(&plan);
	if (cause && !error_is(cause, ERR_CONFLICT) && change_is_on_site(held->pdata[0])) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return NULL;
	}
	error_set(error, ERR_CONFLICT, "'%s'%s was changed meanwhile; read it again",
		  job_shorten(worker->job, ((Change *)held->pdata[0])->path),
		  held->len > 1 ? " or another of the files" : "");
	return NULL;
}

static bool write_file(Worker *worker, GError **error)
{
	Changes *plan = plan_write(worker, error);

	if (!plan)
		return false;
	if (plan->len > 0 && !worker_confirm_changes(worker, plan, error)) {
		changes_free(plan);
		return false;
	}
	transfer_open(worker->job, plan, NULL, false);
	return worker_save(worker) && transfer_commit(worker->queue, worker->job, error);
}

static void run_write(Worker *worker)
{
	g_autoptr(GError) error = NULL;

	/* After a crash, it may be made already. */
	if (worker->job->work.held->len == 0 || write_file(worker, &error))
		job_end(worker->job, JOB_DONE, NULL, NULL);
	else if (error) /* without one, the gateway is stopping */
		fail(worker, error);
}

/* ---- A question ---- */

static void run_question(Worker *worker)
{
	const Order *order = &worker->job->order;
	g_autoptr(GError) error = NULL;

	if (worker_confirm(worker, order->task, order->material, &error))
		job_end(worker->job, JOB_DONE, NULL, NULL);
	else if (error) /* without one, the gateway is stopping */
		fail(worker, error);
}

static void end_interrupted(Worker *worker)
{
	g_autoptr(GString) output = worker->job->order.command ? spool_take(worker) : NULL;

	if (output && output->len > 0)
		keep_output(worker, output);
	job_end(worker->job, JOB_FAILED, "interrupted", "the gateway stopped meanwhile");
}

void direct_step(Worker *worker)
{
	Job *job = worker->job;
	const Work *work = &job->work;

	if (job->order.kind == KIND_WRITE)
		run_write(worker);
	else if (job->order.command ? work->shell.count > 0 : work->questions > 0)
		end_interrupted(worker);
	else if (job->order.kind == KIND_COMMAND)
		run_command(worker);
	else
		run_question(worker);
}
