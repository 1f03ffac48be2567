#include "jobs/attempt/judge.h"

#include "code/source/syntax.h"
#include "jobs/attempt/attempts.h"
#include "jobs/attempt/check.h"
#include "jobs/attempt/outcome.h"

/*
 * Checking variants may take this long, or so many times what the reply took. Past that, another
 * reply is the better use of the time.
 */
#define VARIANTS_SECONDS 20
#define VARIANTS_TIMES 2

/* ATTEMPT_OPEN when there is no telling yet, or the job has ended meanwhile. */
typedef struct {
	AttemptOutcome outcome;
	char *problem; /* of one that is neither open nor won */
} Finding;

static void finding_clear(Finding *finding)
{
	g_free(finding->problem);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Finding, finding_clear)

static Attempt *attempt_of(const Worker *worker)
{
	return work_current(&worker->job->work);
}

static RunnerStatus status_of(const Worker *worker)
{
	return worker->runner->type->status(worker->runner);
}

static const CheckOutcome *baseline_of(const Worker *worker)
{
	return &worker->job->work.check.baseline;
}

/* A command or another server's tool may have changed what no workspace shows. */
static bool has_other_effects(const Worker *worker)
{
	return worker->host.ran_commands || status_of(worker).had_effect;
}

/* Whether it has just the changes that the job held when the master asked for more. */
static bool is_as_continued(const Work *work, const Attempt *attempt)
{
	g_autofree char *digest = work->continued_from ? changes_digest(attempt->changes) : NULL;

	return digest && attempt->changes->len > 0 && g_str_equal(digest, work->continued_from);
}

/* An attempt that does nothing must not win over one that tried, and broke the check. */
static bool has_earlier_change(const Work *work)
{
	for (guint i = work->earlier_attempts; i + 1 < work->attempts->len; i++) {
		const Attempt *earlier = work->attempts->pdata[i];

		if (earlier->changes->len > 0 && !is_as_continued(work, earlier))
			return true;
	}
	return work->fallback && !is_as_continued(work, work_attempt(work, work->fallback));
}

static bool is_change_due(const Worker *worker)
{
	if (worker->scope || has_earlier_change(&worker->job->work))
		return true;
	return !has_other_effects(worker) &&
	       (baseline_of(worker)->result == CHECK_FAILED || status_of(worker).tried_change);
}

/* The same for more than the job held. A check that has yet to turn to passing decides alone. */
static bool is_more_due(const Worker *worker)
{
	const Work *work = &worker->job->work;

	if (baseline_of(worker)->result == CHECK_FAILED && !work->had_passed)
		return false;
	return worker->scope || has_earlier_change(work) ||
	       (!has_other_effects(worker) && status_of(worker).tried_change);
}

/* The outcome of the check for these very changes, if an earlier attempt had them and failed. */
static const CheckOutcome *find_earlier(const Worker *worker, const Attempt *attempt)
{
	const Work *work = &worker->job->work;

	for (guint i = 0; !worker->host.ran_commands && i + 1 < work->attempts->len; i++) {
		const Attempt *earlier = work->attempts->pdata[i];
		bool is_recent = (int)i >= work->earlier_attempts || (int)i + 1 == work->base;

		if (is_recent && earlier->check.result &&
		    (earlier->check.result == CHECK_FAILED ||
		     earlier->outcome == ATTEMPT_UNEARNED) &&
		    check_is_current(&earlier->check, attempt->changes))
			return &earlier->check;
	}
	return NULL;
}

static char *find_break(const Worker *worker, const Changes *changes)
{
	const Job *job = worker->job;

	for (guint i = 0; i < changes->len; i++) {
		const Change *change = changes->pdata[i];
		g_autoptr(GBytes) before = NULL;
		g_autoptr(GBytes) after = NULL;
		g_autofree char *complaint = NULL;

		if (!S_ISLNK(change_new_mode(change)) && !change->binary &&
		    change_load(job->config, change, &before, &after, NULL) && after)
			complaint = syntax_find_break(job->config, (Strings)job->caller->env,
						      change->path, before, after,
						      worker->host.call.cancel);
		if (complaint)
			return g_strdup_printf("%s does not parse: %s",
					       job_shorten(job, change->path), complaint);
	}
	return NULL;
}

static bool is_asked_for(void *worker, const char *path)
{
	const Scope *scope = ((Worker *)worker)->scope;

	return scope && scope_singles_out(scope, path);
}

