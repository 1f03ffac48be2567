#include "jobs/attempts.h"

#include "base/log.h"
#include "jobs/ask.h"
#include "jobs/check.h"
#include "jobs/escalation.h"
#include "jobs/strategy.h"
#include "proof/proof.h"

/* The tool loop is slow, and repairs its own work. */
#define LOOP_ATTEMPTS 2

static const Strategy *strategy_of(const Attempt *attempt)
{
	return strategy_named(attempt->strategy);
}

static const CheckOutcome *outcome_at(const Work *work, int number)
{
	return number ? &work_attempt(work, number)->check : &work->check.baseline;
}

static bool has_text_attempts(const Work *work)
{
	for (guint i = 0; i < work->attempts->len; i++) {
		if (strategy_of(work->attempts->pdata[i])->runner == &edit_runner)
			return true;
	}
	return false;
}

static int limit_of(const Job *job, bool edits_text)
{
	/* An agent repairs its own work too, and each of its attempts is paid for. */
	if (job_has_agent(job) &&
	    (!job->order.attempts || job->order.parent || job->work.escalation.slave))
		return 1;
	if (job->order.attempts)
		return job->order.attempts;
	if (!job->order.check)
		return 1;
	return MIN(job->config->limits.max_attempts, edits_text ? G_MAXINT : LOOP_ATTEMPTS);
}

/*
 * What builds on progress is no try from a clean start. An item's file may have dozens of findings,
 * so its count begins anew with each that is mended.
 */
static int count_used(const Job *job)
{
	const Work *work = &job->work;
	int used = 0;

	for (guint i = work->earlier_attempts; i < work->attempts->len; i++) {
		if (!((Attempt *)work->attempts->pdata[i])->is_progress || job_has_agent(job))
			used++;
		else if (job->order.parent)
			used = 0;
	}
	return used;
}

int attempts_count_left(const Worker *worker)
{
	const Job *job = worker->job;

	return limit_of(job, has_text_attempts(&job->work)) - count_used(job);
}

/* ---- The runner and its host ---- */

static void show_start(Worker *worker, int number)
{
	const CheckOutcome *start = outcome_at(&worker->job->work, number);
	Brief *brief = &worker->host.brief;
	bool fails = start->result == CHECK_FAILED;

	brief->earlier = worker->earlier;
	brief->files = (Strings)worker->job->order.files;
	brief->scope = worker->scope;
	brief->edit = (Strings)worker->job->order.edit;
	brief->summary = fails ? start->lines : NULL;
	brief->failure = fails && start->output ? start->output : brief->summary;
}

static void show_changes(Worker *worker, Changes *changes, int number)
{
	worker->host.changes = changes;
	worker->host.ran_commands = worker->job->work.shell.count > 0;
	workspace_show(worker->workspace, worker->below, changes, number);
}

void attempts_show(Worker *worker)
{
	const Work *work = &worker->job->work;
	const Attempt *attempt = work_current(work);
	const Strategy *strategy = attempt ? strategy_of(attempt) : NULL;
	int number = attempt ? (int)work->attempts->len : work->base;

	show_start(worker, attempt ? attempt->parent : work->base);
	show_changes(worker, number ? work_attempt(work, number)->changes : worker->none, number);
	if (!attempt)
		return;
	worker->host.variation = (Variation){
		.turn = attempt->turn,
		.seed = strategy->is_free ? 1 + (g_str_hash(worker->job->id) + number) % 1000000
					  : 0,
		.wide = strategy->wide,
		.reason = strategy->reason,
		.last = attempts_count_left(worker) <= 0,
	};
	if (worker->runner && worker->runner->type->refresh)
		worker->runner->type->refresh(worker->runner, false);
}

static void *find_state(Work *work, const RunnerType *type)
{
	if (type == &reading_runner)
		return &work->reading;
	if (type == &acp_runner)
		return &work->acp;
	return type == &edit_runner ? (void *)&work->edit : (void *)&work->agent;
}

static void open_runner(Worker *worker, GPtrArray *messages)
{
	Work *work = &worker->job->work;
	const RunnerType *type = strategy_of(work_current(work))->runner;

	attempts_show(worker);
	worker->runner = type->open(&worker->host, find_state(work, type), messages);
}

