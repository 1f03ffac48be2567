#include "jobs/worker.h"

#include "base/log.h"
#include "config/secrets.h"
#include "jobs/audit.h"
#include "jobs/check.h"
#include "jobs/direct/direct.h"
#include "jobs/direct/shell.h"
#include "jobs/ledger.h"
#include "jobs/receipt.h"
#include "model/models.h"

#define SAVE_AGAIN_MICROSECONDS (G_USEC_PER_SEC / 4)

static void open_agent(Worker *worker, const SlaveConfig *slave, GPtrArray *messages)
{
	Job *job = worker->job;
	const Order *order = &job->order;
	const Limits *limits = &job->config->limits;

	worker->agent = (Agent){
		.id = job->id,
		.state = &job->work.agent,
		.progress = &job->work.progress,
		.slave = slave,
		.profile = &worker->profile,
		.call = { .config = job->config,
			  .toolbox = worker->toolbox,
			  .services = worker->queue->services,
			  .caller = job->caller,
			  .cage = worker->cage },
		.job_context = { .job = job->id,
				 .session = order->session,
				 .replace = ledger_replace,
				 .data = worker },
		.reasoning = order->reasoning ? order->reasoning : slave->reasoning,
		.max_tokens = order->max_tokens ? order->max_tokens : limits->max_tokens,
		.timeout_seconds = order->timeout ? order->timeout : limits->job_timeout_seconds,
		.log = job->log,
		.reminder = order->check ? g_strdup_printf(CHECK_REMINDER, order->check) : NULL,
	};
	agent_open(&worker->agent, g_ptr_array_ref(messages));
}

Worker *worker_new(Queue *queue, Job *job, GPtrArray *messages, GError **error)
{
	g_autoptr(GPtrArray) taken = messages;
	g_autoptr(Worker) worker = g_new0(Worker, 1);
	const SlaveConfig *slave;

	worker->queue = queue;
	worker->job = job;
	worker->config = config_ref(job->config);
	worker->seconds_before = job->work.progress.seconds;
	worker->cage = job_enter(job, error);
	if (!worker->cage || !job_has_slave(job))
		return worker->cage ? g_steal_pointer(&worker) : NULL;
	slave = models_find_slave(job->config, (Strings)job->caller->slaves, job->order.slave_type,
				  error);
	worker->toolbox = slave ? toolbox_rebuild(queue->toolbox, job->config, slave) : NULL;
	if (!worker->toolbox)
		return NULL;
	open_agent(worker, slave, taken);
	return g_steal_pointer(&worker);
}

void worker_free(Worker *worker)
{
	agent_close(&worker->agent);
	target_clear(&worker->target);
	profile_clear(&worker->profile);
	g_free(worker->remembered);
	g_clear_pointer(&worker->cage, cage_unref);
	g_clear_pointer(&worker->toolbox, toolbox_unref);
	config_unref(worker->config);
	g_free(worker);
}

void worker_clock(Worker *worker)
{
	worker->job->work.progress.seconds =
		worker->seconds_before + ticket_seconds(worker->ticket);
}

static bool try_save(Worker *worker, bool lazily)
{
	Agent *agent = job_has_slave(worker->job) ? &worker->agent : NULL;
	g_autoptr(GError) error = NULL;
	g_autofree char *trouble = NULL;

	worker_clock(worker);
	if ((lazily ? job_save_lazily : job_save)(worker->queue->store, worker->job, agent,
						  &error)) {
		queue_announce(worker->queue, worker->job, (Event){ .kind = EVENT_JOB });
		return true;
	}
	trouble = g_strdup_printf("it goes on when it can be stored: %s", error->message);
	ticket_report_trouble(worker->ticket, trouble);
	return false;
}

/* Whether to try storing again, after a pause. */
static bool wait_for_disk(Worker *worker)
{
	g_usleep(SAVE_AGAIN_MICROSECONDS);
	return ticket_halt(worker->ticket) != HALT_SHUTDOWN;
}

static bool save(Worker *worker, bool lazily)
{
	while (!try_save(worker, lazily)) {
		if (!wait_for_disk(worker))
			return false;
	}
	return true;
}

bool worker_save(Worker *worker)
{
	return save(worker, false);
}

