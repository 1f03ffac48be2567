#include "jobs/attempt/check.h"

#include "commands/digest.h"
#include "commands/outline.h"
#include "commands/vault.h"
#include "jobs/attempt/attempts.h"
#include "jobs/record/item.h"
#include "jobs/record/journal.h"
#include "jobs/worker/chain.h"

#define FAILURE_BYTES 1200
#define KEPT_BYTES 24000

static bool has_passed(const CommandResult *result)
{
	return result->status == 0 && !result->stopped;
}

/* The model's paths are relative, and it would copy absolute ones. */
static void tidy_output(const Job *job, GString *output)
{
	g_autofree char *folder = g_strconcat(job->order.cwd, "/", NULL);
	g_autofree char *address = g_strconcat("file://", folder, NULL);

	outline_clean(output, job->config->masker);
	g_string_replace(output, address, "", 0);
	g_string_replace(output, folder, "", 0);
}

static bool execute(Worker *worker, Changes *changes, Keep keep, int seconds, CommandResult *result,
		    GError **error)
{
	const Job *job = worker->job;
	g_auto(GStrv) env = g_strdupv(job->caller->env);
	Command command = { job->order.check, .network = job->caller->network,
			    .timeout_seconds = seconds, .cancel = worker->host.call.cancel };
	bool ran = ticket_take_turn(worker->ticket, error);

	vault_export(job->config, job->caller, (Strings)job->caller->secrets, &env);
	if (job->order.item)
		env = g_environ_setenv(env, ITEM_VARIABLE, job->order.item, TRUE);
	command.env = (Strings)env;
	ticket_say(worker->ticket, 0, "running the check");
	workspace_show(worker->workspace, worker->below, changes,
		       changes == worker->none ? 0 : (int)job->work.attempts->len);
	ran = ran && workspace_run(worker->workspace, &command, keep, result, error);
	ticket_end_turn(worker->ticket);
	attempts_show(worker);
	if (ran)
		tidy_output(job, result->output);
	return ran;
}

static char *digest_failure(const Worker *worker, const CommandResult *result)
{
	g_autofree char *lines = digest_lines(
		result->output, MIN(FAILURE_BYTES, MAX(worker->host.context_tokens / 4, 600)));
	g_autofree char *how = result->stopped ? g_strdup(result->stopped)
					       : g_strdup_printf("exit status %d", result->status);

	if (!*g_strchomp(lines) || result->stopped)
		return g_strdup_printf("%s%s(%s)", lines, *lines ? "\n" : "", how);
	return g_steal_pointer(&lines);
}

/* What the cage may have to do with a failure. Doubts count once a change has made no difference.
 */
static void explain_cage(Job *job, const CommandResult *result, const CheckOutcome *outcome)
{
	const CheckOutcome *baseline = &job->work.check.baseline;
	bool is_unmoved =
		outcome != baseline && g_strcmp0(outcome->signature, baseline->signature) == 0;

	if (result->obstacle && outcome == baseline) {
		g_autofree char *detail =
			g_strdup_printf("the check cannot pass in the cage: %s", result->obstacle);

		job_end(job, JOB_FAILED, "cage", detail);
	} else if (result->obstacle) {
		job_warn(job, "%s", result->obstacle);
	}
	strv_foreach(doubt, is_unmoved ? result->doubts : NULL)
		job_warn(job, "%s", *doubt);
}

static void take_result(Worker *worker, const CommandResult *result, CheckOutcome *outcome)
{
	Job *job = worker->job;
	bool passed = has_passed(result);

	outcome->result = passed ? CHECK_PASSED : CHECK_FAILED;
	outcome->seconds = result->seconds;
	outcome->output = outline_shorten(result->output, KEPT_BYTES);
	outcome->lines = passed ? NULL : digest_failure(worker, result);
	outcome->signature = passed ? NULL : digest_signature(result->output);
	strv_foreach(line, result->notes)
		job_warn(job, "%s", *line);
	if (!passed)
		explain_cage(job, result, outcome);
	journal_note(job, "check", passed ? "passed" : outcome->lines);
	job_log(job, "check: %s in %.1fs\n%s", passed ? "passed" : "failed", result->seconds,
		passed ? "" : outcome->lines);
}

CheckResult check_run(Worker *worker, Changes *changes, CheckOutcome *outcome)
{
	Job *job = worker->job;
	g_autofree char *question = g_strdup_printf("run `%s`?", job->order.check);
	g_autofree char *stamp = NULL;
	g_autofree char *detail = NULL;
	g_auto(CommandResult) result = { 0 };
	g_autoptr(GError) error = NULL;
	bool ran = worker_confirm(worker, question, "", &error);

	if (ran && changes->len > 0)
		stamp = chain_stamp_base(&worker->tree, job, worker->below,
					 worker->host.call.cancel);
	ran = ran && execute(worker, changes, KEEP_CHANGED_FILES, 0, &result, &error);
	if (!ran && ticket_halt(worker->ticket))
		return CHECK_UNKNOWN;
	work_set_outcome(outcome, NULL);
	outcome->of = changes_digest(changes);
	outcome->stamp = g_steal_pointer(&stamp);
	if (ran)
		take_result(worker, &result, outcome);
	attempts_show(worker);
	detail = ran ? NULL : g_strdup_printf("the check did not run: %s", error->message);
	if (!ran && !worker->declined)
		job_end(job, JOB_FAILED, "check_failed", detail);
	return outcome->result;
}

bool check_before(Worker *worker)
{
	Job *job = worker->job;
	CheckState *check = &job->work.check;
	Attempt *base = work_attempt(&job->work, job->work.base);

	if (!job->order.check)
		return true;
	if (!check->baseline.of)
		check_run(worker, worker->none, &check->baseline);
	if (!check->before)
		check->before = check->baseline.result;
	if (base && !base->check.of && !job_has_ended(job) && !ticket_halt(worker->ticket))
		check_run(worker, base->changes, &base->check);
	return !job_has_ended(job) && !ticket_halt(worker->ticket);
}

bool check_is_current(const CheckOutcome *outcome, const Changes *changes)
{
	g_autofree char *digest = changes_digest(changes);

	return g_strcmp0(outcome->of, digest) == 0;
}

void check_note_latest(Work *work, const CheckOutcome *outcome, const Changes *changes)
{
	bool is_current = check_is_current(outcome, changes);

	work->check.latest = is_current ? outcome->result : CHECK_UNKNOWN;
	text_set(&work->check.lines, is_current ? outcome->lines : NULL);
}

bool check_probe(Worker *worker, const Changes *changes, int seconds, CheckRun *run, GError **error)
{
	g_autoptr(Changes) own = changes_copy(changes);
	g_auto(CommandResult) result = { 0 };

	if (!execute(worker, own, KEEP_NOTHING, seconds, &result, error))
		return false;
	*run = (CheckRun){ has_passed(&result), outline_shorten(result.output, KEPT_BYTES) };
	return true;
}
