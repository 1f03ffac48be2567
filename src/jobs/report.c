/* Waiting for jobs, and telling callers of them. */
#include "jobs/report.h"
#include "jobs/lookup.h"
#include "jobs/page.h"
#include "jobs/queue.h"
#include "jobs/receipt/receipt.h"
#include "jobs/record/table.h"
#include "jobs/worker/inside.h"

#define NAP_MILLISECONDS 100
#define CHAIN_LENGTH 12
#define LISTED_JOBS 20

static bool log_exceeds(Queue *queue, const char *id, gsize length)
{
	g_autofree char *more = store_value(
		queue->store, "SELECT sum(length(CAST(text AS BLOB))) > ? FROM log WHERE job = ?",
		"ts", (gint64)length, id);

	return g_strcmp0(more, "1") == 0;
}

/*
 * Until the job ends or needs somebody, the caller leaves, or the log grows past `log_length`. A
 * `patient` caller also waits through questions, which are not for it to answer.
 */
static void wait_for(const Call *call, const char *id, int seconds, gssize log_length, bool patient)
{
	Queue *queue = call->services->queue;
	gint64 deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
	int alerts = -1;

	while (!g_cancellable_is_cancelled(call->cancel) && g_get_monotonic_time() < deadline) {
		g_auto(Standing) standing = { 0 };

		board_look(queue->board, id, &standing);
		alerts = alerts < 0 ? standing.alerts : alerts;
		if (!standing.state || standing.alerts > alerts ||
		    (standing.state == JOB_PAUSED && !(patient && standing.question)) ||
		    (log_length >= 0 && log_exceeds(queue, id, log_length)))
			return;
		if (call->client->progress)
			call->client->progress(call->client->data,
					       standing.question ? "waiting for the owner's answer"
								 : standing.activity);
		board_nap(queue->board, id, NAP_MILLISECONDS);
	}
}

static Job *observe(const Call *call, const char *id, Standing *standing, GError **error)
{
	Job *job;

	board_look(call->services->queue->board, id, standing);
	job = lookup_job(call, id, error);
	if (job)
		lookup_reconcile(job, standing);
	return job;
}

static void mark_delivered(const Call *call, const Job *job)
{
	const Caller *reader = call->caller;
	bool own = g_str_equal(reader->endpoint, job->caller->endpoint) &&
		   g_strcmp0(reader->directory, job->caller->directory) == 0;

	/* A job that lost its caller is resumed by the same request, whoever has looked at it. */
	if (own && job_has_ended(job) && !job->work.shell.brief &&
	    g_strcmp0(job->work.reason, "client_gone") != 0 &&
	    !g_cancellable_is_cancelled(call->cancel))
		deliveries_note(call->services->queue->deliveries, job->id);
}

/* The jobs that this one follows, oldest first. */
static void append_chain(const Call *call, const char *id, int room, GString *out)
{
	g_auto(Standing) standing = { 0 };
	g_autoptr(Job) job = id && room > 0 ? observe(call, id, &standing, NULL) : NULL;
	g_autofree char *gist = job ? receipt_print_gist(job) : NULL;
	g_autoptr(GString) brief = g_string_new(gist);

	if (!job)
		return;
	append_chain(call, job->order.after, room - 1, out);
	g_string_replace(brief, "\n", "\n  ", 0);
	g_string_append_printf(out, "\nearlier: %s", brief->str);
	mark_delivered(call, job);
}

static void note_shown(const Call *call, const char *id, const Standing *standing)
{
	if (call->caller->terminal && standing->question)
		board_show(call->services->queue->board, id, standing->number);
}

void report_note(const Call *call, const Job *job, const char *report)
{
	Client *client = call->client;

	g_strlcpy(client->job.id, job->id, sizeof client->job.id);
	if (job->order.session)
		g_strlcpy(client->session, job->order.session, sizeof client->session);
	client->job.state = state_name(job->state);
	client->job.created = job->created;
	client->job.updated = job->updated;
	if (!client->facts)
		return;
	json_set_string(client->facts, "report", report);
	json_set_string(client->facts, "job", job->id);
	json_set_string(client->facts, "state", state_name(job->state));
	json_set_string(client->facts, "reason", job->work.reason ?: "");
}

