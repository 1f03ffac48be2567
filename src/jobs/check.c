#include "jobs/check.h"

#include "commands/digest.h"
#include "commands/vault.h"
#include "jobs/audit.h"
#include "jobs/journal.h"
#include "jobs/ledger.h"
#include "sandbox/command.h"

#define FAILURE_BYTES 1200

void check_recover(Worker *worker)
{
	if (!worker->job->work.check.stash)
		return;
	job_warn(worker->job, "a run of the check was interrupted by a restart%s",
		 worker->agent.messages->len ? ", and the check was run again" : "");
	ledger_compare_files(worker, &worker->job->work.check.stash, true);
}

static bool run_command(Worker *worker, CommandResult *result, GError **error)
{
	Job *job = worker->job;
	g_auto(GStrv) env = g_strdupv(job->caller->env);
	Command command = { job->order.check, .network = job->caller->network,
			    .cancel = worker->agent.call.cancel };
	bool ran;

	vault_export(job->config, job->caller, (Strings)job->caller->secrets, &env);
	command.env = (Strings)env;
	ticket_say(worker->ticket, 0, "running the check");
	if (!ledger_save_files(worker, &job->work.check.stash, error))
		return false;
	job->work.check.tried_before = true;
	if (!worker_save(worker))
		return error_set(error, ERR_CANCELLED, "the gateway is stopping");
	ran = command_run(job->config, worker->cage, &command, result, error);
	strv_foreach(line, result->notes)
		job_warn(job, "%s", *line);
	/* On a shutdown the stash stays open, so that the next gateway reports the interruption. */
	if (ran || ticket_halt(worker->ticket) != HALT_SHUTDOWN)
		ledger_compare_files(worker, &job->work.check.stash, true);
	return ran;
}

static bool execute(Worker *worker, CommandResult *result, GError **error)
{
	g_autofree char *question = g_strdup_printf("run `%s`?", worker->job->order.check);
	bool ran = worker_confirm(worker, question, "", error) &&
		   ticket_take_turn(worker->ticket, error) && run_command(worker, result, error);

	ticket_end_turn(worker->ticket);
	return ran;
}

static void take_result(Worker *worker, CommandResult *result)
{
	Job *job = worker->job;
	CheckState *check = &job->work.check;
	bool passed = result->status == 0 && !result->stopped;
	g_autofree char *folder = g_strconcat(job->order.cwd, "/", NULL);
	g_autofree char *lines = NULL;
	g_autofree char *how = result->stopped ? g_strdup(result->stopped)
					       : g_strdup_printf("exit status %d", result->status);

	mask_apply(job->config->masker, result->output);
	/* The model's paths are relative, and it would copy these. */
	g_string_replace(result->output, folder, "", 0);
	lines = digest_lines(result->output,
			     MIN(FAILURE_BYTES, MAX(worker->agent.context_tokens / 4, 600)));
	check->latest = passed ? CHECK_PASSED : CHECK_FAILED;
	text_set(&check->disk, worker->agent.disk);
	text_take(&check->failure, passed ? NULL : digest_signature(result->output));
	if (result->stopped || text_is_blank(lines))
		text_take(&lines,
			  g_strdup_printf("%s%s(%s)", g_strchomp(lines), *lines ? "\n" : "", how));
	text_set(&check->lines, passed ? NULL : g_strchomp(lines));
	journal_note(job, "check", passed ? "passed" : lines);
	job_log(job, "check: %s in %.1fs\n%s", passed ? "passed" : "failed", result->seconds,
		passed ? "" : lines);
}

/* CHECK_UNKNOWN when it did not run: declined, halted, or impossible, which ends the job. */
static CheckResult run(Worker *worker)
{
	g_auto(CommandResult) result = { 0 };
	g_autoptr(GError) error = NULL;
	g_autofree char *detail = NULL;
	CheckState *check = &worker->job->work.check;

	if (execute(worker, &result, &error)) {
		take_result(worker, &result);
		return check->latest;
	}
	if (ticket_halt(worker->ticket))
		return CHECK_UNKNOWN;
	check->latest = CHECK_UNKNOWN;
	text_set(&check->disk, worker->agent.disk);
	detail = g_strdup_printf("the check did not run: %s", error->message);
	if (!worker->declined || worker->agent.state->step == STEP_ANSWERED)
		job_end(worker->job, "failed", "check_failed", detail);
	return CHECK_UNKNOWN;
}

