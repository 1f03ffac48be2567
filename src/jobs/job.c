#include "jobs/job.h"

#include <stdlib.h>

#include "jobs/journal.h"

#define ID_LENGTH 8

/* clang-format off */
static const Record change_record = RECORD(Change,
	FIELD(Change, path, STRING, .required = true),
	FIELD(Change, old_hash, STRING),
	FIELD(Change, new_hash, STRING),
	FIELD(Change, mode, INT),
	FIELD(Change, made_folder, STRING),
	FIELD(Change, call, INT),
	FIELD(Change, intended, BOOL),
	FIELD(Change, by_command, BOOL),
	FIELD(Change, undone, BOOL));

static const Record check_record = RECORD(CheckState,
	FIELD(CheckState, before, INT, .max = CHECK_FAILED),
	FIELD(CheckState, latest, INT, .max = CHECK_FAILED),
	FIELD(CheckState, tried_before, BOOL),
	FIELD(CheckState, was_failing, BOOL),
	FIELD(CheckState, disk, STRING),
	FIELD(CheckState, first_failure, STRING),
	FIELD(CheckState, failure, STRING),
	FIELD(CheckState, sent_back, STRING),
	FIELD(CheckState, lines, STRING),
	FIELD(CheckState, repairs, INT),
	FIELD(CheckState, stash, STRING));

static const Record revert_record = RECORD(Revert,
	FIELD(Revert, name, STRING, .required = true),
	FIELD(Revert, host, STRING),
	FIELD(Revert, due, TIME),
	FIELD(Revert, ready, BOOL),
	FIELD(Revert, outcome, STRING));

static const Record shell_state_record = RECORD(ShellState,
	FIELD(ShellState, count, INT),
	FIELD(ShellState, untracked, INT),
	FIELD(ShellState, call, INT),
	FIELD(ShellState, stash, STRING),
	FIELD(ShellState, ending, STRING),
	FIELD(ShellState, notes, STRINGS),
	FIELD(ShellState, scratch, STRING),
	FIELD(ShellState, reverts, LIST, .record = &revert_record),
	FIELD(ShellState, output_bytes, INT),
	FIELD(ShellState, brief, BOOL));

static const Record work_record = RECORD(Work,
	FIELD(Work, progress, RECORD, .record = &progress_record),
	FIELD(Work, agent, RECORD, .record = &agent_state_record),
	FIELD(Work, shell, RECORD, .record = &shell_state_record),
	FIELD(Work, check, RECORD, .record = &check_record),
	FIELD(Work, changes, LIST, .record = &change_record),
	FIELD(Work, warnings, STRINGS),
	FIELD(Work, model, STRING),
	FIELD(Work, reason, STRING),
	FIELD(Work, detail, STRING),
	FIELD(Work, amendments, INT),
	FIELD(Work, questions, INT),
	FIELD(Work, undone, BOOL),
	FIELD(Work, details_swept, BOOL),
	FIELD(Work, restart, BOOL),
	FIELD(Work, afresh, BOOL),
	FIELD(Work, attach, STRINGS));
/* clang-format on */

static Job *allocate(const char *id)
{
	Job *job = g_new0(Job, 1);

	job->id = id ? g_strdup(id) : text_random(ID_LENGTH);
	job->log = g_string_new(NULL);
	job->notes = g_ptr_array_new_with_free_func(g_free);
	return job;
}

Job *job_new(const Config *config, const Caller *caller, const Order *order, GError **error)
{
	g_autoptr(Job) job = allocate(NULL);
	g_autofree char *rights = caller_print(caller);

	job->created = job->updated = time(NULL);
	job->state = "queued";
	job->config = config_ref(config);
	job->caller = caller_parse(config, rights, error);
	job->work.changes = g_ptr_array_new();
	job->work.shell.reverts = g_ptr_array_new();
	record_copy(&order_record, order, &job->order);
	return job->caller ? g_steal_pointer(&job) : NULL;
}

enum {
	CREATED,
	UPDATED,
	STATE,
	FINGERPRINT,
	PRIORITY,
	PAUSED,
	SOURCE,
	CALLER,
	TERMS,
	WORK
};

