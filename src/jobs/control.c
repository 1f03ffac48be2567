/* job_control's actions. Each runs under the queue's lock, on a job that the caller may steer. */
#include <stdlib.h>

#include "jobs/admission.h"
#include "jobs/attempt/amendments.h"
#include "jobs/attempt/reopen.h"
#include "jobs/decide.h"
#include "jobs/lookup.h"
#include "jobs/receipt/receipt.h"
#include "jobs/record/journal.h"
#include "jobs/record/table.h"
#include "jobs/report.h"
#include "jobs/reverts.h"

/* How long an action waits to show its effect in the receipt. */
#define SETTLE_MILLISECONDS 600
#define CANCEL_MILLISECONDS 5000

typedef struct {
	Queue *queue;
	const Caller *caller;
	Job *job; /* an action may take it */
	const char *text;
} Request;

static bool steer(const Request *request, Steer how, int value, GError **error)
{
	return board_steer(request->queue->board, request->job->id, how, value, request->text,
			   error);
}

static bool set_paused(const Request *request, bool paused, GError **error)
{
	return steer(request, paused ? STEER_PAUSE : STEER_RESUME, 0, error) &&
	       table_set_paused(request->queue->store, request->job->id, paused, error);
}

static bool do_cancel(Request *request, GError **error)
{
	return request->job->state == JOB_CANCELLED || steer(request, STEER_CANCEL, 0, error);
}

static bool do_pause(Request *request, GError **error)
{
	return set_paused(request, true, error);
}

static bool do_resume(Request *request, GError **error)
{
	return set_paused(request, false, error);
}

static bool do_retry(Request *request, GError **error)
{
	Job *job = request->job;
	const Attempt *last = work_current(&job->work);

	if (!job_has_ended(job))
		return steer(request, STEER_RETRY, 0, error);
	if (!job_check_whole(job, error) || !job_check_at_rest(job, error))
		return false;
	if (job->state == JOB_DONE && !job->work.undone)
		return error_advise(error, ERR_CONFLICT,
				    ADVICE("correct", "send a correction with continue_job"),
				    "job %s is done", job->id);
	/* A conversation that led nowhere would lead there again. */
	reopen_job(job, job->work.undone || (last && last->outcome != ATTEMPT_OPEN));
	job->handed_out = job->may_queue = true;
	job->order.stop_on_pass &= !request->text;
	return admission_start(request->queue, g_steal_pointer(&request->job), request->text,
			       error);
}

static bool do_prioritize(Request *request, GError **error)
{
	Store *store = request->queue->store;
	int priority = table_find_top_priority(store) + 1;

	return steer(request, STEER_PRIORITIZE, priority, error) &&
	       table_set_priority(store, request->job->id, priority, error);
}

static bool do_amend(Request *request, GError **error)
{
	if (text_is_blank(request->text))
		return error_set(error, ERR_INVALID,
				 "'text' is missing; say what to add to the task");
	if (job_has_ended(request->job))
		return error_advise(error, ERR_CONFLICT,
				    ADVICE("correct", "send the correction with continue_job"),
				    "job %s has ended", request->job->id);
	return amendments_add(request->queue->store, request->job, request->text, error) &&
	       journal_add(request->queue->store, request->job, "amendment", request->text, error);
}

static bool is_word(const char *text, Strings words)
{
	g_autofree char *word = g_ascii_strdown(text, -1);

	return strv_has(words, g_strstrip(word));
}

/* Takes "q3" off the start of an answer. Returns its number, or 0. */
static int take_number(const char **text)
{
	char *rest;
	long number;

	if (!g_regex_match_simple("^q[1-9]\\d{0,5}(\\s|$)", *text, G_REGEX_RAW, 0))
		return 0;
	number = strtol(*text + 1, &rest, 10);
	*text = rest + strspn(rest, " \t\n");
	return (int)number;
}

/* Whoever needs leave cannot give it. Only a plain yes allows: all else is the reason for a no. */
static bool do_confirm(Request *request, GError **error)
{
	const char *text = request->text ? request->text : "yes";
	int number = take_number(&text);
	bool allow = is_word(text, STRINGS("yes", "y", "ok", "ja")) || (number && !*text);

	if (!request->caller->terminal || request->caller->approve)
		return error_advise(
			error, ERR_DENIED,
			ADVICE("log_in", "the owner answers with 'geselle jobs confirm'"),
			"job %s has no revert to confirm, and its questions are for a person",
			request->job->id);
	request->text = is_word(text, STRINGS("no", "n", "nein")) ? "" : text;
	return steer(request, allow ? STEER_ALLOW : STEER_DENY, number, error);
}

