#include "jobs/worker.h"

#include "base/log.h"
#include "config/disk/secrets.h"
#include "jobs/ask.h"
#include "jobs/delegation.h"
#include "jobs/each/each.h"
#include "jobs/receipt.h"
#include "jobs/worth.h"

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
	if (!worker->cage || (job_asks_model(job) && !delegation_open(worker, error)))
		return NULL;
	return g_steal_pointer(&worker);
}

void worker_free(Worker *worker)
{
	delegation_close(worker);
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

static bool try_save(Worker *worker, bool lazily)
{
	Runner *runner = worker->runner;
	Conversation conversation =
		runner ? runner->type->conversation(runner) : (Conversation){ 0 };
	g_autoptr(GError) error = NULL;
	g_autofree char *trouble = NULL;

	worker_clock(worker);
	if ((lazily ? job_save_lazily : job_save)(worker->queue->store, worker->job,
						  runner ? &conversation : NULL, &error)) {
		queue_announce(worker->queue, worker->job, (Event){ .kind = EVENT_JOB });
		return true;
	}
	trouble = g_strdup_printf("it goes on when it can be stored: %s", error->message);
	ticket_report_trouble(worker->ticket, trouble);
	return false;
}

/* Whether to try storing again, after a pause. */
static bool wait_for_disk(Worker *worker)
{
	g_usleep(SAVE_AGAIN_MICROSECONDS);
	return ticket_halt(worker->ticket) != HALT_SHUTDOWN;
}

static bool save(Worker *worker, bool lazily)
{
	while (!try_save(worker, lazily)) {
		if (!wait_for_disk(worker))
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

	if (delegation_must_go_on(worker) || !try_save(worker, job->work.shell.brief))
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
	       wait_for_disk(worker))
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
		return job_has_ended(job) || save(worker, true);
	}
	halt = ticket_halt(worker->ticket);
	if (halt != HALT_SHUTDOWN)
		job_end(job, JOB_CANCELLED, halt == HALT_CLIENT_GONE ? "client_gone" : NULL, NULL);
	return halt != HALT_SHUTDOWN;
}

void worker_run(void *data, void *unused)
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