static void add_standing(json_object *facts, const Standing *standing)
{
	json_set_string(facts, "activity", standing->activity);
	json_set_int(facts, "question", standing->question ? standing->number : 0);
}

/* Without `show`, the receipt as a side remark: the caller may not be reading it. */
static bool tell(const Call *call, const char *id, const char *show, gsize offset, GString *out,
		 GError **error)
{
	g_auto(Standing) standing = { 0 };
	g_autoptr(Job) job = observe(call, id, &standing, error);
	g_autoptr(GString) chain = g_string_new(NULL);
	g_auto(Receipt) receipt = { 0 };

	if (!job)
		return false;
	/* A diff may hold a secret that was made while this call waited. */
	if (job->work.changes->len > 0 || receipt_find_unapplied(job)->len > 0)
		job_reread_secrets(job);
	report_note(call, job, show ?: "receipt");
	if (call->client->facts)
		add_standing(call->client->facts, &standing);
	receipt_append_head(out, job);
	if (!show || g_str_equal(show, "receipt")) {
		if (show)
			note_shown(call, id, &standing);
		if (!call->caller->terminal)
			g_clear_pointer(&standing.details, g_free);
		append_chain(call, job->order.after, CHAIN_LENGTH, chain);
		receipt_make(job, &standing, &receipt);
		receipt_append_body(out, &receipt, chain->str, call->output_limit);
	} else if (call->client->facts) {
		page_add_facts(call, job, show, offset);
	} else {
		page_append(call, job, show, offset, out);
	}
	mark_delivered(call, job);
	return !(job->state == JOB_FAILED || job->state == JOB_CANCELLED) ||
	       error_set(error, ERR_FAILED, "%s", out->str);
}

bool report_recount(const Call *call, const char *id, GString *out, GError **error)
{
	return tell(call, id, NULL, 0, out, error);
}

bool queue_await(const Call *call, const char *id, int seconds, GString *out, GError **error)
{
	Board *board = call->services->queue->board;

	board_join(board, id);
	wait_for(call, id, call->client->wants_task ? 0 : seconds, -1, false);
	board_leave(board, id, !g_cancellable_is_cancelled(call->cancel));
	return tell(call, id, "receipt", 0, out, error);
}

bool queue_report(const Call *call, const char *id, int seconds, const char *show, gsize offset,
		  GString *out, GError **error)
{
	Board *board = call->services->queue->board;
	g_autoptr(Job) job = lookup_job(call, id, error);

	if (!job)
		return false;
	call->client->is_watching = call->client->facts && !job_has_ended(job);
	/* Whoever waits for a job by its id keeps it alive. */
	if (seconds > 0) {
		board_join(board, id);
		board_leave(board, id, true);
	}
	wait_for(call, id, seconds, g_str_equal(show, "log") ? (gssize)offset : -1,
		 call->caller->approve);
	return tell(call, id, show, offset, out, error);
}

static void append_question(GString *out, const Standing *standing)
{
	g_autofree char *question = text_excerpt(standing->question, 300);

	g_string_append_printf(out, "  question q%d: %s\n", standing->number, question);
}

bool queue_list(const Call *call, GString *out, GError **error)
{
	g_auto(GStrv) ids = table_list_recent(call->services->queue->store, error);
	guint listed = 0;

	strv_foreach(id, ids) {
		g_auto(Standing) standing = { 0 };
		g_autoptr(Job) job = observe(call, *id, &standing, NULL);
		g_autofree char *task = job ? text_excerpt(job->order.task, 60) : NULL;
		g_autofree char *age = job ? text_duration(time(NULL) - job->created) : NULL;

		if (!job)
			continue;
		if (listed++ >= LISTED_JOBS && job_has_ended(job))
			break;
		receipt_append_head(out, job);
		g_string_append_printf(out, ", %s ago: %s\n", age, task);
		if (standing.question)
			append_question(out, &standing);
		note_shown(call, job->id, &standing);
	}
	if (out->len == 0)
		g_string_append(out, "no jobs");
	return ids;
}