void attempts_close_runner(Worker *worker)
{
	if (worker->runner)
		worker->runner->type->close(worker->runner);
	worker->runner = NULL;
}

bool attempts_resume(Worker *worker, GError **error)
{
	const Work *work = &worker->job->work;
	const Attempt *attempt = work_current(work);
	GPtrArray *messages;

	attempts_show(worker);
	if (!attempt || (attempt->outcome != ATTEMPT_OPEN && attempt->outcome != ATTEMPT_WON))
		return true;
	messages = job_load_messages(worker->queue->store, worker->job, work->attempts->len, error);
	if (messages)
		open_runner(worker, messages);
	return messages;
}

/* ---- Beginning ---- */

/* Whether the caller has asked for no tool that a text edit lacks. */
static bool has_only_file_tools(const Worker *worker, Strings names)
{
	g_auto(GStrv) file_tools = toolbox_select(worker->toolbox, STRINGS("@files"), FOR_SLAVE);

	strv_foreach(name, names) {
		if (!strv_has((Strings)file_tools, *name) ||
		    strv_has(STRINGS("move", "delete"), *name))
			return false;
	}
	return true;
}

/* A text edit takes a job that says what to change, or a failure that shows it. */
static bool may_edit_text(Worker *worker)
{
	const Work *work = &worker->job->work;
	const Order *order = &worker->job->order;
	Strings tools = worker->host.call.tools;
	const Attempt *base = work_attempt(work, work->base);

	if ((!strv_has(tools, "write") && !strv_has(tools, "edit")) ||
	    !has_only_file_tools(worker, (Strings)order->tool_names))
		return false;
	show_start(worker, work->base);
	show_changes(worker, base ? base->changes : worker->none, work->base);
	if (!order->edit && (!worker->host.brief.failure || strv_has(tools, "shell") ||
			     (!order->files && order->attempts == 1)))
		return false;
	if (work_current(work))
		return has_text_attempts(work);
	return edit_has_aim(&worker->host);
}

/* Samples that ran side by side have shared one turn. */
static int count_turns(const Work *work)
{
	int turns = 0;

	for (int number = strategy_first_at_failure(work); number <= (int)work->attempts->len;
	     number++)
		turns = MAX(turns, work_attempt(work, number)->turn + 1);
	return turns;
}

static void reset_runners(Work *work)
{
	GStrv tools = g_steal_pointer(&work->agent.tools);

	record_clear(&agent_state_record, &work->agent);
	record_clear(&edit_state_record, &work->edit);
	work->agent = (AgentState){ .tools = tools };
	work->edit = (EditState){ 0 };
	record_clear(&reading_state_record, &work->reading);
	work->reading = (ReadingState){ 0 };
	record_clear(&acp_state_record, &work->acp);
	work->acp = (AcpState){ 0 };
	g_clear_pointer(&work->progress.answer, g_free);
}

static void add_attempt(Worker *worker, const Strategy *strategy, int turn)
{
	Job *job = worker->job;
	Work *work = &job->work;
	int parent = strategy->repairs ? strategy_find_repairable(work) : work->base;
	Attempt *attempt = g_new0(Attempt, 1);

	*attempt = (Attempt){
		.strategy = g_strdup(strategy->name),
		.parent = parent,
		.turn = turn,
		.changes = changes_copy(parent ? work_attempt(work, parent)->changes : NULL),
		.first_token = work->progress.tokens,
		.first_second = work->progress.seconds,
	};
	attempts_close_runner(worker);
	g_ptr_array_add(work->attempts, attempt);
	reset_runners(work);
	open_runner(worker, g_ptr_array_new_with_free_func((GDestroyNotify)message_free));
	if (work->attempts->len > 1 || strategy->runner == &edit_runner)
		job_log(job, "attempt %u: %s%s", work->attempts->len, strategy->name,
			parent ? ", on the changes of an earlier one" : "");
	if (work->attempts->len == 1)
		log_line("job %s started: %s on %s", job->id, job->order.slave_type,
			 worker->target.model);
}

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

/* Of equals, the one with the fewest faults, and then the later one. 0 when none changed a file. */
static int find_best(const Work *work)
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

