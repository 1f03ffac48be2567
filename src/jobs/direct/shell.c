#include "jobs/direct/shell.h"

#include "commands/kinds.h"
#include "commands/outline.h"
#include "commands/revert.h"
#include "commands/vault.h"
#include "jobs/attempt/apply.h"
#include "jobs/attempt/attempts.h"
#include "jobs/reverts.h"
#include "jobs/worker/spool.h"

#define LOOK_MICROSECONDS (G_USEC_PER_SEC / 2)
#define FRAME_BYTES 400 /* of a slave's result, around the output */
#define OVERGROWN "a scratch folder that outgrew the storage budget, and is removed"

/* ---- Around any command ---- */

bool shell_begin(Worker *worker, bool in_place, bool is_local, GError **error)
{
	Work *work = &worker->job->work;
	Attempt *attempt = work_current(work);

	if (attempt && in_place && is_local && worker->scope)
		return error_set(
			error, ERR_DENIED,
			"this job may change only some files, which no command on the host "
			"can be held to; use the file tools");
	if (attempt && in_place && is_local && !apply_early(worker, error))
		return false;
	/* What the check has said holds no longer. */
	if (attempt)
		g_clear_pointer(&attempt->check.of, g_free);
	work->shell.untracked += in_place;
	work->shell.count++;
	work->shell.call = work->progress.calls + 1;
	if (attempt)
		attempts_show(worker);
	return worker_save(worker) || error_set(error, ERR_CANCELLED, "the gateway is stopping");
}

static void drop_outside_scope(Worker *worker, CommandResult *result)
{
	Attempt *attempt = work_current(&worker->job->work);
	g_autoptr(Changes) all = g_steal_pointer(&attempt->changes);
	g_autoptr(GString) dropped = g_string_new(NULL);

	attempt->changes = changes_new();
	for (guint i = 0; i < all->len; i++) {
		const Change *change = all->pdata[i];

		if (!worker->scope || scope_has(worker->scope, change->path))
			changes_append(attempt->changes, change);
		else if (dropped->len < FRAME_BYTES / 2)
			g_string_append_printf(dropped, "%s %s", dropped->len ? "," : "",
					       job_shorten(worker->job, change->path));
	}
	if (dropped->len > 0)
		strv_add(&result->notes,
			 g_string_prepend(dropped, "not kept, since outside `edit`:")->str);
	attempts_show(worker);
}

bool shell_run_in_workspace(void *data, const Command *command, CommandResult *result,
			    GError **error)
{
	Worker *worker = data;
	bool ran = workspace_run(worker->workspace, command, KEEP_ALL, result, error);

	drop_outside_scope(worker, result);
	strv_foreach(line, result->notes)
		job_warn(worker->job, "%s", *line);
	return ran;
}

/* ---- Running ---- */

typedef struct {
	Worker *worker;
	const Order *order;
	Machine machine;
	Scratch *scratch; /* NULL over SSH */
	Spool spool;
	gint64 next_look; /* on the monotonic clock */
} Run;

static void append_names(GString *out, const char *label, Strings names)
{
	g_autofree char *list = strv_join(names, ", ");

	if (*list)
		g_string_append_printf(out, "%s: %s\n", label, list);
}

char *shell_excerpt(const char *command, gsize limit)
{
	g_autofree char *copy = g_strdup(command);
	g_auto(GStrv) lines = g_strsplit(g_strstrip(copy), "\n", -1);
	g_autofree char *joined = g_strjoinv(" ⏎ ", lines);

	return text_excerpt(joined, limit);
}

static bool ask_leave(Worker *worker, const Order *order, GError **error)
{
	g_autofree char *gist = shell_excerpt(order->command, 200);
	g_autofree char *where = order->host		     ? g_strconcat("on ", order->host, NULL)
				 : worker->job->caller->host ? g_strdup("on the host")
							     : g_strdup("in the cage");
	g_autofree char *question = g_strdup_printf("run `%s` %s?", gist, where);
	g_autoptr(GString) details = g_string_new(NULL);

	append_names(details, "folder", STRINGS(order->cwd));
	append_names(details, "secrets", (Strings)order->secrets);
	append_names(details, "new secrets", (Strings)order->new_secrets);
	append_names(details, "revert", STRINGS(order->revert));
	append_names(details, "command", STRINGS(order->command));
	return worker_confirm(worker, question, details->str, error);
}

/* Every tool must mask a secret before a command can put it anywhere. */
static bool spread_secrets(Worker *worker, GError **error)
{
	const Services *services = worker->queue->services;
	g_autoptr(GString) report = g_string_new(NULL);

	worker_reread_secrets(worker);
	if (services->reload(services->gateway, report, error))
		return true;
	g_prefix_error(error, "nothing ran, since a new secret could not be masked yet: ");
	return false;
}

