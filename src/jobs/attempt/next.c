#include "jobs/attempt/next.h"

#include "base/log.h"
#include "jobs/attempt/ask.h"
#include "jobs/attempt/attempts.h"
#include "jobs/attempt/check.h"
#include "jobs/attempt/escalation.h"
#include "jobs/attempt/outcome.h"
#include "jobs/attempt/strategy.h"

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

	if ((!strv_has(tools, "write") && !strv_has(tools, "edit")) ||
	    !has_only_file_tools(worker, (Strings)order->tool_names))
		return false;
	attempts_show_base(worker);
	if (!order->edit && (!worker->host.brief.failure || strv_has(tools, "shell") ||
			     (!order->files && order->attempts == 1)))
		return false;
	if (work_current(work))
		return attempts_have_text(work);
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
	worker_close_runner(worker);
	g_ptr_array_add(work->attempts, attempt);
	reset_runners(work);
	attempts_open_runner(worker, g_ptr_array_new_with_free_func((GDestroyNotify)message_free));
	if (work->attempts->len > 1 || strategy->runner == &edit_runner)
		job_log(job, "attempt %u: %s%s", work->attempts->len, strategy->name,
			parent ? ", on the changes of an earlier one" : "");
	if (work->attempts->len == 1)
		log_line("job %s started: %s on %s", job->id, job->order.slave_type,
			 worker->target.model);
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
	int number = outcome_find_best(work);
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

void next_begin_attempt(Worker *worker)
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
	situation.limit = attempts_limit(job, situation.may_edit_text);
	situation.left = MAX(situation.limit - attempts_count_used(job), 1);
	has_samples = last && last->parent == work->base && ask_has_samples(worker);
	strategy = has_samples ? strategy_named("sample") : strategy_choose(&situation);
	add_attempt(worker, strategy,
		    has_samples		? last->turn
		    : strategy->repairs ? 0
					: count_turns(work));
}
