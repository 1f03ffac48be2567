#include "jobs/reverts.h"

#include "base/log.h"
#include "commands/revert.h"
#include "commands/vault.h"
#include "jobs/record/journal.h"
#include "jobs/record/table.h"
#include "jobs/worker/inside.h"

/* Between two looks at a revert that stays open, the pause doubles from the first to the second. */
#define FIRST_PAUSE_SECONDS 2
#define MAX_PAUSE_SECONDS 600

typedef struct {
	char *job;
	guint index; /* among its reverts */
	gint64 time; /* Unix time */
	int pause;
} Look;

struct Reverts {
	Queue *queue;
	Config *config;
	GCancellable *stop;
	GThread *thread;

	GMutex lock;
	GCond changed;
	GQueue looks; /* the earliest first */
};

/* The job may be running, and then its record is the worker's: the outcome goes to the journal. */
static bool record(Queue *queue, const Job *job, const Revert *revert, const char *outcome,
		   GError **error)
{
	g_autofree char *entry = g_strdup_printf("%s: %s", revert->name, outcome);

	if (!journal_add(queue->store, job, "revert", entry, error))
		return false;
	queue_announce(queue, job, (Event){ .kind = EVENT_JOB });
	return true;
}

static bool find_machine(const Job *job, const Revert *revert, Machine *machine, GError **error)
{
	if (revert->host)
		machine->ssh = machine_find(job->config, STRINGS("*"), revert->host, error);
	return !revert->host || machine->ssh;
}

/* ---- Confirming ---- */

static bool refuse_lapsed(const Job *job, const char *outcome, GError **error)
{
	return !g_str_has_prefix(outcome, REVERT_LAPSED) ||
	       error_set(error, ERR_CONFLICT,
			 "too late: the revert of job %s was %s; make the change again", job->id,
			 outcome);
}

static bool confirm(Queue *queue, const Job *job, const Revert *revert, GError **error)
{
	Machine machine = { 0 };
	g_autofree char *outcome = NULL;

	if (!revert->ready && !job_has_ended(job))
		return error_set(
			error, ERR_CONFLICT,
			"the command of job %s is still running; wait for it, then confirm",
			job->id);
	if (find_machine(job, revert, &machine, error))
		outcome = revert_confirm(job->config, &machine, revert->name, error);
	return outcome && record(queue, job, revert, outcome, error) &&
	       refuse_lapsed(job, outcome, error);
}

bool reverts_confirm(Queue *queue, const Job *job, GError **error)
{
	const ShellState *shell = &job->work.shell;
	bool kept = !shell->revert_outcome || refuse_lapsed(job, shell->revert_outcome, error);

	for (guint i = 0; i < shell->reverts->len; i++) {
		const Revert *revert = shell->reverts->pdata[i];

		if (!revert->outcome)
			kept &= confirm(queue, job, revert, kept ? error : NULL);
	}
	return kept;
}

/* ---- Looking after timers ---- */

static void look_free(void *look)
{
	g_free(((Look *)look)->job);
	g_free(look);
}

static int compare_times(const void *a, const void *b, void *unused)
{
	return ((const Look *)a)->time > ((const Look *)b)->time ? 1 : -1;
}

static void plan(Reverts *reverts, Look look)
{
	LOCK(reverts);

	look.job = g_strdup(look.job);
	g_queue_insert_sorted(&reverts->looks, g_memdup2(&look, sizeof look), compare_times, NULL);
	g_cond_signal(&reverts->changed);
}

/* Returns whether the revert has ended, and that is stored. */
static bool rescue(const Reverts *reverts, const Job *job, const Revert *revert, GError **error)
{
	g_auto(GStrv) secrets = NULL;
	g_autofree char *outcome = NULL;
	Machine machine = { .env = (Strings)job->caller->env };
	RevertOrder order = { revert->name, revert->line, revert->folder };

	vault_export(job->config, job->caller, (Strings)revert->secrets, &secrets);
	machine.secrets = (Strings)secrets;
	return find_machine(job, revert, &machine, error) &&
	       revert_rescue(job->config, &machine, &order, reverts->stop, &outcome, error) &&
	       outcome && record(reverts->queue, job, revert, outcome, error);
}

static void take_look(Reverts *reverts, Look look)
{
	g_autoptr(Job) job = job_load(reverts->queue->store, reverts->config, look.job, true, NULL);
	const GPtrArray *all = job ? job->work.shell.reverts : NULL;
	const Revert *revert = all && look.index < all->len ? all->pdata[look.index] : NULL;
	g_autoptr(GError) error = NULL;

	if (!revert || !revert->line || revert->outcome || rescue(reverts, job, revert, &error))
		return;
	if (error && !error_is(error, ERR_CANCELLED))
		log_line("cannot look after the revert %s, and will try again: %s", revert->name,
			 error->message);
	look.pause = CLAMP(2 * look.pause, FIRST_PAUSE_SECONDS, MAX_PAUSE_SECONDS);
	look.time = time(NULL) + look.pause;
	plan(reverts, look);
}

/* The next look when its time has come; NULL when the gateway stops. */
static Look *await_look(Reverts *reverts)
{
	LOCK(reverts);

	while (!g_cancellable_is_cancelled(reverts->stop)) {
		const Look *next = g_queue_peek_head(&reverts->looks);
		gint64 seconds = next ? next->time - time(NULL) : G_MAXINT;

		if (seconds <= 0)
			return g_queue_pop_head(&reverts->looks);
		g_cond_wait_until(&reverts->changed, &reverts->lock,
				  g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND);
	}
	return NULL;
}

static void *keep_looking(void *reverts)
{
	for (Look *look; (look = await_look(reverts)); look_free(look))
		take_look(reverts, *look);
	return NULL;
}

static void plan_inherited(Reverts *reverts)
{
	g_autoptr(GPtrArray) rows = table_list_reverts(reverts->queue->store);

	for (guint i = 0; rows && i < rows->len; i++) {
		GStrv row = rows->pdata[i];

		plan(reverts, (Look){ row[0], (guint)g_ascii_strtoull(row[1], NULL, 10) });
	}
}

Reverts *reverts_start(Queue *queue, const Config *config)
{
	Reverts *reverts = g_new(Reverts, 1);

	*reverts = (Reverts){ queue, config_ref(config), g_cancellable_new() };
	g_mutex_init(&reverts->lock);
	g_cond_init(&reverts->changed);
	plan_inherited(reverts);
	reverts->thread = g_thread_new("reverts", keep_looking, reverts);
	return reverts;
}

void reverts_watch(Reverts *reverts, const Job *job)
{
	const GPtrArray *all = job->work.shell.reverts;
	const Revert *revert = all->pdata[all->len - 1];

	plan(reverts, (Look){ (char *)job->id, all->len - 1, revert->due + FIRST_PAUSE_SECONDS });
}

void reverts_stop(Reverts *reverts)
{
	{
		LOCK(reverts);

		g_cancellable_cancel(reverts->stop);
		g_cond_signal(&reverts->changed);
	}
	g_thread_join(reverts->thread);
	g_queue_clear_full(&reverts->looks, look_free);
	g_object_unref(reverts->stop);
	config_unref(reverts->config);
	g_cond_clear(&reverts->changed);
	g_mutex_clear(&reverts->lock);
	g_free(reverts);
}