/* A name that is set keeps its value: whatever was locked with it would be lost. */
static bool make_secrets(Worker *worker, Strings names, GError **error)
{
	Job *job = worker->job;

	/* A file of secrets that has gone must not be replaced by one with only these. */
	if (!strv_is_empty(names) && !spread_secrets(worker, error))
		return false;
	strv_foreach(name, names) {
		bool kept;
		g_autofree char *note = NULL;

		worker_reread_secrets(worker);
		kept = config_secret(job->config, *name, NULL);
		if (!vault_check(job->config, job->caller, NULL, STRINGS(*name), error) ||
		    (!kept && !vault_generate(job->config, job->caller, *name, error)))
			return false;
		note = g_strdup_printf("secret: %s %s", *name,
				       kept ? "was there already, and keeps its value"
					    : "was generated and stored");
		strv_add(&job->work.shell.notes, note);
	}
	return strv_is_empty(names) || spread_secrets(worker, error);
}

/* It is stored first, so that a timer never runs of which the receipt knows nothing. */
static Revert *arm(const Run *run, GError **error)
{
	Job *job = run->worker->job;
	GPtrArray *reverts = job->work.shell.reverts;
	Revert *revert = g_new0(Revert, 1);

	revert->name = g_strdup_printf("%s-%u", job->id, reverts->len + 1);
	revert->host = g_strdup(run->order->host);
	revert->line = g_strdup(run->order->revert);
	revert->folder = g_strdup(run->order->cwd);
	revert->secrets = g_strdupv(run->order->secrets);
	strv_foreach(name, run->order->new_secrets)
		strv_add(&revert->secrets, *name);
	revert->due = time(NULL) + job->config->shell.revert_seconds;
	g_ptr_array_add(reverts, revert);
	ticket_say(run->worker->ticket, 0, "arming the revert");
	worker_save(run->worker);
	if (!revert_arm(job->config, &run->machine,
			&(RevertOrder){ revert->name, revert->line, revert->folder }, error)) {
		revert->outcome = g_strdup("could not be armed");
		return NULL;
	}
	reverts_watch(run->worker->queue->reverts, job);
	return revert;
}

/* On a busy disk a look takes longer, and then they come less often. */
static char *look(void *data, const GString *output)
{
	Run *run = data;
	gint64 now = g_get_monotonic_time();
	g_autofree char *line = NULL;
	bool fits;

	if (now < run->next_look)
		return NULL;
	spool_update(&run->spool, run->worker, output);
	line = outline_last_line(output, run->worker->job->config->masker);
	ticket_say(run->worker->ticket, 0, "running a command; %zu bytes of output%s%s",
		   output->len, *line ? ", last: " : "", line);
	fits = !run->scratch || scratch_account(run->scratch);
	run->next_look = now + MAX(LOOK_MICROSECONDS, 10 * (g_get_monotonic_time() - now));
	return fits ? NULL : g_strdup(OVERGROWN);
}

static Command describe_command(Run *run)
{
	const Worker *worker = run->worker;
	const Job *job = worker->job;
	int limit = job->config->shell.timeout_seconds;
	int left = job_has_slave(job) ? MAX(runner_seconds_left(&worker->host), 1) : limit;

	return (Command){
		.line = run->order->command,
		.folder = run->order->cwd,
		.keep_all = true,
		.network = job->caller->network,
		.uncaged = !order_is_caged(run->order, job->caller),
		.scratch = run->scratch ? scratch_path(run->scratch) : NULL,
		.timeout_seconds = MIN(left, limit),
		.timeout_key = left < limit ? "the job's timeout" : "shell.timeout_seconds",
		.cancel = ticket_cancellable(worker->ticket),
		.progress = look,
		.data = run,
	};
}

static char *describe_ending(const Run *run, const CommandResult *result)
{
	if (result->stopped)
		return g_strconcat("stopped by ", result->stopped, NULL);
	if (run->machine.ssh && result->status == 255)
		return g_strdup("exit 255: ssh did not get through, or lost the connection");
	return g_strdup_printf("exit %d", result->status);
}

static void take_result(const Run *run, CommandResult *result, bool ended)
{
	Job *job = run->worker->job;
	ShellState *state = &job->work.shell;

	/* It may have printed a secret that was set while it ran. */
	worker_reread_secrets(run->worker);
	outline_clean(result->output, job->config->masker);
	strv_foreach(line, result->notes)
		job_warn(job, "%s", *line);
	if (result->obstacle)
		job_warn(job, "%s", result->obstacle);
	if (run->scratch && !scratch_account(run->scratch) && !result->stopped)
		result->stopped = g_strdup(OVERGROWN);
	if (run->scratch) {
		g_autofree char *names = scratch_describe(run->scratch);

		text_take(&state->scratch, mask_text(job->config->masker, names));
	}
	text_take(&state->ending, ended ? describe_ending(run, result) : NULL);
}

