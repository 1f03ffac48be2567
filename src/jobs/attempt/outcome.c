#include "jobs/attempt/outcome.h"

#include "jobs/attempt/ask.h"
#include "jobs/attempt/attempts.h"
#include "jobs/attempt/check.h"
#include "jobs/attempt/strategy.h"

static int rank(const Work *work, int number)
{
	const Attempt *attempt = work_attempt(work, number);
	bool is_recent = number > work->earlier_attempts || number == work->fallback;

	if ((!is_recent && number != work->base) || attempt->changes->len == 0 ||
	    attempt->outcome == ATTEMPT_REPEAT)
		return 0;
	if (attempt->outcome == ATTEMPT_BROKEN || attempt->outcome == ATTEMPT_UNEARNED)
		return 1;
	if (attempt->check.result == CHECK_PASSED)
		return 5;
	if (number == work->base && attempt->is_progress)
		return 4;
	return is_recent ? 3 : 2;
}

int outcome_find_best(const Work *work)
{
	int best = 0, best_rank = 1, fewest = G_MAXINT;

	for (int number = 1; number <= (int)work->attempts->len; number++) {
		const char *output = work_attempt(work, number)->check.output;
		int own = rank(work, number);
		int faults = output ? proof_count_faults(output) : G_MAXINT;

		if (own < best_rank || (own == best_rank && faults > fewest))
			continue;
		best = number;
		best_rank = own;
		fewest = faults;
	}
	return best;
}

bool outcome_is_progress(const Work *work)
{
	const Attempt *attempt = work_current(work);
	const CheckOutcome *start = attempts_check_at(work, work->base);

	return attempt->check.result == CHECK_FAILED && start->result == CHECK_FAILED &&
	       start->output && attempt->check.output &&
	       proof_is_progress(start->output, attempt->check.output);
}

static void keep(Work *work, int number)
{
	const Attempt *attempt = work_attempt(work, number);

	work->kept = number;
	work_replace(&work->held, changes_copy(attempt->changes));
	check_note_latest(work, &attempt->check, attempt->changes);
}

void outcome_end_attempt(Worker *worker, AttemptOutcome outcome, const char *reason,
			 const char *detail)
{
	Job *job = worker->job;
	Work *work = &job->work;
	Attempt *attempt = work_current(work);

	attempt->outcome = outcome;
	text_take(&attempt->detail, mask_text(job->config->masker, detail));
	text_set(&attempt->reason, reason);
	attempt->is_progress = (outcome == ATTEMPT_FAILED || outcome == ATTEMPT_STOPPED) &&
			       outcome_is_progress(work);
	if (attempt->is_progress)
		work->base = work->attempts->len;
	if (attempt->is_progress && job->order.parent)
		work->progress.first_round = work->progress.rounds;
	if (outcome == ATTEMPT_WON)
		keep(work, work->attempts->len);
	else
		job_log(job, "attempt %u did not win: %s", work->attempts->len,
			attempt->is_progress ? "it fails less, so the next builds on it"
					     : attempt->detail);
	worker_clock(worker);
	/* Only a check tells what a strategy is worth. */
	if (job->order.check && attempts_have_text(work))
		strategy_record(&worker->profile, attempt->strategy,
				outcome == ATTEMPT_WON || attempt->is_progress,
				work->progress.seconds - attempt->first_second);
	ask_remember(worker);
	if (outcome != ATTEMPT_WON && worker_save(worker))
		worker_close_runner(worker);
}

void outcome_hold_best(Job *job)
{
	Work *work = &job->work;
	int best = work->kept ? 0 : outcome_find_best(work);

	if (best)
		keep(work, best);
	else if (!work->kept && work_current(work))
		check_note_latest(work, &work_current(work)->check, work_current(work)->changes);
	for (guint i = 0; i < work->attempts->len; i++) {
		if ((int)i + 1 != work->kept && (int)i + 1 != work->base)
			g_clear_pointer(&((Attempt *)work->attempts->pdata[i])->check.output,
					g_free);
	}
}
