#include "jobs/record/job.h"

#include <stdlib.h>

#include "base/error.h"
#include "jobs/record/table.h"

static Job *allocate(const char *id)
{
	Job *job = g_new0(Job, 1);

	job->id = id ? g_strdup(id) : text_random(JOB_ID_LENGTH);
	job->log = g_string_new(NULL);
	job->notes = g_ptr_array_new_with_free_func(g_free);
	return job;
}

Job *job_new(const Config *config, const Caller *caller, const Order *order, GError **error)
{
	g_autoptr(Job) job = allocate(NULL);
	g_autofree char *rights = caller_print(caller);

	job->created = job->updated = time(NULL);
	job->state = JOB_QUEUED;
	job->config = config_ref(config);
	job->caller = caller_parse(config, rights, error);
	record_parse(&work_record, "{}", &job->work, NULL);
	record_copy(&order_record, order, &job->order);
	return job->caller ? g_steal_pointer(&job) : NULL;
}

/* What all other code takes for granted, and a damaged database may not hold. */
static bool is_sound(const Job *job)
{
	const Work *work = &job->work;
	guint highest = MAX(MAX((guint)work->base, (guint)work->kept), (guint)work->fallback);

	return job->order.task && (work->progress.task || !job_asks_model(job)) &&
	       highest <= work->attempts->len;
}

static bool read_row(Job *job, const JobRow *row, const Config *config, bool own_config,
		     GError **error)
{
	job->created = row->created;
	job->updated = row->updated;
	job->state = row->state;
	job->fingerprint = g_strdup(row->fingerprint);
	job->priority = row->priority;
	job->paused = row->paused;
	if (!record_parse(&order_record, row->terms, &job->order, NULL) ||
	    !record_parse(&work_record, row->work, &job->work, NULL) || !is_sound(job))
		return error_set(error, ERR_IO, "its record is damaged; start a new job");
	job->config = own_config
			      ? config_parse(config->path, row->source, error)
			      : config_for_sequel(config, order_folder(&job->order), row->source);
	job->caller = job->config ? caller_parse(job->config, row->caller, error) : NULL;
	return job->caller;
}

/* What became of a revert is written to the journal, as "NAME: outcome", by whoever asked. */
static void read_outcomes(Store *store, Job *job)
{
	ShellState *shell = &job->work.shell;

	for (guint i = 0; i < shell->reverts->len; i++) {
		Revert *revert = shell->reverts->pdata[i];

		if (!revert->outcome)
			revert->outcome = store_value(
				store,
				"SELECT substr(text, length(?2) + 3) FROM journal"
				" WHERE job = ?1 AND kind = 'revert' AND text LIKE ?2 || ': %'",
				"ss", job->id, revert->name);
		if (i == 0 || !revert->outcome || shell->revert_outcome) {
			shell->revert_at = revert->due;
			shell->revert_outcome = revert->outcome;
		}
	}
}

static Job *load(Store *store, const Config *config, const char *id, bool own_config, bool whole,
		 GError **error)
{
	g_autoptr(Job) job = allocate(id);
	g_auto(JobRow) row = { 0 };

	if (!table_read(store, id, whole, &row, error))
		return NULL;
	if (!read_row(job, &row, config, own_config, error)) {
		g_prefix_error(error, "job %s cannot be read: ", id);
		return NULL;
	}
	read_outcomes(store, job);
	return g_steal_pointer(&job);
}

Job *job_load(Store *store, const Config *config, const char *id, bool own_config, GError **error)
{
	return load(store, config, id, own_config, true, error);
}

Job *job_load_unapplied(Store *store, const Config *config, const char *id)
{
	return load(store, config, id, false, false, NULL);
}

bool job_reread_secrets(Job *job)
{
	Config *config = config_parse(job->config->path, job->config->source, NULL);

	if (!config)
		return false;
	config_unref(job->config);
	job->config = config;
	return true;
}

void job_free(Job *job)
{
	record_clear(&work_record, &job->work);
	order_clear(&job->order);
	g_clear_pointer(&job->caller, caller_unref);
	g_clear_pointer(&job->config, config_unref);
	g_string_free(job->log, TRUE);
	g_ptr_array_unref(job->notes);
	g_free(job->fingerprint);
	g_free(job->id);
	g_free(job);
}

bool job_append_log(Store *store, const char *id, const char *lines, GError **error)
{
	return store_run(store, error, "INSERT INTO log VALUES (?, ?)", "ss", id, lines);
}

