#include "jobs/attempt/reopen.h"

#include "jobs/attempt/ask.h"
#include "jobs/attempt/strategy.h"
#include "jobs/record/items.h"

/*
 * What the kept attempt has is what the job still holds: the rest is applied or discarded. Returns
 * whether nothing was, so that the other attempts still fit the user's files and wishes.
 */
static bool take_back_held(Work *work)
{
	Attempt *kept = work_attempt(work, work->kept);
	g_autofree char *before = kept ? changes_digest(kept->changes) : NULL;
	g_autofree char *now = changes_digest(work->held);
	bool is_whole = !kept || g_str_equal(before, now);

	work->kept = work->fallback = 0;
	if (!kept)
		return true;
	if (!is_whole) {
		work_set_outcome(&work->check.baseline, NULL);
		work->base = kept->parent = 0;
	}
	work_replace(&kept->changes, g_steal_pointer(&work->held));
	work->held = changes_new();
	return is_whole;
}

static void open_again(Work *work, Attempt *attempt)
{
	work->earlier_attempts = work->attempts->len - 1;
	work->base = work->base == (int)work->attempts->len ? 0 : work->base;
	/* The base has lost against what the job held, and must not take its place. */
	if (work->base && work->base != work->fallback)
		work_attempt(work, work->base)->is_progress = false;
	attempt->outcome = ATTEMPT_OPEN;
	attempt->is_progress = false;
	attempt->repairs = 0;
	g_clear_pointer(&attempt->sent_back, g_free);
	g_clear_pointer(&attempt->warnings, g_strfreev);
}

void reopen_for_amendment(Worker *worker)
{
	Work *work = &worker->job->work;
	Attempt *attempt = work_current(work);

	ask_drop_samples(worker);
	if (!attempt || attempt->outcome != ATTEMPT_WON)
		return;
	take_back_held(work);
	open_again(work, attempt);
}

/* The user's files may have changed while the job was not running. */
static void doubt_checks(Work *work)
{
	Attempt *current = work_current(work), *base = work_attempt(work, work->base);
	Attempt *fallback = work_attempt(work, work->fallback);

	work_set_outcome(&work->check.baseline, NULL);
	if (current)
		work_set_outcome(&current->check, NULL);
	if (base)
		work_set_outcome(&base->check, NULL);
	if (fallback && fallback->check.result == CHECK_PASSED)
		work_set_outcome(&fallback->check, NULL);
	/* The output of a failure stays, to compare later attempts with. */
	if (fallback)
		fallback->check.result = CHECK_UNKNOWN;
}

static void begin_anew(Work *work, int base, int fallback)
{
	work->earlier_attempts = work->attempts->len;
	work->base = base;
	work->fallback = fallback;
	doubt_checks(work);
}

/* The settings may have given the type an agent in place of a model since, or the reverse. */
static bool suits_slave(const Job *job, const Attempt *attempt)
{
	return job->order.kind == KIND_READING ||
	       (strategy_of(attempt)->runner == &acp_runner) == job_has_agent(job);
}

static bool may_go_on(const Attempt *last, bool is_kept, bool is_whole)
{
	bool restarts = strategy_of(last)->runner->restart;

	return (is_kept && restarts) || (last->outcome == ATTEMPT_OPEN && is_whole);
}

/*
 * Readies those of an ended job to go on from what it holds: in the tool loop's conversation, if
 * that is the last and not `afresh`. A held change that is no start to go on from is held again
 * unless a better attempt comes. Returns whether the last attempt goes on.
 */
static bool reopen_attempts(Job *job, bool afresh)
{
	Work *work = &job->work;
	int held = work->held->len > 0 ? work->kept : 0;
	Attempt *last = work_current(work), *kept = work_attempt(work, work->kept);
	bool is_kept = work->kept ? kept == last : last && last->changes->len == 0;
	bool is_wrong = afresh && work->kept != work->base && work->check.latest == CHECK_FAILED;
	bool is_stale = g_strcmp0(work->reason, "conflict") == 0 ||
			(kept && g_strcmp0(kept->reason, "conflict") == 0);
	bool is_whole = take_back_held(work);

	if (last && !afresh && !is_stale && suits_slave(job, last) &&
	    may_go_on(last, is_kept, is_whole)) {
		work->fallback = is_kept ? 0 : held;
		open_again(work, last);
		doubt_checks(work);
		if (work->changes->len == 0 && work->shell.untracked == 0)
			work->check.before = CHECK_UNKNOWN;
		return true;
	}
	/* Whoever discards or applies a part of a conflict means to go on from the rest. */
	if (kept && is_stale)
		text_set(&kept->reason, is_whole ? "conflict" : NULL);
	if (is_whole && (is_stale || is_wrong))
		begin_anew(work, 0, held);
	else
		begin_anew(work, held, 0);
	return false;
}

void reopen_for_sequel(Job *job, bool had_passed, bool has_new_edit)
{
	Work *work = &job->work;
	const Attempt *current = work_current(work), *start;
	char *digest;

	if (current && work->fallback)
		begin_anew(work, work->fallback, 0);
	else if (current && has_new_edit && strategy_of(current)->runner != &edit_runner)
		begin_anew(work, current->changes->len > 0 ? (int)work->attempts->len : 0, 0);
	work->afresh = !work_current(work);
	start = work->afresh ? work_attempt(work, work->base) : current;
	digest = start ? changes_digest(start->changes) : NULL;
	work->had_passed =
		had_passed || (work->had_passed && g_strcmp0(digest, work->continued_from) == 0);
	text_take(&work->continued_from, digest);
}
void reopen_job(Job *job, bool afresh)
{
	g_autoptr(Changes) applied = job_list_applied(job, false);
	Work *work = &job->work;

	if (job->order.kind == KIND_EACH)
		items_reopen(job);
	work->afresh = !reopen_attempts(job, afresh || work->details_swept);
	/* With the files as they were, the check can tell anew how things stand before the job. */
	if (work->afresh && applied->len == 0)
		work->check.before = CHECK_UNKNOWN;
	work->check.latest = CHECK_UNKNOWN;
	work->progress.agent.rests_until = 0;
	work->restart = true;
	work->details_swept = work->undone = work->accepted = false;
	job_end(job, JOB_QUEUED, NULL, NULL);
	job->paused = false;
	job->priority = 0;
}
