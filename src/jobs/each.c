#include "jobs/each.h"

#include "jobs/admission.h"
#include "jobs/attempt/amendments.h"
#include "jobs/record/item.h"
#include "jobs/record/items.h"
#include "jobs/worker/chain.h"

/* When so many fail alike and none succeeds, the fault is the task's or the check's. */
#define ALIKE_FAILURES 5

#define NAP_MILLISECONDS 250
#define BAR_WIDTH 10

/* In view of what the jobs before this one hold. False if that ends the job. */
static bool make_items(Worker *worker)
{
	Job *job = worker->job;
	g_autoptr(Changes) below = chain_list_awaited(worker->queue, job);
	g_autoptr(Changes) none = changes_new();
	g_autoptr(Workspace) workspace = workspace_new(&worker->tree);
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) paths = NULL;

	workspace_show(workspace, below, none, 0);
	paths = each_list_files(&job->order, workspace_cage(workspace), NULL, &error);
	if (!paths)
		job_end(job, JOB_FAILED, "no_change", error->message);
	items_add(job, (Strings)paths);
	return paths;
}

/* ---- An item's end ---- */

static void count_streak(Work *work, const Item *item)
{
	if (work->streak < 0 || item->state == ITEM_SKIPPED)
		return;
	if (item->state == ITEM_DONE ||
	    (work->streak > 0 && g_strcmp0(item->reason, work->streak_reason) != 0))
		work->streak = -1;
	else
		work->streak++;
	text_set(&work->streak_reason, item->reason);
}

/* `reason` and `problem` are NULL unless it has failed. */
static void settle(Job *job, Item *item, ItemState state, const char *reason, const char *problem)
{
	static const char *const words[] = { [ITEM_DONE] = "done", "skipped", "failed" };

	item->state = state;
	text_set(&item->reason, reason);
	text_take(&item->problem, problem ? text_excerpt(problem, 200) : NULL);
	count_streak(&job->work, item);
	job_log(job, "%s: %s%s%s%s%s", job_shorten(job, item->path), words[state],
		problem ? ": " : "", problem ? item->problem : "", item->job ? "; job " : "",
		item->job ? item->job : "");
}

/* Two items that ran side by side may hold different changes to a file that they share. */
static bool fits_held(const Changes *held, const Changes *more)
{
	for (guint i = 0; i < more->len; i++) {
		const Change *change = more->pdata[i], *earlier = changes_find(held, change->path);

		if (earlier && g_strcmp0(earlier->new_hash, change->old_hash) != 0)
			return false;
	}
	return true;
}

static void take_changes(Changes *into, const Changes *changes, Item *item)
{
	for (guint i = 0; i < changes->len; i++)
		text_set(&item->changed, changes_append(into, changes->pdata[i])->path);
}

static void take_success(Job *job, Item *item, const Job *child)
{
	Work *work = &job->work;
	const Attempt *kept = work_attempt(&child->work, child->work.kept);
	const char *name = job_shorten(job, item->path);

	if (!fits_held(work->held, child->work.held)) {
		settle(job, item, ITEM_FAILED, "conflict", "another item changed the same file");
		return;
	}
	take_changes(work->held, child->work.held, item);
	work_replace(&work->held, changes_net(work->held));
	if (child->work.held_because)
		text_set(&work->held_because, child->work.held_because);
	strv_foreach(warning, child->work.warnings)
		job_warn(job, "%s: %s", name, *warning);
	strv_foreach(warning, kept ? kept->warnings : NULL)
		job_warn(job, "%s: %s", name, *warning);
	settle(job, item, kept ? ITEM_DONE : ITEM_SKIPPED, NULL, NULL);
}

/* No further item would fare better, and this one is not at fault. */
static bool lacks_model(const Job *child)
{
	return child->state == JOB_FAILED && !child->work.escalation.slave &&
	       strv_has(STRINGS("backend", "model_not_loaded", "login", "unknown_model"),
			child->work.reason);
}

