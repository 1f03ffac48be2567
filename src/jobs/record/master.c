#include "jobs/record/master.h"

#include "base/error.h"
#include "jobs/record/table.h"

#define NOTE_BYTES 8000

static const EndpointConfig *endpoint_of(const Job *job)
{
	return record_find(job->config->endpoints, job_find_slave(job)->endpoint);
}

static void add_overlap(GStrv *list, Strings ones, Strings others)
{
	strv_foreach(one, ones) {
		strv_foreach(other, others) {
			if (path_is_within(*one, *other))
				strv_add(list, *one);
			else if (path_is_within(*other, *one))
				strv_add(list, *other);
		}
	}
}

static void confine(Job *job)
{
	g_autoptr(Caller) starter = job->caller;
	const Peer peer = { .proven = true,
			    .directory = starter->directory,
			    .roots = (Strings)starter->roots };
	g_autoptr(Caller) most = caller_new(job->config, endpoint_of(job)->name, &peer, NULL);
	const Cage *one = starter->cage, *other = most->cage;

	g_clear_pointer(&starter->roots, g_strfreev);
	g_clear_pointer(&starter->read_roots, g_strfreev);
	add_overlap(&starter->roots, cage_roots(one), cage_roots(other));
	add_overlap(&starter->read_roots, cage_read_roots(one), cage_read_roots(other));
	add_overlap(&starter->read_roots, cage_read_roots(one), cage_roots(other));
	add_overlap(&starter->read_roots, cage_roots(one), cage_read_roots(other));
	job->caller = caller_under(job->config, starter);
}

bool master_vet(Job *job, GError **error)
{
	const Order *order = &job->order;

	if (order->kind != KIND_DELEGATION || order->check || order->edit || order->each)
		return error_set(error, ERR_INVALID,
				 "slave type '%s' is a master, which takes a handover note as its "
				 "task and no check, edit, each or question; choose a worker",
				 order->slave_type);
	confine(job);
	return order->cwd ||
	       error_advise(error, ERR_INVALID, ADVICE("name_folder", "name its folder in 'cwd'"),
			    "a master is for one project");
}

Strings master_list_patterns(const Job *job)
{
	return (Strings)endpoint_of(job)->tools;
}

static void keep_shared(GStrv *list, Strings others)
{
	g_auto(GStrv) all = g_steal_pointer(list);

	strv_foreach(entry, all) {
		if (strv_has(others, *entry))
			strv_add(list, *entry);
	}
}

Caller *master_make_caller(const Job *job)
{
	const Config *config = job->config;
	const EndpointConfig *endpoint = endpoint_of(job);
	g_autoptr(Caller) most =
		caller_new(config, endpoint->name, &(Peer){ .proven = true }, NULL);
	Caller *caller = caller_under(config, job->caller);
	g_auto(GStrv) workers = NULL;

	strv_foreach(name, most->slaves) {
		if (!((const SlaveConfig *)record_find(config->slaves, *name))->endpoint)
			strv_add(&workers, *name);
	}
	text_set(&caller->endpoint, endpoint->name);
	keep_shared(&caller->slaves, (Strings)workers);
	keep_shared(&caller->secrets, (Strings)most->secrets);
	keep_shared(&caller->ssh_hosts, (Strings)most->ssh_hosts);
	keep_shared(&caller->sites, (Strings)most->sites);
	keep_shared(&caller->live_sites, (Strings)most->live_sites);
	caller->network &= most->network;
	caller->host &= most->host;
	caller->approve |= most->approve || job->order.confirm;
	caller->terminal = false;
	return caller;
}

/* ---- The role ---- */

/* As sessions spell it. */
static char *name_project(const Job *job)
{
	return job->config->project ? g_utf8_strdown(job->config->project, -1)
				    : g_strdup(job->order.cwd);
}

static bool clear_role(Store *store, const Job *job, const char *project, GError **error)
{
	g_autofree char *master =
		store_value(store, "SELECT id FROM sessions WHERE project = ? AND role = 'master'",
			    "s", project);

	if (!master)
		return true;
	if (table_has(store, master))
		return error_set(error, ERR_CONFLICT,
				 "job %s is master of '%s'; send it a message, or cancel it first",
				 master, project);
	if (g_strcmp0(master, job->order.session) != 0)
		return error_set(error, ERR_CONFLICT,
				 "session %s is master of '%s'; have it leave the role with a "
				 "handover, or start this job with it as 'session'",
				 master, project);
	return store_run(store, error, "UPDATE sessions SET role = NULL WHERE id = ?", "s", master);
}

static void take_note(Store *store, Job *job, const char *project)
{
	Progress *progress = &job->work.progress;
	g_autofree char *note =
		store_value(store,
			    "SELECT printf('The handover from %s: %s', sender, note) FROM handovers"
			    " WHERE project = ? AND user = ? AND sender != ?",
			    "sss", project, job->caller->user, job->id);

	if (note && job->work.attempts->len == 0)
		text_take(&progress->task, g_strconcat(note, "\n\n", progress->task, NULL));
}

bool master_take_role(Store *store, Job *job, GError **error)
{
	g_autofree char *project = name_project(job);

	job->work.holds_role = true;
	take_note(store, job, project);
	return clear_role(store, job, project, error) &&
	       store_run(store, error,
			 "INSERT INTO sessions (id, user, client, project, role, created, seen)"
			 " VALUES (?1, ?2, ?3, ?4, 'master', ?5, ?5) ON CONFLICT (id) DO UPDATE"
			 " SET role = 'master', project = ?4, seen = ?5",
			 "sssst", job->id, job->caller->user, job_find_slave(job)->agent, project,
			 store_now());
}

bool master_leave_role(Store *store, const Job *job, GError **error)
{
	const Work *work = &job->work;
	const char *last =
		text_is_blank(work->progress.answer) ? work->acp.note : work->progress.answer;
	const char *whole = last ?: job->order.task;
	g_autofree char *note = g_strndup(whole, text_fit(whole, strlen(whole), NOTE_BYTES));

	/* One that never worked has nothing to add to the note that it was given. */
	return store_run(
		       store, error,
		       "INSERT OR REPLACE INTO handovers SELECT project, user, id, ?2 FROM sessions"
		       " WHERE id = ?1 AND role = 'master' AND (?3 OR project NOT IN"
		       " (SELECT project FROM handovers WHERE user = sessions.user))",
		       "ssi", job->id, note, last != NULL) &&
	       store_run(
		       store, error,
		       "UPDATE sessions SET role = NULL, seen = ? WHERE id = ? AND role = 'master'",
		       "ts", store_now(), job->id);
}
