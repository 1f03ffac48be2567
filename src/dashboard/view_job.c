#include "dashboard/view_job.h"

#include <stdlib.h>

#include "jobs/lookup.h"
#include "jobs/receipt/receipt.h"
#include "jobs/record/journal.h"
#include "jobs/record/table.h"
#include "jobs/worker/inside.h"
#include "jobs/worker/output.h"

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
	lookup_reconcile(job, standing);
	return g_steal_pointer(&job);
}

static void add_progress(const Job *job, json_object *json)
{
	ItemCount count = items_count(&job->work);

	json_set_int(json, "ended", count.ended);
	json_set_int(json, "all", count.all);
	json_set_double(json, "seconds_left",
			items_estimate_left(&job->work, items_count_abreast(job)));
}

static json_object *summarize(const Job *job, const Standing *standing)
{
	const Progress *agent = &job->work.progress;
	g_autofree char *title = mask_excerpt(job->config->masker, job->order.task, TITLE_BYTES);
	g_autofree char *project = job->order.cwd ? g_path_get_basename(job->order.cwd) : NULL;
	json_object *json = json_object_new_object();

	json_set_string(json, "id", job->id);
	json_set_string(json, "state", state_name(job->state));
	json_set_string(json, "reason", job_has_ended(job) ? job->work.reason : NULL);
	json_set_string(json, "question", standing->question);
	json_set_bool(json, "pausing", job->paused && !job_has_ended(job));
	json_set_string(json, "title", title);
	json_set_string(json, "type", job->order.slave_type);
	json_set_string(json, "project", project);
	json_set_string(json, "user", job->caller->user);
	json_set_bool(json, "command", job->order.command);
	json_set_bool(json, "holds",
		      job_has_ended(job) && job_has_slave(job) && !job->order.parent &&
			      job->work.held->len > 0);
	json_set_bool(json, "undone", job->work.undone);
	json_set_int(json, "created", job->created);
	json_set_int(json, "tokens", agent->tokens);
	json_set_double(json, "seconds", MAX(agent->seconds, standing->seconds));
	if (job->work.items->len > 0 && !job_has_ended(job))
		add_progress(job, json_add_object(json, "progress"));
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
	json_set_strings(json, "edit", (Strings)order->edit);
	json_set_strings(json, "files", (Strings)order->files);
	json_set_strings(json, "each", (Strings)order->each);
	json_set_string(json, "parent", order->parent);
	json_set_string(json, "output_of", order->output_of);
	json_set_string(json, "session", order->session);
	json_set_string(json, "after", order->after);
	json_set_string(json, "host", order->host);
	json_set_string(json, "revert", order->revert);
	json_set_string(json, "endpoint", job->caller->endpoint);
	json_set_bool(json, "ordinary", caller_is_ordinary(job->caller));
}

static void add_work(const Job *job, const Standing *standing, json_object *json)
{
	const Work *work = &job->work;
	g_auto(Receipt) receipt = { 0 };

	receipt_make(job, standing, &receipt);
	receipt_add_json(&receipt, json);
	json_set_bool(json, "swept", work->details_swept);
	json_set_string(json, "ending", work->shell.ending);
	json_set_int(json, "revert_at", work->shell.revert_at);
	json_set_string(json, "revert_outcome", work->shell.revert_outcome);
}

static bool add_messages(Store *store, const Job *job, json_object *list, GError **error)
{
	g_autoptr(GPtrArray) rows = store_rows(
		store, error,
		"SELECT body, attempt FROM messages WHERE job = ? ORDER BY attempt, position", "s",
		job->id);

	for (guint i = 0; rows && i < rows->len; i++) {
		json_object *message = json_parse_stored(*(GStrv)rows->pdata[i], error);

		if (!message)
			return false;
		if (json_object_is_type(message, json_type_object))
			json_set_int(message, "attempt",
				     strtoll(((GStrv)rows->pdata[i])[1], NULL, 10));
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
	add_work(job, standing, json);
	json_set_string(json, "question_details", standing->details);
	json_set_int(json, "question_number", standing->number);
	if (!add_messages(store, job, json_add_array(json, "messages"), error) ||
	    !add_journal(store, job, json_add_array(json, "journal"), error))
		return NULL;
	return g_steal_pointer(&json);
}

/* A diff that does not fit into `room` is left out, and its counts stay. */
static void describe_change(const Job *job, const Change *change, gsize *room, json_object *file)
{
	const char *path = job_shorten(job, change->path);
	g_autoptr(GString) diff = g_string_new(NULL);
	DiffCount count;

	json_set_string(file, "path", path);
	json_set_bool(file, "by_command", change->by_command);
	change_append_diff(job->config, change, path, 3, diff);
	if (!change_count(job->config, change, &count)) {
		json_set_string(file, "problem", diff->str);
		return;
	}
	json_set_int(file, "added", count.added);
	json_set_int(file, "removed", count.removed);
	json_set_string(file, "fate",
			!change->old_hash   ? "new"
			: !change->new_hash ? "deleted"
					    : NULL);
	if (diff->len > *room)
		return;
	*room -= diff->len;
	json_set_string(file, "diff", diff->str);
}

static json_object *describe_diff(const Job *job)
{
	json_object *json = json_object_new_object(), *files = json_add_array(json, "files");
	g_autoptr(Changes) own = job_list_applied(job, false);
	g_autoptr(Changes) in_place = job_list_applied(job, true);
	const Changes *held = receipt_find_unapplied(job), *lists[] = { held, own, in_place };
	gsize room = DIFF_BYTES;

	for (guint list = 0; list < G_N_ELEMENTS(lists); list++) {
		for (guint i = 0; i < lists[list]->len && json_length(files) < DIFF_FILES; i++) {
			json_object *file = json_append_object(files);

			json_set_bool(file, "held", lists[list] == held);
			describe_change(job, lists[list]->pdata[i], &room, file);
		}
	}
	return json;
}

/* What each attempt changed, and what the check said to that. They share the room of one diff. */
static json_object *describe_attempts(const Job *job)
{
	const GPtrArray *attempts = job->work.attempts;
	json_object *list = json_object_new_array();

	for (guint i = 0; i < attempts->len; i++) {
		const Attempt *attempt = attempts->pdata[i];
		json_object *json = json_append_object(list),
			    *files = json_add_array(json, "files");
		guint shown = MIN(attempt->changes->len, MAX(DIFF_FILES / attempts->len, 1));
		gsize room = DIFF_BYTES / attempts->len;

		for (guint k = 0; k < shown; k++)
			describe_change(job, attempt->changes->pdata[k], &room,
					json_append_object(files));
		json_set_string(json, "failure",
				attempt->check.result == CHECK_FAILED ? attempt->check.lines
								      : NULL);
	}
	return list;
}

/* A command's output, or the end of it. Where only its outline is kept, that. */
static char *load_output(Queue *queue, const Job *job)
{
	g_autoptr(GBytes) bytes = output_load(queue, job);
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
	if (g_str_equal(part, "attempts"))
		return describe_attempts(job);
	if (g_str_equal(part, "log"))
		return describe_log(viewer->queue, job);
	error_set_unknown(error, "part", part, STRINGS("diff", "attempts", "log"));
	return NULL;
}