static void take_outcome(Job *job, Item *item, const Job *child)
{
	const Work *work = &child->work;
	bool check_tells = work->check.lines && g_strcmp0(work->reason, "check_failed") == 0;

	if (lacks_model(child) && !job_has_ended(job))
		job_end(job, JOB_FAILED, work->reason, work->detail);
	if (child->state == JOB_DONE)
		take_success(job, item, child);
	else if (lacks_model(child) || (child->state == JOB_CANCELLED && job_has_ended(job)))
		item->state = ITEM_WAITING;
	else
		settle(job, item, ITEM_FAILED, work->reason ?: "cancelled",
		       check_tells ? work->check.lines : work->detail ?: "it was cancelled");
}

static void take_over(Job *job, Item *item, const Job *child)
{
	Work *work = &job->work;

	work->progress.rounds += child->work.progress.rounds;
	work->progress.calls += child->work.progress.calls;
	work->progress.tokens += child->work.progress.tokens;
	work->questions = MAX(work->questions, child->work.questions);
	if (child->work.model)
		text_set(&work->model, child->work.model);
	progress_add_agent(&work->progress.agent, &child->work.progress.agent);
	item->escalated = child->work.escalation.slave;
	if (item->escalated)
		text_set(&work->escalation.slave, child->work.escalation.slave);
	item->seconds = child->work.progress.seconds;
	take_changes(work->changes, child->work.changes, item);
	take_outcome(job, item, child);
}

/* Returns whether the item, which was started, is so no longer. */
static bool collect(Worker *worker, Item *item)
{
	Queue *queue = worker->queue;
	g_autoptr(GError) error = NULL;
	g_autoptr(Job) child = NULL;

	if (board_has(queue->board, item->job))
		return false;
	child = job_load(queue->store, worker->job->config, item->job, false, &error);
	if (child && job_has_ended(child))
		take_over(worker->job, item, child);
	else if (error_is(error, ERR_NOT_FOUND))
		item->state = ITEM_WAITING; /* a crash came before it was stored */
	else if (error)
		settle(worker->job, item, ITEM_FAILED, "not_run", error->message);
	return item->state != ITEM_STARTED;
}

static bool collect_all(Worker *worker)
{
	bool has_news = false;

	items_foreach(item, &worker->job->work) has_news |=
		item->state == ITEM_STARTED && collect(worker, item);
	return has_news;
}

/* ---- An item's start ---- */

static bool start_child(Worker *worker, const Item *item, GError **error)
{
	Queue *queue = worker->queue;
	g_autoptr(Job) child = item_draft(worker->job, item, error);
	g_auto(Room) room = { 0 };

	if (!child || !queue_reserve(queue, &room, error))
		return false;
	child->work.usual_seconds = worker->job->work.usual_seconds;
	LOCK(queue);
	return admission_start(queue, g_steal_pointer(&child), NULL, error);
}

/* With no check to ask for more, a model would only invent something for an empty file. */
static bool is_void(const Worker *worker, const Item *item)
{
	struct stat status;
	g_autofree char *real = cage_resolve(worker->cage, item->path, &status, NULL);

	return real && status.st_size == 0 && !worker->job->order.check;
}

/* The id is stored first, so that no crash leaves a running item that this job does not know. */
static void start(Worker *worker, Item *item)
{
	g_autoptr(GError) error = NULL;

	text_take(&item->job, is_void(worker, item) ? NULL : text_random(JOB_ID_LENGTH));
	if (!item->job) {
		settle(worker->job, item, ITEM_SKIPPED, NULL, NULL);
		return;
	}
	item->state = ITEM_STARTED;
	if (!worker_save_lazily(worker) || start_child(worker, item, &error) ||
	    error_is(error, ERR_UNAVAILABLE))
		return;
	g_clear_pointer(&item->job, g_free);
	settle(worker->job, item, ITEM_FAILED, "not_run", error->message);
}