static bool read_row(Job *job, GStrv row, const Config *config, bool own_config, GError **error)
{
	job->created = strtoll(row[CREATED], NULL, 10);
	job->updated = strtoll(row[UPDATED], NULL, 10);
	job->state = g_intern_string(row[STATE]);
	job->fingerprint = g_strdup(row[FINGERPRINT]);
	job->priority = (int)strtol(row[PRIORITY], NULL, 10);
	job->paused = *row[PAUSED] == '1';
	if (!record_parse(&order_record, row[TERMS], &job->order, error))
		return false;
	job->config = own_config
			      ? config_parse(config->path, row[SOURCE], error)
			      : config_for_sequel(config, order_folder(&job->order), row[SOURCE]);
	job->caller = job->config ? caller_parse(job->config, row[CALLER], error) : NULL;
	return job->caller && record_parse(&work_record, row[WORK], &job->work, error);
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

Job *job_load(Store *store, const Config *config, const char *id, bool own_config, GError **error)
{
	g_autoptr(Job) job = allocate(id);
	g_autoptr(GPtrArray) rows = store_rows(
		store, error,
		"SELECT created, updated, state, fingerprint, priority, paused, source,"
		" caller, terms, work FROM jobs JOIN configs ON config = hash WHERE id = ?",
		"s", id);

	if (!rows)
		return NULL;
	if (rows->len == 0) {
		error_set(error, ERR_NOT_FOUND,
			  "there is no job '%.40s'; job_result or 'geselle jobs' lists them", id);
		return NULL;
	}
	if (!read_row(job, rows->pdata[0], config, own_config, error)) {
		g_prefix_error(error, "job %s cannot be read: ", id);
		return NULL;
	}
	read_outcomes(store, job);
	return g_steal_pointer(&job);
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

typedef struct {
	const Job *job;
	const Agent *agent;
} Saving;

static bool save_row(Store *store, const Job *job, GError **error)
{
	const char *source = job->config->source;
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, source, -1);
	g_autofree char *caller = caller_print(job->caller);
	g_autofree char *terms = record_print(&order_record, &job->order);
	g_autofree char *work = record_print(&work_record, &job->work);

	return store_run(store, error, "INSERT OR IGNORE INTO configs VALUES (?, ?)", "ss", hash,
			 source) &&
	       store_run(
		       store, error,
		       "INSERT INTO jobs (id, created, updated, state, fingerprint, config, caller,"
		       " terms, work) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (id) "
		       "DO"
		       " UPDATE SET updated = ?3, state = ?4, fingerprint = ?5, config = ?6,"
		       " terms = ?8, work = ?9",
		       "sttssssss", job->id, job->created, job->updated, job->state,
		       job->fingerprint, hash, caller, terms, work);
}

static bool save_messages(Store *store, const char *id, const Agent *agent, GError **error)
{
	if (!store_run(store, error, "DELETE FROM messages WHERE job = ? AND position >= ?", "si",
		       id, (int)agent->stored))
		return false;
	for (guint i = agent->stored; i < agent->messages->len; i++) {
		g_autofree char *body = record_print(&message_record, agent->messages->pdata[i]);

		if (!store_run(store, error, "INSERT INTO messages VALUES (?, ?, ?)", "sis", id,
			       (int)i, body))
			return false;
	}
	return true;
}

static bool save(Store *store, void *data, GError **error)
{
	const Saving *saving = data;
	const Job *job = saving->job;

	return save_row(store, job, error) && journal_save(store, job, error) &&
	       (!saving->agent || save_messages(store, job->id, saving->agent, error)) &&
	       (job->log->len == 0 || store_run(store, error, "INSERT INTO log VALUES (?, ?)", "ss",
						job->id, job->log->str));
}

static bool note_saved(Job *job, Agent *agent)
{
	g_string_truncate(job->log, 0);
	g_ptr_array_set_size(job->notes, 0);
	if (agent)
		agent->stored = agent->messages->len;
	return true;
}

bool job_save(Store *store, Job *job, Agent *agent, GError **error)
{
	job->updated = time(NULL);
	return store_transact(store, save, &(Saving){ job, agent }, error) &&
	       note_saved(job, agent);
}

bool job_save_lazily(Store *store, Job *job, Agent *agent, GError **error)
{
	job->updated = time(NULL);
	return store_transact_lazily(store, save, &(Saving){ job, agent }, error) &&
	       note_saved(job, agent);
}

GPtrArray *job_load_messages(Store *store, const Job *job, GError **error)
{
	g_autoptr(GPtrArray) messages =
		g_ptr_array_new_with_free_func((GDestroyNotify)message_free);
	g_autoptr(GPtrArray) rows = store_rows(
		store, error, "SELECT body FROM messages WHERE job = ? ORDER BY position", "s",
		job->id);

	for (guint i = 0; rows && i < rows->len; i++) {
		g_ptr_array_add(messages, g_new0(Message, 1));
		if (!record_parse(&message_record, *(GStrv)rows->pdata[i], messages->pdata[i],
				  error))
			return NULL;
	}
	return rows ? g_steal_pointer(&messages) : NULL;
}

bool job_is(const Job *job, const char *state)
{
	return g_str_equal(job->state, state);
}

bool job_has_ended(const Job *job)
{
	return strv_has(STRINGS("done", "failed", "cancelled"), job->state);
}

bool job_has_slave(const Job *job)
{
	return job->order.slave_type;
}

bool job_check_slave(const Job *job, GError **error)
{
	return job_has_slave(job) ||
	       error_set(error, ERR_CONFLICT,
			 "no model works in job %s, which is a single command or write; %s it, "
			 "cancel it, or make a new call",
			 job->id,
			 job_needs_leave(job) ? "have the owner 'geselle jobs confirm'"
					      : "wait for");
}

bool job_needs_leave(const Job *job)
{
	return job->order.confirm || job->caller->approve;
}

void job_end(Job *job, const char *state, const char *reason, const char *detail)
{
	job->state = state;
	text_set(&job->work.reason, reason);
	text_take(&job->work.detail, mask_text(job->config->masker, detail));
}

G_GNUC_PRINTF(2, 0) static char *format_masked(const Job *job, const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);
	g_autofree char *masked = mask_text(job->config->masker, text);

	return g_utf8_make_valid(masked, -1);
}

void job_log(Job *job, const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	line = format_masked(job, format, args);
	va_end(args);
	g_string_append_printf(job->log, "%s%s", line, g_str_has_suffix(line, "\n") ? "" : "\n");
}

void job_warn(Job *job, const char *format, ...)
{
	g_autofree char *text = NULL;
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	text = format_masked(job, format, args);
	va_end(args);
	line = text_excerpt(text, 300);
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
