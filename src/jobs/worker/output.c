#include "jobs/worker/output.h"

#include "commands/outline.h"

static char *locate(Queue *queue, const Job *job)
{
	g_autofree char *name = g_strconcat(job->id, ".out", NULL);

	return storage_place(queue->services->storage, SHARE_DIAGNOSTICS, name);
}

bool output_store(Queue *queue, Job *job, Span text, GError **error)
{
	g_autofree char *path = locate(queue, job);
	gsize size = span_length(text);
	g_auto(Room) room = { 0 };

	if (!storage_reserve(queue->services->storage, SHARE_DIAGNOSTICS, size, &room, error) ||
	    !g_file_set_contents_full(path, text.start, (gssize)size,
				      G_FILE_SET_CONTENTS_CONSISTENT, 0600, error))
		return false;
	room_use(&room, size);
	job->work.shell.output_bytes = (int)size;
	return true;
}

GBytes *output_load(Queue *queue, const Job *job)
{
	g_autofree char *path = job->work.shell.output_bytes ? locate(queue, job) : NULL;
	g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, FALSE, NULL) : NULL;

	return file ? g_mapped_file_get_bytes(file) : NULL;
}

/* A reading changes nothing, so its command gets neither the network nor secrets. */
static bool execute(Worker *worker, CommandResult *result, GError **error)
{
	const Job *job = worker->job;
	g_autofree char *question = g_strdup_printf("run `%s`?", job->order.output_of);
	Command command = { job->order.output_of, .env = (Strings)job->caller->env,
			    .keep_all = true, .cancel = worker->host.call.cancel };
	bool ran = worker_confirm(worker, question, "", error) &&
		   ticket_take_turn(worker->ticket, error);

	ticket_say(worker->ticket, 0, "running the command");
	ran = ran && workspace_run(worker->workspace, &command, KEEP_NOTHING, result, error);
	ticket_end_turn(worker->ticket);
	return ran;
}

static bool capture(Worker *worker, GError **error)
{
	Job *job = worker->job;
	g_auto(CommandResult) result = { 0 };

	if (!execute(worker, &result, error))
		return false;
	outline_clean(result.output, job->config->masker);
	text_take(&job->work.shell.ending, result.stopped
						   ? g_strdup(result.stopped)
						   : g_strdup_printf("exit %d", result.status));
	return output_store(worker->queue, job, span_of_string(result.output), error);
}

static void show(Worker *worker)
{
	const Job *job = worker->job;
	gsize size;
	const char *text = g_bytes_get_data(worker->input, &size);
	Brief *brief = &worker->host.brief;

	brief->input = text ? (Span){ text, text + size } : span_of("");
	brief->input_name = job->order.output_of ? "output" : "input";
	brief->command = job->order.output_of;
}

bool output_provide(Worker *worker)
{
	Job *job = worker->job;
	g_autoptr(GError) error = NULL;

	if (worker->input || (!job->order.output_of && !job->order.input_hash))
		return true;
	worker->input = output_load(worker->queue, job);
	if (!worker->input && job->order.output_of && capture(worker, &error))
		worker->input = output_load(worker->queue, job) ?: g_bytes_new(NULL, 0);
	if (worker->input)
		show(worker);
	else if (!ticket_halt(worker->ticket))
		job_end(job, JOB_FAILED, worker->declined ? "declined" : "unreadable",
			error ? error->message : "its input is no longer kept; ask again");
	return worker->input;
}