bool worker_confirm(Worker *worker, const char *question, const char *details, GError **error)
{
	Job *job = worker->job;
	g_autofree char *masked_question = NULL;
	g_autofree char *masked_details = NULL;

	if (!job_needs_leave(job))
		return true;
	masked_question = mask_text(job->config->masker, question);
	masked_details = mask_text(job->config->masker, details ? details : "");
	job_log(job, "question: %s\n%s", masked_question, masked_details);
	job->work.questions++;
	worker_save(worker);
	ticket_ask(worker->ticket, job->work.questions, masked_question, masked_details);
	queue_announce(worker->queue, job, (Event){ .kind = EVENT_JOB });
	worker->declined = !ticket_await_answer(worker->ticket, error);
	return !worker->declined;
}

static char *attach(Worker *worker, Strings files)
{
	g_auto(GStrv) cut = NULL;
	char *text = agent_attach(&worker->agent, files, &cut);
	g_autofree char *names = strv_join((Strings)cut, ", ");

	if (cut)
		job_warn(worker->job, "the model's context did not hold all of %s", names);
	return text;
}

static GPtrArray *load_amendments(const Worker *worker)
{
	return store_rows(
		worker->queue->store, NULL,
		"SELECT text FROM amendments WHERE job = ? ORDER BY rowid LIMIT -1 OFFSET ?", "si",
		worker->job->id, worker->job->work.amendments);
}

/* What the master has said since the last step. A running round's calls come first. */
static bool take_orders(Worker *worker)
{
	Job *job = worker->job;
	Work *work = &job->work;
	g_autoptr(GPtrArray) amendments = NULL;
	g_auto(GStrv) files = NULL;
	bool restart = work->restart;

	if (work->agent.step == STEP_CALL && !restart)
		return true;
	/* Files are fitted to the context, which only the server knows. */
	if (work->attach && !ask_probe(worker))
		return false;
	if (restart)
		agent_restart(&worker->agent, work->afresh);
	work->restart = false;
	files = g_steal_pointer(&work->attach);
	strv_foreach(file, files)
		strv_add(&job->order.files, *file);
	amendments = load_amendments(worker);
	for (guint i = 0; amendments && i < amendments->len; i++, work->amendments++) {
		bool shows_files = i + 1 == amendments->len && worker->agent.messages->len > 0;
		g_autofree char *attached = attach(worker, shows_files ? (Strings)files : NULL);

		agent_amend(&worker->agent, *(GStrv)amendments->pdata[i], attached);
		if (!restart) /* it may ask for more than the check knows of */
			job->order.stop_on_pass = false;
	}
	return true;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       memcmp(&a->st_ctim, &b->st_ctim, sizeof a->st_ctim) == 0;
}

void worker_reread_secrets(Worker *worker)
{
	Job *job = worker->job;
	g_autofree char *path = secrets_locate(job->config->path);
	struct stat status = { 0 };

	stat(path, &status);
	if (!is_same_file(&status, &worker->secrets) && job_reread_secrets(job))
		worker->secrets = status;
	worker->agent.call.config = job->config;
}

/* What the job that this one follows has to say; NULL, ending this job, when that one failed. */
static char *hear_predecessor(Worker *worker)
{
	Job *job = worker->job;
	g_autoptr(Job) earlier = NULL;
	g_autofree char *detail = NULL;
	GString *receipt;

	if (!job->order.after)
		return g_strdup("");
	earlier = job_load(worker->queue->store, job->config, job->order.after, false, NULL);
	if (!earlier || !job_is(earlier, "done") || earlier->work.undone) {
		detail = g_strdup_printf("job %s, which it follows, failed or was undone",
					 job->order.after);
		job_end(job, "failed", "dependency", detail);
		return NULL;
	}
	receipt = g_string_new("The step before yours ended so:\n");
	receipt_append_brief(receipt, earlier);
	return g_string_free(g_string_append(receipt, "\n\n"), FALSE);
}

static void begin(Worker *worker)
{
	Job *job = worker->job;
	g_autofree char *earlier = hear_predecessor(worker);
	g_autoptr(GString) before = g_string_new(earlier);
	g_autofree char *after = NULL;
	g_autofree char *files = NULL;

	if (!earlier || !ask_probe(worker) || !check_before(worker))
		return;
	after = check_introduce(job);
	files = attach(worker, (Strings)job->order.files);
	g_string_append(before, files);
	if (job->order.material)
		g_string_append_printf(before, "%s\n\n", job->order.material);
	agent_begin(&worker->agent, before->str, after);
	log_line("job %s started: %s on %s", job->id, job->order.slave_type, worker->target.model);
}

/* What the agent should know of the job, which a correction or a check may have changed. */
static void brief(Worker *worker)
{
	const Job *job = worker->job;
	Agent *agent = &worker->agent;

	agent->ran_commands = job->work.shell.count > 0;
}