/* The best attempt so far is held after all, unless the other slave does better. */
static void start_over(Worker *worker, int best)
{
	Work *work = &worker->job->work;

	work->base = work_attempt(work, work->earlier_attempts + 1)->parent;
	work->fallback = best;
	work->earlier_attempts = work->attempts->len;
	work->progress.first_round = work->progress.rounds;
	work->progress.first_second = work->progress.seconds;
	attempts_show(worker);
}

static void give_up(Worker *worker, const Attempt *last)
{
	Job *job = worker->job;
	const Work *work = &job->work;
	int number = find_best(work);
	const Attempt *best = number == work->fallback ? NULL : work_attempt(work, number);
	const Attempt *telling =
		best && best->reason && g_strcmp0(last->reason, "timeout") != 0 ? best : last;

	if (escalation_begin(worker, telling))
		start_over(worker, number);
	else
		job_end(job, JOB_FAILED, telling->reason, telling->detail);
}

/* Whether the last attempt has ended in a way that another would not mend. */
static bool is_hopeless(const Worker *worker, const Attempt *last)
{
	const Work *work = &worker->job->work;

	/* A command outside the workspace leaves no clean start to go back to. */
	return work->shell.untracked > 0 || g_strcmp0(last->reason, "timeout") == 0 ||
	       (last->outcome == ATTEMPT_STOPPED && last->check.result == CHECK_PASSED) ||
	       work->progress.rounds - work->progress.first_round >=
		       worker->job->config->limits.max_rounds;
}

void attempts_begin(Worker *worker)
{
	Job *job = worker->job;
	const Work *work = &job->work;
	const Attempt *last = work_current(work);
	Situation situation = { work, &worker->profile,
				.may_reason = !g_str_equal(worker->host.reasoning, "off") };
	const Strategy *strategy;
	bool has_samples;

	if (last && (is_hopeless(worker, last) || attempts_count_left(worker) <= 0)) {
		give_up(worker, last);
		return;
	}
	if (!ask_probe(worker) || !check_before(worker))
		return;
	if (job->order.may_skip && !last && work->check.baseline.result == CHECK_PASSED) {
		job_end(job, JOB_DONE, NULL, NULL);
		return;
	}
	if (job->order.kind == KIND_READING || job_has_agent(job)) {
		add_attempt(worker,
			    strategy_named(job->order.kind == KIND_READING ? "read" : "agent"), 0);
		return;
	}
	situation.may_edit_text = may_edit_text(worker);
	situation.limit = limit_of(job, situation.may_edit_text);
	situation.left = MAX(situation.limit - count_used(job), 1);
	has_samples = last && last->parent == work->base && ask_has_samples(worker);
	strategy = has_samples ? strategy_named("sample") : strategy_choose(&situation);
	add_attempt(worker, strategy,
		    has_samples		? last->turn
		    : strategy->repairs ? 0
					: count_turns(work));
}

/* ---- Ending ---- */

bool attempts_has_progress(const Work *work)
{
	const Attempt *attempt = work_current(work);
	const CheckOutcome *start = outcome_at(work, work->base);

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

void attempts_end(Worker *worker, AttemptOutcome outcome, const char *reason, const char *detail)
{
	Job *job = worker->job;
	Work *work = &job->work;
	Attempt *attempt = work_current(work);

	attempt->outcome = outcome;
	text_take(&attempt->detail, mask_text(job->config->masker, detail));
	text_set(&attempt->reason, reason);
	attempt->is_progress = (outcome == ATTEMPT_FAILED || outcome == ATTEMPT_STOPPED) &&
			       attempts_has_progress(work);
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
	if (job->order.check && has_text_attempts(work))
		strategy_record(&worker->profile, attempt->strategy,
				outcome == ATTEMPT_WON || attempt->is_progress,
				work->progress.seconds - attempt->first_second);
	ask_remember(worker);
	if (outcome != ATTEMPT_WON && worker_save(worker))
		attempts_close_runner(worker);
}

void attempts_finish(Job *job)
{
	Work *work = &job->work;
	int best = work->kept ? 0 : find_best(work);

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

/* ---- Going on ---- */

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

void attempts_take_amendment(Worker *worker)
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

bool attempts_reopen(Job *job, bool afresh)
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

void attempts_take_sequel(Job *job, bool had_passed, bool has_new_edit)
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