static bool execute(Run *run, CommandResult *result, GError **error)
{
	Worker *worker = run->worker;
	const Job *job = worker->job;
	const Order *order = run->order;
	bool in_place = !job_has_slave(job) || !order_is_caged(order, job->caller);
	Revert *revert = NULL;
	Command command;
	bool ran;

	if (!shell_begin(worker, in_place, !order->host, error) ||
	    (order->revert && !(revert = arm(run, error))))
		return false;
	run->machine.run = in_place ? NULL : shell_run_in_workspace;
	run->machine.data = worker;
	worker_clock(worker);
	command = describe_command(run);
	ticket_say(worker->ticket, 0, "running a command");
	ran = machine_run(worker->config, worker->cage, &run->machine, &command, result, error);
	/* A slave hears of an interrupted command only when its job goes on. */
	spool_end(&run->spool, worker, ran || !job_has_slave(job));
	take_result(run, result, ran);
	if (revert)
		revert->ready = true;
	/* The time runs, so whoever waits for a slave's job must hear of it now. */
	if (revert && job_has_slave(job) && worker_save(worker))
		ticket_alert(worker->ticket);
	return ran;
}

static Scratch *open_scratch(const Worker *worker, GError **error)
{
	const Job *job = worker->job;

	return scratch_open(worker->queue->cleaner, job->config, job->caller,
			    job_has_slave(job) ? job->id : NULL, error);
}

static bool run_locally(Run *run, CommandResult *result, GError **error)
{
	Worker *worker = run->worker;
	bool heavy = kinds_is_heavy(&worker->config->shell, run->order->command);
	g_autoptr(Scratch) scratch = run->scratch = open_scratch(worker, error);
	bool ran = scratch && (!heavy || ticket_take_turn(worker->ticket, error)) &&
		   execute(run, result, error);

	ticket_end_turn(worker->ticket);
	return ran;
}

bool shell_run(Worker *worker, const Order *order, CommandResult *result, GError **error)
{
	Job *job = worker->job;
	Run run = { worker, order, { .env = (Strings)job->caller->env, .loose = order->revert } };
	g_auto(GStrv) secrets = NULL;

	if (!ask_leave(worker, order, error) ||
	    !make_secrets(worker, (Strings)order->new_secrets, error))
		return false;
	vault_export(job->config, job->caller, (Strings)order->secrets, &secrets);
	vault_export(job->config, job->caller, (Strings)order->new_secrets, &secrets);
	run.machine.secrets = (Strings)secrets;
	if (!order->host)
		return run_locally(&run, result, error);
	run.machine.ssh = record_find(worker->config->shell.hosts, order->host);
	return execute(&run, result, error);
}

/* ---- For a slave ---- */

/* A slave has no job tools, so it pages with the shell. */
static void keep_for_slave(const Worker *worker, const GString *output, GString *out)
{
	g_autofree char *name = g_strdup_printf("output-%d.txt", worker->job->work.shell.count);
	g_autoptr(Scratch) scratch = open_scratch(worker, NULL);

	if (scratch && scratch_put(scratch, name, output))
		g_string_append_printf(out, "\n[all of it: $SCRATCH/%s]", name);
}

/* No time is told: a repeated command must give the same text, or the guards would miss it. */
bool shell_serve(const Call *call, const Order *order, GString *out, GError **error)
{
	Worker *worker = call->job_context->data;
	const ShellState *state = &worker->job->work.shell;
	gsize limit = call->output_limit - MIN(call->output_limit, FRAME_BYTES);
	g_auto(CommandResult) result = { 0 };
	g_autofree char *outline = NULL;
	bool cut;

	if (!shell_run(worker, order, &result, error))
		return false;
	g_string_append(out, state->ending);
	strv_foreach(name, order->new_secrets)
		g_string_append_printf(out, "\n$%s is stored; to use it again, name it in secrets",
				       *name);
	strv_foreach(line, result.notes)
		g_string_append_printf(out, "\nwarning: %s", *line);
	if (result.obstacle)
		g_string_append_printf(out, "\nwarning: %s", result.obstacle);
	if (order->revert)
		g_string_append(out, "\nrevert: armed; only the user can confirm the change");
	if (state->scratch && !order->host)
		g_string_append_printf(out, "\nscratch: %s", state->scratch);
	outline = outline_shorten(result.output, limit);
	cut = !g_str_equal(outline, result.output->str);
	if (*g_strchomp(outline))
		g_string_append_printf(out, "\n%s", outline);
	if (cut)
		keep_for_slave(worker, result.output, out);
	return true;
}