/* Those that have never run come before those that run again. */
static Item *choose_next(const Work *work)
{
	Item *again = NULL;

	items_foreach(item, work)
	{
		if (item->state == ITEM_WAITING && !item->reason)
			return item;
		again = !again && item->state == ITEM_WAITING ? item : again;
	}
	return again;
}

/* ---- Steps ---- */

static void describe(Worker *worker)
{
	const Job *job = worker->job;
	ItemCount count = items_count(&job->work);
	double left = items_estimate_left(&job->work, items_count_abreast(job));
	g_autofree char *time = text_duration(MAX(left, 1));
	g_autoptr(GString) text = g_string_new("[");

	for (int i = 0; i < BAR_WIDTH; i++)
		g_string_append_c(text, i < count.ended * BAR_WIDTH / count.all ? '#' : '-');
	g_string_append_printf(text, "] %d of %d files", count.ended, count.all);
	if (left > 0)
		g_string_append_printf(text, ", about %s left", time);
	items_foreach(item, &job->work)
	{
		g_auto(Standing) standing = { 0 };

		if (item->state != ITEM_STARTED)
			continue;
		board_look(worker->queue->board, item->job, &standing);
		g_string_append_printf(text, "; %s: %s", job_shorten(job, item->path),
				       standing.activity ?: "waiting");
		break;
	}
	ticket_say(worker->ticket, 0, "%s", text->str);
}

static void await_item(Worker *worker)
{
	while (!collect_all(worker) && !ticket_interrupts(worker->ticket, false)) {
		describe(worker);
		board_nap(worker->queue->board, worker->job->id, NAP_MILLISECONDS);
	}
}

static void take_orders(Worker *worker)
{
	Job *job = worker->job;
	Work *work = &job->work;
	g_autoptr(GPtrArray) amendments = amendments_load(worker);

	for (guint i = 0; amendments && i < amendments->len; i++, work->amendments++)
		text_take(&work->progress.task, g_strconcat(work->progress.task, "\n\n",
							    *(GStrv)amendments->pdata[i], NULL));
	strv_foreach(file, work->attach)
		strv_add(&job->order.files, *file);
	g_clear_pointer(&work->attach, g_strfreev);
	work->restart = false;
}

static bool end_if_due(Job *job)
{
	ItemCount count = items_count(&job->work);

	if (count.ended == count.all)
		job_end(job, count.by_state[ITEM_FAILED] ? JOB_FAILED : JOB_DONE,
			count.by_state[ITEM_FAILED] ? "items_failed" : NULL, NULL);
	else if (job->work.streak >= ALIKE_FAILURES)
		job_end(job, JOB_FAILED, "items_alike",
			"the first " G_STRINGIFY(
				ALIKE_FAILURES) " files all failed alike, so it stopped");
	return job_has_ended(job);
}

/* Storing the job takes time for each of its files, so one item's end is stored with the next
 * start. */
void each_step(Worker *worker)
{
	Job *job = worker->job;
	bool has_waited = false;

	take_orders(worker);
	if (job->work.items->len == 0 && (!chain_may_follow(worker) || !make_items(worker)))
		return;
	do {
		Item *next = choose_next(&job->work);

		if (end_if_due(job))
			return;
		if (next &&
		    items_count(&job->work).by_state[ITEM_STARTED] < items_count_abreast(job)) {
			start(worker, next);
			has_waited = false;
		} else if (has_waited) {
			return;
		} else {
			await_item(worker);
			take_orders(worker);
			worker_reread_secrets(worker);
			has_waited = true;
		}
	} while (!job_has_ended(job) && !ticket_interrupts(worker->ticket, false));
}

void each_finish(Worker *worker)
{
	Board *board = worker->queue->board;

	board_steer_items(board, worker->job->id, STEER_CANCEL);
	items_foreach(item, &worker->job->work)
	{
		while (item->state == ITEM_STARTED && board_nap(board, item->job, NAP_MILLISECONDS))
			;
	}
	collect_all(worker);
}