bool check_before(Worker *worker)
{
	Job *job = worker->job;
	CheckState *check = &job->work.check;

	if (!job->order.check || check->tried_before)
		return true;
	check->before = run(worker);
	check->was_failing = check->before == CHECK_FAILED;
	check->latest = CHECK_UNKNOWN;
	text_set(&check->first_failure, check->failure);
	return !job_has_ended(job) && !ticket_halt(worker->ticket);
}

char *check_introduce(const Job *job)
{
	if (!job->work.check.lines)
		return g_strdup("");
	return g_strdup_printf(CHECK_REMINDER " Now it fails:\n%s", job->order.check,
			       job->work.check.lines);
}

static bool has_unchecked_changes(const Worker *worker)
{
	return worker->job->order.check && (worker->agent.changed || worker->agent.ran_commands) &&
	       g_strcmp0(worker->job->work.check.disk, worker->agent.disk) != 0;
}

static bool may_stop_on_pass(const Worker *worker)
{
	const Job *job = worker->job;

	return job->order.stop_on_pass && job->work.check.was_failing && !audit_touches_check(job);
}

bool check_is_due(const Worker *worker)
{
	return has_unchecked_changes(worker) && may_stop_on_pass(worker);
}

void check_progress(Worker *worker)
{
	CheckState *check = &worker->job->work.check;
	g_autofree char *earlier = g_strdup(check->failure);
	CheckResult result = run(worker);
	g_autofree char *text = NULL;

	if (result == CHECK_PASSED && may_stop_on_pass(worker))
		job_end(worker->job, "done", NULL, NULL);
	else if (result == CHECK_PASSED)
		agent_tell(&worker->agent,
			   "The check passes. If the task is done, say so in words.", false);
	if (result != CHECK_FAILED)
		return;
	text = g_strcmp0(earlier, check->failure) == 0
		       ? g_strdup("The check still fails in the same way.")
		       : g_strdup_printf("The check fails:\n%s", check->lines);
	agent_tell(&worker->agent, text, false);
}

static void fail(Job *job, const char *why)
{
	const CheckState *check = &job->work.check;
	bool old = g_strcmp0(check->failure, check->first_failure) == 0;
	g_autofree char *detail =
		g_strconcat(why, old ? "; this failure is older than the job" : "", NULL);

	job_end(job, "failed", "check_failed", detail);
}

static void send_back(Worker *worker)
{
	Job *job = worker->job;
	CheckState *check = &job->work.check;
	bool last = ++check->repairs == job->config->limits.max_repairs;
	g_autofree char *text = g_strdup_printf(
		"%s`%s` fails:\n%s\nFix the cause with a tool call.%s",
		worker->agent.changed || worker->agent.ran_commands
			? ""
			: "You have changed no file, and ",
		job->order.check, check->lines, last ? " This is your last attempt." : "");

	text_set(&check->sent_back, check->failure);
	agent_tell(&worker->agent, text, true);
}

void check_answer(Worker *worker)
{
	Job *job = worker->job;
	const CheckState *check = &job->work.check;
	CheckResult result = job->order.check ? run(worker) : CHECK_PASSED;

	if (result == CHECK_PASSED)
		job_end(job, "done", NULL, NULL);
	else if (result == CHECK_UNKNOWN)
		return;
	else if (g_strcmp0(check->failure, check->sent_back) == 0)
		fail(job, "a repair left the failure as it was");
	else if (check->repairs >= job->config->limits.max_repairs)
		fail(job, "no repairs are left");
	else
		send_back(worker);
}

void check_leftovers(Worker *worker)
{
	Job *job = worker->job;
	bool passed = has_unchecked_changes(worker) && run(worker) == CHECK_PASSED;

	if (passed && may_stop_on_pass(worker))
		job_end(job, "done", NULL, NULL);
	else if (!ticket_halt(worker->ticket))
		job_end(job, "failed", job->work.agent.reason, job->work.agent.detail);
}