/* The leave for the run that passed covers these. */
static bool run_for_proof(void *worker, const Changes *changes, CheckRun *run, GError **error)
{
	return check_probe(worker, changes, 0, run, error);
}

static Finding test_pass(Worker *worker, Attempt *attempt)
{
	const CheckOutcome *baseline = baseline_of(worker);
	CheckRun before = { baseline->result == CHECK_PASSED, baseline->output };
	CheckRun after = { true, attempt->check.output ? attempt->check.output : "" };
	Claim claim = { &worker->tree,	  worker->host.call.cage,
			attempt->changes, before.output ? &before : NULL,
			&after,		  is_asked_for,
			run_for_proof,	  worker };
	g_autoptr(GError) error = NULL;
	Proof proof = { 0 };
	bool tested = attempt->changes->len == 0 || proof_test(&claim, &proof, &error);

	g_strfreev(attempt->warnings);
	attempt->warnings = proof.warnings;
	if (tested)
		return (Finding){ proof.objection ? ATTEMPT_UNEARNED : ATTEMPT_WON,
				  proof.objection };
	g_free(proof.objection);
	if (!ticket_halt(worker->ticket))
		job_end(worker->job, JOB_FAILED, "check_failed", error->message);
	return (Finding){ ATTEMPT_OPEN };
}

static Finding ask_check(Worker *worker, Attempt *attempt)
{
	CheckOutcome *check = &attempt->check;
	bool is_known = check->result && check_is_current(check, attempt->changes);
	CheckResult result =
		is_known ? (CheckResult)check->result : check_run(worker, attempt->changes, check);

	if (result == CHECK_PASSED)
		return test_pass(worker, attempt);
	if (result == CHECK_FAILED)
		return (Finding){ ATTEMPT_FAILED, g_strdup("the check fails") };
	return (Finding){ ATTEMPT_OPEN };
}

static Finding assess(Worker *worker)
{
	Attempt *attempt = attempt_of(worker);
	bool is_empty = attempt->changes->len == 0;
	const CheckOutcome *earlier = find_earlier(worker, attempt);
	char *complaint;

	if (is_empty && !has_other_effects(worker))
		work_set_outcome(&attempt->check, baseline_of(worker));
	if (is_empty ? is_change_due(worker)
		     : is_as_continued(&worker->job->work, attempt) && is_more_due(worker))
		return (Finding){ ATTEMPT_EMPTY, g_strdup(status_of(worker).tried_change &&
									  worker->runner->type->tell
								  ? "none of its writes succeeded"
								  : "the model changed nothing") };
	if (earlier && !is_empty) {
		work_set_outcome(&attempt->check, earlier);
		return (Finding){ ATTEMPT_REPEAT, g_strdup("it repeats an earlier attempt") };
	}
	/* A text edit has had each file parsed before it was written. */
	complaint = worker->runner->type->tell ? find_break(worker, attempt->changes) : NULL;
	if (complaint)
		return (Finding){ ATTEMPT_BROKEN, complaint };
	return worker->job->order.check ? ask_check(worker, attempt) : (Finding){ ATTEMPT_WON };
}

static void win(Worker *worker)
{
	Attempt *attempt = attempt_of(worker);
	g_auto(GStrv) warnings =
		proof_review(&worker->tree, worker->host.call.cage, attempt->changes);

	strv_foreach(warning, warnings)
		strv_add(&attempt->warnings, *warning);
	outcome_end_attempt(worker, ATTEMPT_WON, NULL, NULL);
}

static void lose(Worker *worker, const Finding *finding, const char *why)
{
	static const char *const reasons[ATTEMPT_STOPPED] = {
		[ATTEMPT_EMPTY] = "no_change",
		[ATTEMPT_BROKEN] = "syntax",
	};
	const char *signature = attempt_of(worker)->check.signature;
	bool is_old = signature && g_strcmp0(signature, baseline_of(worker)->signature) == 0;
	const char *reason = reasons[finding->outcome] ? reasons[finding->outcome] : "check_failed";
	g_autofree char *detail = NULL;

	if (finding->outcome == ATTEMPT_UNEARNED) {
		detail = g_strconcat("its pass does not count: ", finding->problem,
				     "; a test or build file may change if `edit` names it", NULL);
		job_warn(worker->job, "attempt %u passed the check without earning it: %s",
			 worker->job->work.attempts->len, finding->problem);
	} else {
		detail = g_strconcat(why ? why : finding->problem,
				     is_old ? "; this failure is older than the job" : "", NULL);
	}
	outcome_end_attempt(worker, finding->outcome, reason, detail);
}

