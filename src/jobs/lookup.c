#include "jobs/lookup.h"

#include "commands/vault.h"
#include "jobs/queue.h"
#include "jobs/worker/inside.h"

/* Whoever steers a slave with a shell could have it hand over the secrets that were generated. */
static bool may_steer(const Call *call, const Job *job)
{
	const Caller *caller = call->caller;

	return caller_covers(caller, job->caller, job->order.slave_type) &&
	       (caller->terminal ||
		!(job->order.command || strv_has((Strings)job->work.agent.tools, "shell")) ||
		vault_covers(call->config, caller, job->caller));
}

/* Another user is not told where a job works. */
static void refuse_job(const Caller *caller, const Job *job, GError **error)
{
	const char *folder = !caller->console && g_str_equal(caller->user, job->caller->user)
				     ? caller_find_unreached(caller, job->caller)
				     : NULL;

	if (folder)
		error_advise(error, ERR_DENIED,
			     ADVICE("log_in", "ask from that folder, or use 'geselle jobs'"),
			     "job %s was started with the folder '%s', which this connection lacks",
			     job->id, folder);
	else
		error_advise(error, ERR_DENIED,
			     ADVICE("log_in", "use the client that started it, or 'geselle jobs'"),
			     "job %s was started with rights that this connection lacks", job->id);
}

Job *lookup_job(const Call *call, const char *id, GError **error)
{
	g_autoptr(Job) job = job_load(call->services->queue->store, call->config, id, false, error);

	if (job && !may_steer(call, job)) {
		refuse_job(call->caller, job, error);
		return NULL;
	}
	return g_steal_pointer(&job);
}

void lookup_reconcile(Job *job, Standing *standing)
{
	if (job_has_ended(job))
		standing_clear(standing);
	else if (standing->state)
		job->state = standing->state;
}
