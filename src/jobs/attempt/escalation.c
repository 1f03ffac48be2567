#include "jobs/attempt/escalation.h"

#include <stdlib.h>

#include "base/log.h"
#include "jobs/attempt/ask.h"
#include "jobs/record/journal.h"
#include "model/server/models.h"

#define KIND "escalation"

static gint64 find_midnight(void)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autoptr(GDateTime) midnight =
		g_date_time_new_local(g_date_time_get_year(now), g_date_time_get_month(now),
				      g_date_time_get_day_of_month(now), 0, 0, 0);

	return g_date_time_to_unix(midnight) * 1000;
}

/* The journals are the count. A job that a crash cut off here is in it already, and counts once. */
static bool take_place(Worker *worker, const char *entry, GError **error)
{
	const Job *job = worker->job;
	Store *store = worker->queue->store;
	int cap = job->config->limits.escalations_per_day;
	LOCK(worker->queue);
	g_autofree char *taken = store_value(store,
					     "SELECT count(DISTINCT job) FROM journal"
					     " WHERE kind = '" KIND "' AND time >= ? AND job != ?",
					     "ts", find_midnight(), job->id);

	if (!taken || strtol(taken, NULL, 10) >= cap)
		return error_set(error, ERR_LIMIT,
				 "today's %d are used (limits.escalations_per_day)", cap);
	return journal_add(store, job, KIND, entry, error);
}

static bool is_allowed(const Job *job, const char *type, GError **error)
{
	if (job->config->local_only)
		return error_set(error, ERR_DENIED, "this work is local_only");
	if (job->work.shell.untracked > 0)
		return error_set(error, ERR_DENIED,
				 "commands outside the workspace have left no clean start");
	return strv_has((Strings)job->caller->slaves, type) ||
	       error_set(error, ERR_DENIED, "it is not among this endpoint's 'slaves'");
}

static char *word_failure(const Attempt *failed)
{
	const char *lines = failed->check.result == CHECK_FAILED ? failed->check.lines : NULL;

	return g_strdup_printf("%s%s%s", failed->detail ?: failed->reason,
			       lines ? "; the check said:\n" : "", lines ?: "");
}

void escalation_tell(Worker *worker)
{
	text_take(
		&worker->earlier,
		g_strconcat(worker->earlier ?: "",
			    "Another model has failed at this task, and none of its changes are in "
			    "the files. Its last attempt ended so: ",
			    worker->job->work.escalation.failure, "\n\n", NULL));
}

static void take_slave(Worker *worker, const SlaveConfig *slave)
{
	worker->host.slave = slave;
	worker->host.reasoning = worker->job->order.reasoning ?: slave->reasoning;
	worker->probed = NULL;
	worker->failures = worker->failed_requests = 0;
	escalation_tell(worker);
}

bool escalation_begin(Worker *worker, const Attempt *failed)
{
	Job *job = worker->job;
	Escalation *escalation = &job->work.escalation;
	const char *type = escalation->slave ? NULL : worker->host.slave->escalate_to;
	g_autofree char *entry = NULL;
	g_autoptr(GPtrArray) backends = NULL;
	g_autoptr(GError) error = NULL;

	/* No model reads what is not there. */
	if (!type || g_strcmp0(failed->reason, "unreadable") == 0)
		return false;
	entry = g_strdup_printf("from %s to %s, after %s", job->order.slave_type, type,
				failed->reason);
	if (!is_allowed(job, type, &error) || !take_place(worker, entry, &error)) {
		job_warn(job, "not escalated to %s: %s", type, error->message);
		return false;
	}
	job_log(job, "escalated %s", entry);
	log_line("job %s escalated to %s", job->id, type);
	ask_drop_samples(worker);
	*escalation = (Escalation){ g_strdup(type), (int)job->work.attempts->len,
				    g_strdup(failed->reason), word_failure(failed) };
	take_slave(worker, record_find(worker->config->slaves, type));
	backends = models_list_backends(worker->config, worker->host.slave);
	ticket_move(worker->ticket, backends);
	return true;
}