/* What a runner that takes repairs is told; NULL when there is nothing that it could mend. */
static char *word_repair(const Worker *worker, const Finding *finding)
{
	const Attempt *attempt = attempt_of(worker);
	const char *check = worker->job->order.check;
	bool fails = attempt->check.result == CHECK_FAILED;

	if (finding->outcome == ATTEMPT_BROKEN)
		return g_strdup_printf("%s\nMend it with a tool call.", finding->problem);
	if (finding->outcome == ATTEMPT_EMPTY && !fails)
		return worker->scope ? g_strdup("No file has changed: only a tool call does that.")
				     : NULL;
	if (finding->outcome == ATTEMPT_UNEARNED || !fails)
		return NULL;
	return g_strdup_printf("%s`%s` fails:\n%s\nFix the cause with a tool call.",
			       finding->outcome == ATTEMPT_EMPTY ? "You have changed no file, and "
								 : "",
			       check, attempt->check.lines);
}

static void repair_or_lose(Worker *worker, const Finding *finding)
{
	Attempt *attempt = attempt_of(worker);
	int allowed = worker->job->config->limits.max_repairs;
	g_autofree char *text = worker->runner->type->tell ? word_repair(worker, finding) : NULL;
	bool is_checks = finding->outcome != ATTEMPT_BROKEN && attempt->check.signature;
	const char *fault = is_checks ? attempt->check.signature : finding->problem;
	bool has_own_cause = finding->outcome != ATTEMPT_FAILED;

	if (!text) {
		lose(worker, finding, NULL);
	} else if (g_strcmp0(fault, attempt->sent_back) == 0) {
		lose(worker, finding, has_own_cause ? NULL : "a repair left the failure as it was");
	} else if (attempt->repairs >= allowed) {
		lose(worker, finding, has_own_cause ? NULL : "no repairs are left");
	} else {
		if (++attempt->repairs == allowed)
			text_take(&text, g_strconcat(text, " This is your last attempt.", NULL));
		text_set(&attempt->sent_back, fault);
		worker->runner->type->tell(worker->runner, text, true);
	}
}

static bool may_vary(const Worker *worker, const Attempt *attempt)
{
	double spent = worker->job->work.progress.seconds - attempt->first_second;
	double allowed = MAX(VARIANTS_SECONDS, VARIANTS_TIMES * (spent - attempt->varied_seconds));

	/* A person who allows each write and command would be asked about every one. */
	return worker->runner->type->vary && !job_needs_leave(worker->job) &&
	       attempt->varied_seconds < allowed && runner_seconds_left(&worker->host) > 0 &&
	       (attempt->varied_seconds > 0 || !outcome_is_progress(&worker->job->work));
}

/* One token is enough to make an endless loop. */
static int limit_variant(const Worker *worker)
{
	double usual = MAX(baseline_of(worker)->seconds, attempt_of(worker)->check.seconds);

	return MIN(5 + 5 * usual, worker->config->sandbox.timeout_seconds);
}

static bool is_nearer(const Work *work, const Attempt *attempt, const CheckRun *run)
{
	const Attempt *parent = work_attempt(work, attempt->parent);
	const CheckOutcome *start = parent ? &parent->check : &work->check.baseline;
	const char *best = outcome_is_progress(work) ? attempt->check.output : start->output;

	return run->passed || (best && proof_is_progress(best, run->output));
}

/* Tests in a random order that stop at a failure get further now and then by chance. */
static bool fails_alike_again(Worker *worker, const Attempt *attempt, const CheckRun *first)
{
	CheckRun run = { 0 };
	bool ran = check_probe(worker, attempt->changes, limit_variant(worker), &run, NULL);
	g_autofree char *output = run.output;

	return ran && !proof_is_progress(first->output, output) &&
	       !proof_is_progress(output, first->output);
}

