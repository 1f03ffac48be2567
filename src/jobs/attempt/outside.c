/*
 * The agent's process lives for minutes, and commands of the job run meanwhile, so it has a
 * workspace of its own: a fork of the attempt's, whose changes come back when the process has
 * ended.
 */
#include "jobs/attempt/outside.h"

#include "jobs/attempt/amendments.h"
#include "jobs/attempt/attempts.h"
#include "jobs/record/journal.h"
#include "runners/agent/process.h"

typedef struct Outside {
	Scratch *home;
	Workspace *workspace;
	Changes *below, *start; /* as the process began */
	Changes *changes;	/* `start`, and what the process wrote */
	GStrv notes;
	char *trouble; /* why nothing that it wrote could be kept */
} Outside;

bool outside_vet(const Worker *worker, GError **error)
{
	const Config *config = worker->job->config;

	return acp_process_check(config, config_find_agent(config, worker->host.slave),
				 cage_roots(worker->cage), error);
}

/* ---- Its files ---- */

static const char *prepare(void *data, GError **error)
{
	Worker *worker = data;
	const Job *job = worker->job;
	const Attempt *attempt = work_current(&job->work);
	g_autofree char *name = g_strconcat(job->id, ".agent", NULL);
	Scratch *home = scratch_open(worker->queue->cleaner, job->config, job->caller, name, error);
	Outside *outside = worker->outside = home ? g_new(Outside, 1) : NULL;

	if (!outside)
		return NULL;
	*outside = (Outside){ home, workspace_new(&worker->tree), changes_copy(worker->below),
			      changes_copy(attempt->changes), changes_copy(attempt->changes) };
	workspace_show(outside->workspace, outside->below, outside->changes,
		       (int)job->work.attempts->len);
	return scratch_path(home);
}

static bool run(void *data, const Command *command, CommandResult *result, GError **error)
{
	Outside *outside = ((Worker *)data)->outside;
	bool ran = workspace_run(outside->workspace, command, KEEP_ALL, result, error);

	outside->notes = g_strdupv(result->notes);
	outside->trouble = ran || result->seconds == 0 ? NULL : g_strdup((*error)->message);
	return ran;
}

static bool is_alike(const Changes *a, const Changes *b, const char *path)
{
	const Change *one = changes_find(a, path), *other = changes_find(b, path);

	if (!one || !other)
		return one == other;
	return g_strcmp0(one->new_hash, other->new_hash) == 0 &&
	       change_new_mode(one) == change_new_mode(other);
}

/* NULL if what the agent did to `path` by itself may become a part of the attempt. */
static const char *find_objection(const Worker *worker, const char *path)
{
	if (!job_can_write(worker->job))
		return "this job may not write";
	if (worker->scope && !scope_has(worker->scope, path))
		return "it is outside `edit`";
	if (!is_alike(worker->outside->start, work_current(&worker->job->work)->changes, path))
		return "it changed that file through the gateway as well";
	return NULL;
}

static void weigh_writes(Worker *worker, const Changes *list, GHashTable *weighed, GHashTable *kept)
{
	const Outside *outside = worker->outside;
	const Changes *now = work_current(&worker->job->work)->changes;

	for (guint i = 0; i < list->len; i++) {
		char *path = ((Change *)list->pdata[i])->path;
		const char *objection;

		if (!g_hash_table_add(weighed, path) ||
		    is_alike(outside->start, outside->changes, path) ||
		    is_alike(now, outside->changes, path))
			continue;
		objection = find_objection(worker, path);
		if (objection)
			job_warn(worker->job, "the agent's own write to %s was not kept: %s",
				 job_shorten(worker->job, path), objection);
		else
			g_hash_table_add(kept, path);
	}
}

static void append_chosen(Changes *into, const Changes *from, GHashTable *paths, bool within)
{
	for (guint i = 0; i < from->len; i++) {
		if (g_hash_table_contains(paths, ((Change *)from->pdata[i])->path) == within)
			changes_append(into, from->pdata[i]);
	}
}

