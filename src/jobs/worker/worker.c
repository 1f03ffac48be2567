#include "jobs/worker/worker.h"

#include "base/log.h"
#include "config/disk/secrets.h"
#include "jobs/worker/save.h"

#define SAVE_AGAIN_MICROSECONDS (G_USEC_PER_SEC / 4)

Worker *worker_new(Queue *queue, Job *job, GError **error)
{
	g_autoptr(Worker) worker = g_new0(Worker, 1);

	worker->queue = queue;
	worker->job = job;
	worker->config = config_ref(job->config);
	worker->seconds_before = job->work.progress.seconds;
	worker->cage = job_enter(job, error);
	worker->tree =
		(WorkTree){ worker->config, queue->services->storage, worker->cage, job->id };
	return worker->cage ? g_steal_pointer(&worker) : NULL;
}

void worker_close_runner(Worker *worker)
{
	if (worker->runner)
		worker->runner->type->close(worker->runner);
	worker->runner = NULL;
}

void worker_free(Worker *worker)
{
	worker_close_runner(worker);
	g_clear_pointer(&worker->workspace, workspace_free);
	g_clear_pointer(&worker->scope, scope_free);
	g_clear_pointer(&worker->below, changes_free);
	g_clear_pointer(&worker->none, changes_free);
	g_clear_pointer(&worker->toolbox, toolbox_unref);
	g_clear_pointer(&worker->master, caller_unref);
	g_clear_pointer(&worker->earlier, g_free);
	g_clear_pointer(&worker->rules, g_free);
	g_clear_pointer(&worker->input, g_bytes_unref);
	target_clear(&worker->target);
	profile_clear(&worker->profile);
	g_free(worker->remembered);
	g_clear_pointer(&worker->cage, cage_unref);
	config_unref(worker->config);
	g_free(worker);
}

void worker_clock(Worker *worker)
{
	worker->job->work.progress.seconds =
		worker->seconds_before + ticket_seconds(worker->ticket);
}

bool worker_try_save(Worker *worker, bool lazily)
{
	Runner *runner = worker->runner;
	Conversation conversation =
		runner ? runner->type->conversation(runner) : (Conversation){ 0 };
	g_autoptr(GError) error = NULL;
	g_autofree char *trouble = NULL;

	worker_clock(worker);
	if ((lazily ? save_job_lazily : save_job)(worker->queue->store, worker->job,
						  runner ? &conversation : NULL, &error)) {
		queue_announce(worker->queue, worker->job, (Event){ .kind = EVENT_JOB });
		return true;
	}
	trouble = g_strdup_printf("it goes on when it can be stored: %s", error->message);
	ticket_report_trouble(worker->ticket, trouble);
	return false;
}

bool worker_await_disk(Worker *worker)
{
	g_usleep(SAVE_AGAIN_MICROSECONDS);
	return ticket_halt(worker->ticket) != HALT_SHUTDOWN;
}

static bool save(Worker *worker, bool lazily)
{
	while (!worker_try_save(worker, lazily)) {
		if (!worker_await_disk(worker))
			return false;
	}
	return true;
}

bool worker_save(Worker *worker)
{
	return save(worker, false);
}

bool worker_save_lazily(Worker *worker)
{
	return save(worker, true);
}

/* Whoever follows a job with `each` reads its log, and must see there what an item asks. */
static void log_question(Worker *worker, const char *question, const char *details)
{
	Job *job = worker->job;
	gsize start = job->log->len;

	job_log(job, "question: %s\n%s", question, details);
	if (job->order.parent)
		job_append_log(worker->queue->store, job->order.parent, job->log->str + start,
			       NULL);
}

bool worker_ask(Worker *worker, const char *question, const char *details, GError **error)
{
	Job *job = worker->job;
	g_autofree char *masked_question = NULL;
	g_autofree char *masked_details = NULL;

	masked_question = mask_text(job->config->masker, question);
	masked_details = mask_text(job->config->masker, details ? details : "");
	log_question(worker, masked_question, masked_details);
	job->work.questions++;
	worker_save(worker);
	ticket_ask(worker->ticket, job->work.questions, masked_question, masked_details);
	queue_announce(worker->queue, job, (Event){ .kind = EVENT_JOB });
	worker->declined = !ticket_await_answer(worker->ticket, error);
	return !worker->declined;
}

bool worker_confirm(Worker *worker, const char *question, const char *details, GError **error)
{
	return !job_needs_leave(worker->job) || worker_ask(worker, question, details, error);
}

static char *word_question(const Job *job, const Changes *changes)
{
	const Change *change = changes->pdata[0];
	const char *deed = !change->old_hash ? "create" : change->new_hash ? "change" : "delete";

	if (changes->len > 1)
		return g_strdup_printf("change these %u files?", changes->len);
	return g_strdup_printf("%s %s (+%d -%d)?", deed, job_shorten(job, change->path),
			       change->added, change->removed);
}

bool worker_confirm_changes(Worker *worker, const Changes *changes, GError **error)
{
	const Job *job = worker->job;
	g_autoptr(GString) diff = g_string_new(NULL);
	g_autofree char *question = word_question(job, changes);

	for (guint i = 0; job_needs_leave(job) && i < changes->len; i++) {
		const Change *change = changes->pdata[i];

		change_append_diff(job->config, change, job_shorten(job, change->path), 3, diff);
	}
	return worker_confirm(worker, question, diff->str, error);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       memcmp(&a->st_ctim, &b->st_ctim, sizeof a->st_ctim) == 0;
}

void worker_reread_secrets(Worker *worker)
{
	Job *job = worker->job;
	g_autofree char *path = secrets_locate(job->config->path);
	struct stat status = { 0 };

	stat(path, &status);
	if (!is_same_file(&status, &worker->secrets) && job_reread_secrets(job))
		worker->secrets = status;
	worker->host.call.config = job->config;
	if (worker->runner && worker->runner->type->refresh)
		worker->runner->type->refresh(worker->runner, false);
}
