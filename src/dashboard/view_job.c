/* One job, for view.h. */
#include "dashboard/view_job.h"

#include <stdlib.h>

#include "jobs/audit.h"
#include "jobs/direct/direct.h"
#include "jobs/journal.h"
#include "jobs/ledger.h"

#define TITLE_BYTES 200
#define DIFF_FILES 200
#define DIFF_BYTES (1 << 20)
#define LOG_PIECES 500
#define OUTPUT_BYTES ((gsize)256 * 1024)

static Job *observe(const Viewer *viewer, const char *id, Standing *standing, GError **error)
{
	g_autoptr(Job) job = NULL;

	board_look(viewer->queue->board, id, standing);
	job = job_load(viewer->queue->store, viewer->config, id, false, error);
	if (!job)
		return NULL;
	if (viewer->user && !g_str_equal(viewer->user, job->caller->user)) {
		error_set(error, ERR_DENIED, "job %s is another user's; log in as that user", id);
		return NULL;
	}
	queue_reconcile(job, standing);
	return g_steal_pointer(&job);
}

static json_object *summarize(const Job *job, const Standing *standing)
{
	const Progress *agent = &job->work.progress;
	g_autofree char *task = mask_text(job->config->masker, job->order.task);
	g_autofree char *title = text_excerpt(task, TITLE_BYTES);
	g_autofree char *project = job->order.cwd ? g_path_get_basename(job->order.cwd) : NULL;
	json_object *json = json_object_new_object();

	json_set_string(json, "id", job->id);
	json_set_string(json, "state", job->state);
	json_set_string(json, "reason", job_has_ended(job) ? job->work.reason : NULL);
	json_set_string(json, "question", standing->question);
	json_set_string(json, "title", title);
	json_set_string(json, "type", job->order.slave_type);
	json_set_string(json, "project", project);
	json_set_string(json, "user", job->caller->user);
	json_set_bool(json, "command", job->order.command);
	json_set_bool(json, "undone", job->work.undone);
	json_set_int(json, "created", job->created);
	json_set_int(json, "tokens", agent->tokens);
	json_set_double(json, "seconds", MAX(agent->seconds, standing->seconds));
	return json;
}

void view_add_summary(const Viewer *viewer, const char *id, json_object *list)
{
	g_auto(Standing) standing = { 0 };
	g_autoptr(Job) job = observe(viewer, id, &standing, NULL);

	if (job)
		json_object_array_add(list, summarize(job, &standing));
}

static void add_terms(const Job *job, json_object *json)
{
	const Order *order = &job->order;
	g_autofree char *cwd = order->cwd ? path_abbreviate(order->cwd) : NULL;

	json_set_string(json, "task", order->command ? order->command : order->task);
	json_set_string(json, "cwd", cwd);
	json_set_strings(json, "files", (Strings)order->files);
	json_set_string(json, "session", order->session);
	json_set_string(json, "after", order->after);
	json_set_string(json, "host", order->host);
	json_set_string(json, "revert", order->revert);
	json_set_string(json, "endpoint", job->caller->endpoint);
	json_set_bool(json, "ordinary", caller_is_ordinary(job->caller));
}

static void add_check(const Job *job, json_object *json)
{
	static const char *const results[] = { NULL, "passed", "failed" };
	const CheckState *check = &job->work.check;
	g_autofree char *disk = ledger_digest(job);
	bool current = g_strcmp0(disk, check->disk) == 0;

	json_set_string(json, "command", job->order.check);
	json_set_string(json, "before", results[check->before]);
	json_set_string(json, "now", results[current ? check->latest : CHECK_UNKNOWN]);
	json_set_string(json, "output", check->lines);
}

static guint count_changes(const Job *job, bool by_command)
{
	g_autoptr(GArray) spans = ledger_spans(job, by_command);

	return spans->len;
}

static void add_work(const Job *job, json_object *json)
{
	const Work *work = &job->work;
	g_auto(GStrv) warnings = job_has_ended(job) ? audit_warnings(job) : NULL;

	json_set_string(json, "model", work->model);
	json_set_int(json, "rounds", work->progress.rounds);
	json_set_int(json, "calls", work->progress.calls);
	json_set_int(json, "changes", count_changes(job, false) + count_changes(job, true));
	json_set_bool(json, "pausing", job->paused);
	json_set_bool(json, "swept", work->details_swept);
	json_set_string(json, "answer", job_has_ended(job) ? work->progress.answer : NULL);
	json_set_string(json, "cause", work->detail);
	json_set_strings(json, "warnings", (Strings)warnings);
	json_set_string(json, "ending", work->shell.ending);
	json_set_int(json, "revert_at", work->shell.revert_at);
	json_set_string(json, "revert_outcome", work->shell.revert_outcome);
	if (job->order.check)
		add_check(job, json_add_object(json, "check"));
}

