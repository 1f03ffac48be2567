#include "jobs/worker/save.h"

#include "jobs/receipt/receipt.h"
#include "jobs/record/journal.h"
#include "jobs/record/master.h"
#include "jobs/record/table.h"

#define WATCHED_SECONDS 60 /* for which an owner who allowed a command is taken to be there */

/* Items, readings, writes and questions are none, nor is a command that ended within its call. */
static bool is_news(const Job *job)
{
	bool watched = job->work.questions > 0 && job->work.progress.seconds < WATCHED_SECONDS;

	if (job->state == JOB_CANCELLED)
		return false;
	return job->order.command ? job->handed_out && !watched
				  : job_has_slave(job) && job->order.kind != KIND_READING &&
					    !job->order.parent;
}

/* An ended job is stored again when its change is applied, discarded or undone. */
static bool save_result(Store *store, const Job *job, GError **error)
{
	g_autofree char *gist = receipt_print_gist(job);
	g_autofree char *was = store_value(
		store,
		"SELECT kind FROM journal WHERE job = ? AND kind IN ('result', 'reopened')"
		" ORDER BY rowid DESC LIMIT 1",
		"s", job->id);
	bool again = g_strcmp0(was, "result") == 0 || job->work.undone;

	return journal_add(store, job,
			   !again	      ? "result"
			   : job->work.undone ? "undo"
					      : "apply",
			   gist, error) &&
	       (again || !is_news(job) || journal_tell_owner(store, job, gist, error));
}

/* A job that runs again after its result gets a line that says so. */
static bool save_reopening(Store *store, const Job *job, GError **error)
{
	return !job->work.restart || job->state != JOB_QUEUED ||
	       journal_add(store, job, "reopened",
			   job->work.afresh ? "with a new conversation" : "with its conversation",
			   error);
}

/* Messages that the model was told are delivered, and done when the job is. */
static bool settle_mail(Store *store, const char *job, int amendments, bool done, GError **error)
{
	return amendments == 0 ||
	       store_run(store, error,
			 "UPDATE mail SET delivered = coalesce(delivered, ?1), done = iif(?2, ?1, "
			 "NULL)"
			 " WHERE recipient = ?3 AND done IS NULL AND amendment <= ?4",
			 "tisi", store_now(), done, job, amendments);
}

/* The notes, the result of an ended job, and the state of its messages. */
static bool save_journal(Store *store, const Job *job, GError **error)
{
	if (!save_reopening(store, job, error))
		return false;
	for (guint i = 0; i < job->notes->len; i += 2) {
		if (!journal_enter(store, job, job->notes->pdata[i], job->notes->pdata[i + 1],
				   error))
			return false;
	}
	return settle_mail(store, job->id, job->work.amendments - job->work.progress.untold,
			   job->state == JOB_DONE, error) &&
	       (!job_has_ended(job) || job->work.transfer.open || save_result(store, job, error));
}

typedef struct {
	const Job *job;
	const Conversation *last;
} Saving;

static bool save_row(Store *store, const Job *job, GError **error)
{
	g_autofree char *caller = caller_print(job->caller);
	g_autofree char *terms = record_print(&order_record, &job->order);
	g_autofree char *work = record_print(&work_record, &job->work);

	return table_write(store,
			   &(JobRow){ job->id, job->created, job->updated, job->state,
				      job->fingerprint, job->config->source, caller, terms, work,
				      job->work.transfer.open },
			   error);
}

static bool save_messages(Store *store, const Job *job, const Conversation *last, GError **error)
{
	int attempt = job->work.attempts->len;

	if (!store_run(store, error,
		       "DELETE FROM messages WHERE job = ? AND attempt = ? AND position >= ?",
		       "sii", job->id, attempt, (int)*last->stored))
		return false;
	for (guint i = *last->stored; i < last->messages->len; i++) {
		g_autofree char *body = record_print(&message_record, last->messages->pdata[i]);

		if (!store_run(store, error, "INSERT INTO messages VALUES (?, ?, ?, ?)", "siis",
			       job->id, attempt, (int)i, body))
			return false;
	}
	return true;
}

static bool save(Store *store, void *data, GError **error)
{
	const Saving *saving = data;
	const Job *job = saving->job;

	return save_row(store, job, error) && save_journal(store, job, error) &&
	       (!job_has_ended(job) || !job->work.holds_role ||
		master_leave_role(store, job, error)) &&
	       (!saving->last || save_messages(store, job, saving->last, error)) &&
	       (job->log->len == 0 || job_append_log(store, job->id, job->log->str, error));
}

static bool note_saved(Job *job, const Conversation *last)
{
	g_string_truncate(job->log, 0);
	g_ptr_array_set_size(job->notes, 0);
	if (last)
		*last->stored = last->messages->len;
	return true;
}

bool save_job(Store *store, Job *job, const Conversation *last, GError **error)
{
	job->updated = time(NULL);
	return store_transact(store, save, &(Saving){ job, last }, error) && note_saved(job, last);
}

bool save_job_lazily(Store *store, Job *job, const Conversation *last, GError **error)
{
	job->updated = time(NULL);
	return store_transact_lazily(store, save, &(Saving){ job, last }, error) &&
	       note_saved(job, last);
}