GPtrArray *job_load_messages(Store *store, const Job *job, int attempt, GError **error)
{
	g_autoptr(GPtrArray) messages =
		g_ptr_array_new_with_free_func((GDestroyNotify)message_free);
	g_autoptr(GPtrArray) rows = store_rows(
		store, error,
		"SELECT body FROM messages WHERE job = ? AND attempt = ? ORDER BY position", "si",
		job->id, attempt);

	for (guint i = 0; rows && i < rows->len; i++) {
		g_ptr_array_add(messages, g_new0(Message, 1));
		if (!record_parse(&message_record, *(GStrv)rows->pdata[i], messages->pdata[i],
				  error))
			return NULL;
	}
	return rows ? g_steal_pointer(&messages) : NULL;
}

Changes *job_list_applied(const Job *job, bool by_command)
{
	g_autoptr(Changes) chosen = changes_new();

	for (guint i = 0; i < job->work.changes->len; i++) {
		const Change *change = job->work.changes->pdata[i];

		if (change->by_command == by_command)
			changes_append(chosen, change);
	}
	return changes_net(chosen);
}

bool job_has_ended(const Job *job)
{
	return job->state >= JOB_DONE;
}

bool job_has_slave(const Job *job)
{
	return job_asks_model(job) || job->order.kind == KIND_EACH;
}

bool job_asks_model(const Job *job)
{
	return job->order.kind == KIND_DELEGATION || job->order.kind == KIND_READING;
}

const SlaveConfig *job_find_slave(const Job *job)
{
	const char *type =
		(job->order.each ? NULL : job->work.escalation.slave) ?: job->order.slave_type;

	return type ? record_find(job->config->slaves, type) : NULL;
}

bool job_has_agent(const Job *job)
{
	return job_find_slave(job) && job_find_slave(job)->agent;
}

bool job_is_master(const Job *job)
{
	return job_find_slave(job) && job_find_slave(job)->endpoint;
}

bool job_check_whole(const Job *job, GError **error)
{
	return !job->order.parent ||
	       error_set(error, ERR_CONFLICT, "job %s is one item of job %s; do that with job %s",
			 job->id, job->order.parent, job->order.parent);
}

bool job_check_at_rest(const Job *job, GError **error)
{
	return !job_has_ended(job) || !job->work.transfer.open ||
	       error_set(error, ERR_CONFLICT, "job %s is being %s; try again when that is over",
			 job->id, job->work.transfer.undoes ? "undone" : "applied");
}

bool job_check_slave(const Job *job, GError **error)
{
	const char *advice =
		job_needs_leave(job)
			? "have the owner 'geselle jobs confirm' it, cancel it, or make a new call"
			: "wait for it, cancel it, or make a new call";

	return job_has_slave(job) ||
	       error_advise(error, ERR_CONFLICT, ADVICE("wait", advice),
			    "no model works in job %s, which is a single command or write",
			    job->id);
}

bool job_can_write(const Job *job)
{
	strv_foreach(tool, STRINGS("write", "edit", "move", "delete", "shell", "site_edit",
				   "site_create", "site_upload")) {
		if (strv_has((Strings)job->work.agent.tools, *tool))
			return !job_is_master(job); /* whose writes are jobs of their own */
	}
	return job->order.kind == KIND_WRITE;
}

bool job_needs_leave(const Job *job)
{
	bool is_allowed = job->work.apply_asked && job->work.person_applies;

	return (job->order.confirm && !is_allowed) || job->caller->approve;
}

void job_end(Job *job, JobState state, const char *reason, const char *detail)
{
	job->state = state;
	text_set(&job->work.reason, reason);
	text_take(&job->work.detail, mask_text(job->config->masker, detail));
}

void job_log(Job *job, const char *format, ...)
{
	g_autofree char *text = TEXT_FORMAT_REST(format);
	g_autofree char *masked = mask_text(job->config->masker, text);
	g_autofree char *line = g_utf8_make_valid(masked, -1);

	g_string_append_printf(job->log, "%s%s", line, g_str_has_suffix(line, "\n") ? "" : "\n");
}

void job_warn(Job *job, const char *format, ...)
{
	g_autofree char *text = TEXT_FORMAT_REST(format);
	g_autofree char *line = mask_excerpt(job->config->masker, text, 300);

	strv_add(&job->work.warnings, line);
}

Cage *job_enter(const Job *job, GError **error)
{
	if (!job->order.cwd || !job_has_slave(job))
		return cage_ref(job->caller->cage);
	return cage_enter(job->caller->cage, job->order.cwd, error);
}

const char *job_shorten(const Job *job, const char *path)
{
	const char *cwd = job->order.cwd;

	return cwd && path_is_within(path, cwd) && path[strlen(cwd)] == '/' ? path + strlen(cwd) + 1
									    : path;
}