static bool add_messages(Store *store, const Job *job, json_object *list, GError **error)
{
	g_autoptr(GPtrArray) rows = store_rows(
		store, error, "SELECT body FROM messages WHERE job = ? ORDER BY position", "s",
		job->id);

	for (guint i = 0; rows && i < rows->len; i++) {
		json_object *message = json_parse(*(GStrv)rows->pdata[i], -1, error);

		if (!message)
			return false;
		json_object_array_add(list, message);
	}
	return rows;
}

static bool add_journal(Store *store, const Job *job, json_object *list, GError **error)
{
	g_autoptr(GPtrArray) rows = journal_load(store, job, error);

	for (guint i = 0; rows && i < rows->len; i++) {
		GStrv row = rows->pdata[i];
		json_object *entry = json_append_object(list);

		json_set_int(entry, "time", strtoll(row[0], NULL, 10) / 1000);
		json_set_string(entry, "kind", row[1]);
		json_set_string(entry, "text", row[2]);
	}
	return rows;
}

static json_object *describe(Store *store, const Job *job, const Standing *standing, GError **error)
{
	g_autoptr(json_object) json = summarize(job, standing);

	add_terms(job, json);
	add_work(job, json);
	json_set_string(json, "question_details", standing->details);
	json_set_int(json, "question_number", standing->number);
	if (!add_messages(store, job, json_add_array(json, "messages"), error) ||
	    !add_journal(store, job, json_add_array(json, "journal"), error))
		return NULL;
	return g_steal_pointer(&json);
}

/* A diff that does not fit into `room` is left out, and its counts stay. */
static void describe_span(const Job *job, const NetChange *span, gsize *room, json_object *file)
{
	const char *path = job_shorten(job, span->path);
	g_autoptr(GBytes) before = NULL, after = NULL;
	g_autoptr(GString) diff = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	DiffCount count;

	json_set_string(file, "path", path);
	if (!ledger_load(job, span, &before, &after, &error)) {
		json_set_string(file, "problem", error->message);
		return;
	}
	count = ledger_diff(job, path, before, after, 3, diff);
	json_set_int(file, "added", count.added);
	json_set_int(file, "removed", count.removed);
	json_set_string(file, "fate", !before ? "new" : !span->new_hash ? "deleted" : NULL);
	if (diff->len > *room)
		return;
	*room -= diff->len;
	json_set_string(file, "diff", diff->str);
}

static json_object *describe_diff(const Job *job)
{
	json_object *json = json_object_new_object(), *files = json_add_array(json, "files");
	gsize room = DIFF_BYTES;

	for (int by_command = 0; by_command < 2; by_command++) {
		g_autoptr(GArray) spans = ledger_spans(job, by_command);

		for (guint i = 0; i < spans->len && json_length(files) < DIFF_FILES; i++) {
			json_object *file = json_append_object(files);

			json_set_bool(file, "by_command", by_command);
			describe_span(job, &g_array_index(spans, NetChange, i), &room, file);
		}
	}
	return json;
}

/* A command's output, or the end of it. Where only its outline is kept, that. */
static char *load_output(Queue *queue, const Job *job)
{
	g_autoptr(GBytes) bytes = direct_load_output(queue, job);
	gsize size, start;
	const char *text = bytes ? g_bytes_get_data(bytes, &size) : NULL;
	g_autofree char *end = NULL;

	if (!text)
		return g_strdup(job->work.progress.answer);
	start = size - MIN(size, OUTPUT_BYTES);
	end = g_utf8_make_valid(text + start, size - start);
	return g_strconcat(start ? "[only the end is shown]\n" : "", end, NULL);
}

static json_object *describe_log(Queue *queue, const Job *job)
{
	g_autofree char *output = job->order.command ? load_output(queue, job) : NULL;
	g_autofree char *log = store_value(
		queue->store,
		"SELECT group_concat(text, '') FROM (SELECT text FROM (SELECT rowid AS n,"
		" text FROM log WHERE job = ? ORDER BY n DESC LIMIT ?) ORDER BY n)",
		"si", job->id, LOG_PIECES);
	json_object *json = json_object_new_object();

	json_set_string(json, "text", log);
	json_set_string(json, "output", output);
	return json;
}

json_object *view_job(const Viewer *viewer, const char *id, const char *part, GError **error)
{
	g_auto(Standing) standing = { 0 };
	g_autoptr(Job) job = observe(viewer, id, &standing, error);

	if (!job)
		return NULL;
	if (!part)
		return describe(viewer->queue->store, job, &standing, error);
	if (g_str_equal(part, "diff"))
		return describe_diff(job);
	if (g_str_equal(part, "log"))
		return describe_log(viewer->queue, job);
	error_set_unknown(error, "part", part, STRINGS("diff", "log"));
	return NULL;
}