static void keep_writes(Worker *worker)
{
	const Outside *outside = worker->outside;
	Attempt *attempt = work_current(&worker->job->work);
	g_autoptr(GHashTable) weighed = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(Changes) own = changes_new();
	g_autoptr(GError) error = NULL;

	weigh_writes(worker, outside->changes, weighed, kept);
	weigh_writes(worker, outside->start, weighed, kept);
	append_chosen(own, outside->changes, kept, true);
	if (own->len > 0 && !worker_confirm_changes(worker, own, &error)) {
		job_warn(worker->job, "the agent's own writes were not kept: %s", error->message);
		return;
	}
	if (g_hash_table_size(kept) == 0)
		return;
	job_log(worker->job, "  the agent changed %u file%s by itself", g_hash_table_size(kept),
		text_plural(g_hash_table_size(kept)));
	append_chosen(own, attempt->changes, kept, false);
	work_replace(&attempt->changes, g_steal_pointer(&own));
	attempts_show(worker);
}

static void collect(void *data)
{
	Worker *worker = data;
	Outside *outside = worker->outside;

	strv_foreach(note, outside->notes)
		job_warn(worker->job, "%s", *note);
	if (outside->trouble)
		job_warn(worker->job, "the agent's own writes were not kept: %s", outside->trouble);
	keep_writes(worker);
	scratch_close_keeping(outside->home); /* it has the conversation to resume */
	workspace_free(outside->workspace);
	changes_free(outside->below);
	changes_free(outside->start);
	changes_free(outside->changes);
	g_strfreev(outside->notes);
	g_free(outside->trouble);
	g_clear_pointer(&worker->outside, g_free);
}

/* ---- The job ---- */

static bool attend(void *data, const char *activity)
{
	Worker *worker = data;

	worker_clock(worker);
	ticket_say(worker->ticket, 0, "%s", activity);
	return !ticket_interrupts(worker->ticket, false);
}

static void hear_master(void *worker)
{
	amendments_take(worker, NULL, false);
}

static void reread_secrets(void *worker)
{
	worker_reread_secrets(worker);
}

static bool save(void *worker)
{
	return worker_save(worker);
}

static bool confirm(void *data, const char *question, const char *details, bool otherwise)
{
	Worker *worker = data;

	return job_needs_leave(worker->job) ? worker_confirm(worker, question, details, NULL)
					    : otherwise;
}

static void record(void *data, const char *kind, const char *text)
{
	Job *job = ((Worker *)data)->job;

	journal_note(job, kind, text);
	job_log(job, "%s: %s", kind, text);
}

static void fail(void *worker, const char *reason, const char *detail)
{
	job_end(((Worker *)worker)->job, JOB_FAILED, reason, detail);
}

const AcpHooks outside_hooks = {
	.prepare = prepare,
	.run = run,
	.collect = collect,
	.attend = attend,
	.listen = hear_master,
	.reread_secrets = reread_secrets,
	.save = save,
	.confirm = confirm,
	.record = record,
	.fail = fail,
};

bool outside_rest(Worker *worker)
{
	AgentUse *use = &worker->job->work.progress.agent;
	g_autoptr(GDateTime) until = NULL;
	g_autofree char *stamp = NULL, *why = NULL;

	if (!use->rests_until)
		return false;
	until = g_date_time_new_from_unix_local(use->rests_until);
	stamp = g_date_time_format(until, "%F %H:%M %Z");
	why = g_strdup_printf("agent %s is at its rate limit%s %s", worker->host.slave->agent,
			      use->knows_reset ? ", and goes on when that is reset at"
					       : " and names no reset; it is asked again at",
			      stamp);
	job_log(worker->job, "%s", why);
	if (worker_save(worker) && ticket_rest(worker->ticket, use->rests_until, why))
		use->rests_until = 0;
	return true;
}