/* Checks the runner's next variant, which replaces the attempt's changes if it does better. */
static bool try_variant(Worker *worker)
{
	Work *work = &worker->job->work;
	Attempt *attempt = attempt_of(worker);
	const Attempt *parent = work_attempt(work, attempt->parent);
	g_autoptr(GTimer) timer = g_timer_new();
	g_autoptr(Changes) other = NULL;
	g_autofree char *line = NULL;
	CheckRun run = { 0 };
	bool is_better;

	if (!may_vary(worker, attempt))
		return false;
	other = attempt->changes;
	attempt->changes = changes_copy(parent ? parent->changes : NULL);
	attempts_show(worker);
	line = worker->runner->type->vary(worker->runner);
	is_better = line &&
		    check_probe(worker, attempt->changes, limit_variant(worker), &run, NULL) &&
		    is_nearer(work, attempt, &run) &&
		    (run.passed || fails_alike_again(worker, attempt, &run));
	if (!is_better)
		work_replace(&attempt->changes, g_steal_pointer(&other));
	attempts_show(worker);
	attempt->varied_seconds += g_timer_elapsed(timer, NULL);
	if (line)
		job_log(worker->job, "  second choice, %s: %s", line,
			run.passed  ? "passes"
			: is_better ? "fails less"
				    : "fails");
	g_free(run.output);
	return line;
}

static bool may_stop_on_pass(const Worker *worker)
{
	return (worker->job->order.stop_on_pass || !worker->runner->type->tell) &&
	       baseline_of(worker)->result == CHECK_FAILED;
}

/* What it leaves behind may pass all the same. */
static void judge_leftovers(Worker *worker)
{
	const Attempt *attempt = attempt_of(worker);
	RunnerStatus status = status_of(worker);
	bool has_leftovers = attempt->changes->len > 0 || worker->host.ran_commands;
	g_auto(Finding) finding = { ATTEMPT_STOPPED };

	if (worker->job->order.check && has_leftovers)
		finding = assess(worker);
	if (finding.outcome == ATTEMPT_WON && may_stop_on_pass(worker))
		win(worker);
	else if (finding.outcome == ATTEMPT_UNEARNED)
		lose(worker, &finding, NULL);
	else if (!ticket_halt(worker->ticket) && !job_has_ended(worker->job) &&
		 !try_variant(worker))
		outcome_end_attempt(worker, ATTEMPT_STOPPED, status.reason, status.detail);
}

void judge_attempt(Worker *worker)
{
	g_auto(Finding) finding = { ATTEMPT_OPEN };

	if (status_of(worker).state == RUNNER_STOPPED) {
		judge_leftovers(worker);
		return;
	}
	finding = assess(worker);
	if (ticket_halt(worker->ticket) && g_cancellable_is_cancelled(worker->host.call.cancel))
		return;
	if (finding.outcome == ATTEMPT_WON)
		win(worker);
	else if (finding.outcome != ATTEMPT_OPEN && try_variant(worker))
		return;
	else if (finding.outcome != ATTEMPT_OPEN)
		repair_or_lose(worker, &finding);
	else if (worker->declined && !ticket_halt(worker->ticket))
		job_end(worker->job, JOB_FAILED, "check_failed",
			"the check did not run: the user declined it");
}

bool judge_is_due(const Worker *worker)
{
	const Attempt *attempt = attempt_of(worker);

	return worker->runner->type->tell && may_stop_on_pass(worker) &&
	       (attempt->changes->len > 0 || worker->host.ran_commands) &&
	       worker->runner->type->conversation(worker->runner).messages->len > 0 &&
	       !is_as_continued(&worker->job->work, attempt) &&
	       !check_is_current(&attempt->check, attempt->changes);
}

void judge_progress(Worker *worker)
{
	Attempt *attempt = attempt_of(worker);
	g_autofree char *earlier = g_strdup(
		(attempt->check.signature ? &attempt->check : baseline_of(worker))->signature);
	g_auto(Finding) finding = ask_check(worker, attempt);
	g_autofree char *text = NULL;

	if (finding.outcome == ATTEMPT_WON)
		text = find_break(worker, attempt->changes);
	if (finding.outcome == ATTEMPT_WON && !text)
		win(worker);
	else if (finding.outcome == ATTEMPT_UNEARNED)
		text = g_strconcat("The check passes, but that does not count: ", finding.problem,
				   NULL);
	else if (finding.outcome == ATTEMPT_FAILED)
		text = g_strcmp0(earlier, attempt->check.signature) == 0
			       ? g_strdup("The check still fails in the same way.")
			       : g_strdup_printf("The check fails:\n%s", attempt->check.lines);
	if (text)
		worker->runner->type->tell(worker->runner, text, false);
}