static bool do_record(Request *request, GError **error)
{
	if (!journal_record(request->queue->store, request->job, request->text, error))
		return false;
	queue_announce(request->queue, request->job, (Event){ .kind = EVENT_JOB_RECORD });
	return true;
}

static const struct {
	const char *name;
	bool (*act)(Request *request, GError **error);
	int wait_milliseconds; /* for a running job to stop running */
	bool needs_slave;
} actions[] = {
	{ "cancel", do_cancel, CANCEL_MILLISECONDS },
	{ "pause", do_pause, SETTLE_MILLISECONDS, .needs_slave = true },
	{ "resume", do_resume, .needs_slave = true },
	{ "retry", do_retry, .needs_slave = true },
	{ "prioritize", do_prioritize, .needs_slave = true },
	{ "amend", do_amend, .needs_slave = true },
	{ "confirm", do_confirm },
	{ "record", do_record },
};

/* These take the queue's lock themselves, and write their own reports. */
static const struct {
	const char *name;
	bool (*act)(const Call *call, const char *id, const char *names, GString *out,
		    GError **error);
} transfers[] = {
	{ "apply", decide_apply },
	{ "discard", decide_discard },
	{ "undo", decide_undo },
};

static bool act(const Call *call, const char *id, guint action, const char *text, GError **error)
{
	Queue *queue = call->services->queue;
	LOCK(queue);
	Request request = { queue, call->caller, lookup_job(call, id, error), text };
	bool done = request.job &&
		    (!actions[action].needs_slave || job_check_slave(request.job, error)) &&
		    actions[action].act(&request, error);

	if (done && request.job)
		queue_announce(queue, request.job, (Event){ .kind = EVENT_JOB });
	g_clear_pointer(&request.job, job_free);
	return done;
}

static void settle(Board *board, const char *id, guint action)
{
	gint64 deadline = g_get_monotonic_time() +
			  actions[action].wait_milliseconds * G_TIME_SPAN_MILLISECOND;

	while (g_get_monotonic_time() < deadline) {
		g_auto(Standing) standing = { 0 };

		board_look(board, id, &standing);
		if (!standing.state ||
		    (actions[action].act == do_pause && standing.state == JOB_PAUSED))
			return;
		board_nap(board, id, 20);
	}
}

/* That the job is cancelled is what the caller wanted, and so no error. */
static bool report_cancellation(const Call *call, const char *id, GString *out, GError **error)
{
	g_autoptr(Job) job = lookup_job(call, id, NULL);
	g_auto(Receipt) receipt = { 0 };
	const Standing none = { 0 };

	if (!job || job->state != JOB_CANCELLED)
		return report_recount(call, id, out, error);
	report_note(call, job, "cancelled");
	receipt_make(job, &none, &receipt);
	receipt_append_head(out, job);
	receipt_append_changes(out, &receipt);
	return true;
}

/* A person who also answers the job's questions says "keep", so that no yes can slip through. */
static bool confirms_revert(const Call *call, const Job *job, const char *text)
{
	bool answers = call->caller->terminal && job_needs_leave(job);

	return job->work.shell.reverts->len > 0 &&
	       is_word(text ? text : "",
		       answers ? STRINGS("keep") : STRINGS("keep", "", "yes", "y", "ok", "ja"));
}

bool queue_control(const Call *call, const char *id, const char *action, const char *text,
		   GString *out, GError **error)
{
	Queue *queue = call->services->queue;
	bool confirms = g_str_equal(action, "confirm");
	g_autoptr(Job) job = confirms ? lookup_job(call, id, NULL) : NULL;

	/* This may have to reach another machine, so it goes without the queue's lock. */
	if (job && confirms_revert(call, job, text))
		return reverts_confirm(queue, job, error) && report_recount(call, id, out, error);
	for (guint i = 0; i < G_N_ELEMENTS(transfers); i++) {
		if (g_str_equal(transfers[i].name, action))
			return transfers[i].act(call, id, text, out, error);
	}
	for (guint i = 0; i < G_N_ELEMENTS(actions); i++) {
		if (!g_str_equal(actions[i].name, action))
			continue;
		if (!act(call, id, i, text, error))
			return false;
		/* The receipt of a failed job is an error, and would have it recorded again. */
		if (actions[i].act == do_record) {
			g_string_append_printf(out, "recorded in the journal of job %s", id);
			return true;
		}
		settle(queue->board, id, i);
		return actions[i].act == do_cancel ? report_cancellation(call, id, out, error)
						   : report_recount(call, id, out, error);
	}
	return error_set(error, ERR_INVALID, "unknown action '%s'", action);
}