/* What a call did before a restart is never done again. */
static void make_call(Worker *worker)
{
	const char *recalled = shell_recall(worker);

	agent_call(&worker->agent, recalled ? recalled : ledger_recall(worker->job));
}

static void step(Worker *worker)
{
	Agent *agent = &worker->agent;

	brief(worker);
	if (agent->messages->len == 0)
		begin(worker);
	else if (agent->state->step == STEP_CALL)
		make_call(worker);
	else if (agent->state->step == STEP_ANSWERED)
		check_answer(worker);
	else if (agent->state->step == STEP_STOPPED)
		check_leftovers(worker);
	else if (check_is_due(worker))
		check_progress(worker);
	else if (ask_probe(worker))
		ask_model(worker);
}

static void review(Worker *worker)
{
	Job *job = worker->job;
	const Tool *tool =
		job->order.reviewer ? toolbox_find(worker->toolbox, job->order.reviewer) : NULL;
	char **answer = &job->work.progress.answer;

	if (tool && tool->review && *answer)
		text_take(answer, tool->review(&worker->agent.call, job->order.material, *answer));
}

static void announce_end(Worker *worker)
{
	g_autoptr(GString) gist = g_string_new(NULL);

	receipt_append_brief(gist, worker->job);
	queue_announce(worker->queue, worker->job,
		       (Event){ .kind = EVENT_JOB_ENDED,
				.text = gist->str,
				.outcome = worker->job->state });
}

/* A job is not done while the master has said more. */
static bool must_go_on(Worker *worker)
{
	g_autoptr(GPtrArray) unread = job_is(worker->job, "done") ? load_amendments(worker) : NULL;

	if (!unread || unread->len == 0)
		return false;
	worker->job->state = "running";
	return true;
}

/* Stores the end and leaves the board in one go, unless the master has just said more. */
static bool try_leave(Worker *worker)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->queue->lock);
	const Job *job = worker->job;

	if (must_go_on(worker) || !try_save(worker, job->work.shell.brief))
		return false;
	ticket_remove(g_steal_pointer(&worker->ticket));
	if (!job->work.shell.brief)
		announce_end(worker);
	return true;
}

static void finish(Worker *worker)
{
	Job *job = worker->job;
	const Progress *state = &job->work.progress;
	const char *reason = job->work.reason;
	g_autofree char *time = text_duration(state->seconds);

	review(worker);
	if (job_has_slave(job) && job->work.shell.count > 0)
		scratch_drop(worker->queue->cleaner, job->id);
	log_line("job %s %s%s%s%s after %s, %d round%s", job->id, job->state, reason ? " (" : "",
		 reason ? reason : "", reason ? ")" : "", time, state->rounds,
		 text_plural(state->rounds));
	while (!try_leave(worker) && job_has_ended(job) && wait_for_disk(worker))
		;
}

/* Returns false when the job is to stop here, for the next gateway. */
static bool advance(Worker *worker)
{
	Job *job = worker->job;
	Halt halt;

	worker->backend = ticket_hold(worker->ticket);
	if (worker->backend) {
		job->state = "running";
		worker_clock(worker);
		worker_reread_secrets(worker);
		if (!job_has_slave(job))
			direct_step(worker);
		else if (take_orders(worker))
			step(worker);
		ask_remember(worker);
		/* Whatever has an effect is stored for good before it, and all of this with it. */
		return job_has_ended(job) || save(worker, true);
	}
	halt = ticket_halt(worker->ticket);
	if (halt != HALT_SHUTDOWN)
		job_end(job, "cancelled", halt == HALT_CLIENT_GONE ? "client_gone" : NULL, NULL);
	return halt != HALT_SHUTDOWN;
}

/* Accounts for what a crash left open. */
static void recover(Worker *worker)
{
	const Job *job = worker->job;

	if (job->work.check.stash || job->work.shell.count > 0)
		command_recover(job->config);
	if (!job_has_slave(job))
		return;
	ledger_recover(worker);
	check_recover(worker);
	shell_recover(worker);
}

void worker_run(void *data, void *unused)
{
	g_autoptr(Job) job = ((Worker *)data)->job;
	g_autoptr(Worker) worker = data;

	worker->agent.call.cancel = ticket_cancellable(worker->ticket);
	recover(worker);
	while (!job_has_ended(job) && advance(worker)) {
		if (job_has_ended(job) && !must_go_on(worker))
			finish(worker);
	}
	if (worker->ticket)
		ticket_remove(worker->ticket);
}
