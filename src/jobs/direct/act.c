#include "jobs/direct/act.h"

#include "jobs/direct/direct.h"
#include "jobs/direct/shell.h"
#include "jobs/lookup.h"
#include "jobs/queue.h"
#include "jobs/worker/transfer.h"

#define NAP_MILLISECONDS 100
#define WRITING_SECONDS 30 /* the longest wait for a write to be made, or its question to be up */

static bool await_answer(const Call *call, const char *id, GError **error)
{
	Queue *queue = call->services->queue;
	gint64 deadline = g_get_monotonic_time() + call->client->wait_seconds * G_TIME_SPAN_SECOND;
	g_autoptr(Job) job = NULL;

	board_join(queue->board, id);
	while (board_nap(queue->board, id, NAP_MILLISECONDS) &&
	       !g_cancellable_is_cancelled(call->cancel) && g_get_monotonic_time() < deadline)
		;
	board_leave(queue->board, id, false);
	job = lookup_job(call, id, error);
	if (!job || job->state == JOB_DONE)
		return job;
	return error_set(
		error, ERR_DENIED, "%s",
		job->state == JOB_FAILED
			? job->work.detail
			: "nothing was done: the owner must allow this, and has not answered; "
			  "call again when the owner watches 'geselle jobs' or the dashboard");
}

bool act_approve(const Call *call, const char *question, const char *details, GError **error)
{
	g_auto(Order) order = { 0 };
	g_autofree char *id = NULL;
	Job *job;

	if (call->job_context)
		return worker_confirm(call->job_context->data, question, details, error);
	if (!call->caller->approve)
		return true;
	order.kind = KIND_QUESTION;
	order.task = mask_text(call->config->masker, question);
	order.material = mask_text(call->config->masker, details);
	job = direct_new(call, &order, error);
	if (!job)
		return false;
	/* It has no twin: one yes allows one call. */
	text_set(&job->fingerprint, job->id);
	id = direct_start(call, job, error);
	return id && await_answer(call, id, error);
}

bool act_run(const Call *call, const Command *command, CommandResult *result, GError **error)
{
	bool can_write = command->uncaged || !strv_is_empty(cage_roots(call->cage));
	Worker *worker = call->job_context && can_write ? call->job_context->data : NULL;

	if (worker && !shell_begin(worker, command->uncaged, true, error))
		return false;
	if (!worker || command->uncaged)
		return command_run(call->config, call->cage, command, result, error);
	return shell_run_in_workspace(worker, command, result, error);
}

bool act_shell(const Call *call, Order *order, int seconds, GString *out, GError **error)
{
	g_autofree char *id = NULL;
	Job *job;

	if (!shell_vet(call, order, error))
		return false;
	if (call->job_context)
		return shell_serve(call, order, out, error);
	order->kind = KIND_COMMAND;
	job = direct_new(call, order, error);
	id = job ? direct_start(call, job, error) : NULL;
	return id && queue_await(call, id, seconds, out, error);
}

bool act_write(const Call *call, const char *task, const FileWrite *writes, guint count,
	       GString *out, GError **error)
{
	Order order = { .kind = KIND_WRITE,
			.task = (char *)task,
			.cwd = (char *)cage_start(call->cage, NULL) };
	g_autoptr(Job) job = direct_new(call, &order, error);
	g_autofree char *id = NULL;
	WorkTree tree;

	if (!job)
		return false;
	tree = transfer_tree(call->services->queue, job);
	for (const FileWrite *write = writes; write < writes + count; write++) {
		const CageFile *file = &write->file;

		if (!changes_put(&tree, job->work.held, file->path,
				 (Content){ file->bytes, file->mode },
				 (Content){ write->bytes, file->mode }, error))
			return false;
	}
	job->order.material = changes_digest(job->work.held);
	text_take(&job->fingerprint, order_fingerprint(&job->order, call->caller));
	id = direct_start(call, g_steal_pointer(&job), error);
	return id && queue_await(call, id, WRITING_SECONDS, out, error);
}
