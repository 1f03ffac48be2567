/* The master's side of apply.h: applying, discarding and undoing the changes of an ended job. */
#include "jobs/decide.h"

#include "jobs/admission.h"
#include "jobs/lookup.h"
#include "jobs/receipt/receipt.h"
#include "jobs/report.h"
#include "jobs/worker/chain.h"
#include "jobs/worker/save.h"
#include "jobs/worker/transfer.h"
#include "workspace/apply.h"

#define NAP_MILLISECONDS 100

/* job_control is no slow call, so that a cancel always gets through. job_result waits for more. */
#define CHECK_WAIT_SECONDS 5

static Job *load_ended(const Call *call, const char *id, const char *action, GError **error)
{
	g_autoptr(Job) job = lookup_job(call, id, error);
	g_autofree char *ask_owner =
		g_strdup_printf("have the owner run 'geselle jobs %s %s'", action, id);

	if (!job || !job_check_whole(job, error) || !job_check_at_rest(job, error))
		return NULL;
	if (!job_has_ended(job))
		error_set(error, ERR_CONFLICT, "job %s has not ended; wait for it, or cancel it",
			  id);
	else if (call->caller->approve && !g_str_equal(action, "discard"))
		error_advise(error, ERR_DENIED, ADVICE("log_in", ask_owner),
			     "that writes files, which the owner must allow here");
	else
		return g_steal_pointer(&job);
	return NULL;
}

/* Planning stores blobs, which may take the queue's lock, so the job is loaded again under it. */
static Job *load_unchanged(const Call *call, const Job *planned, GError **error)
{
	g_autoptr(Job) job = lookup_job(call, planned->id, error);
	g_autofree char *then = record_print(&work_record, &planned->work);
	g_autofree char *now = job ? record_print(&work_record, &job->work) : NULL;

	if (job && (!job_has_ended(job) || !g_str_equal(then, now))) {
		error_set(error, ERR_CONFLICT, "job %s has just been changed; look at it again",
			  job->id);
		return NULL;
	}
	return g_steal_pointer(&job);
}

/*
 * Takes `plan`, which is NULL after a failure. A site may be slow, so the commit goes without the
 * queue's lock. The open transfer keeps all others from changing the job meanwhile.
 */
static bool transfer(const Call *call, const Job *planned, Changes *taken, Strings paths,
		     bool undoes, GError **error)
{
	Queue *queue = call->services->queue;
	g_autoptr(Changes) plan = taken;
	LOCK(queue);
	g_autoptr(Job) job = plan ? load_unchanged(call, planned, error) : NULL;
	bool done;

	if (!job)
		return false;
	transfer_open(job, g_steal_pointer(&plan), paths, undoes);
	if (!save_job(queue->store, job, NULL, error))
		return false;
	g_clear_pointer(&locked, g_mutex_locker_free);
	done = transfer_commit(queue, job, error);
	locked = g_mutex_locker_new(&queue->lock);
	job->work.accepted |= done && !undoes;
	/* Should this fail, the next gateway finds the transfer open, and notes it. */
	done &= save_job(queue->store, job, NULL, done ? error : NULL);
	queue_announce(queue, job, (Event){ .kind = EVENT_JOB });
	return done;
}

static void report(const Call *call, const Job *job, const char *deed, const Changes *changes,
		   GString *out)
{
	g_autoptr(Job) now = lookup_job(call, job->id, NULL);
	g_autoptr(Changes) files = changes_pick(changes, false);
	g_autoptr(Changes) net = changes_net(
		now && now->work.changes->len > job->work.changes->len ? files : changes);

	/* WordPress has only now given new items their ids, and may have altered any. */
	for (guint i = job->work.changes->len; now && i < now->work.changes->len; i++) {
		if (change_is_on_site(now->work.changes->pdata[i]))
			changes_append(net, now->work.changes->pdata[i]);
	}
	report_note(call, job, deed);
	g_string_append_printf(out, "%sjob %s: %s\n", out->len ? "\n" : "", job->id, deed);
	receipt_append_files(out, job, deed, net);
	strv_foreach(warning, now ? now->work.warnings : NULL) {
		if (!strv_has((Strings)job->work.warnings, *warning))
			g_string_append_printf(out, "\nwarning: %s", *warning);
	}
}

static bool choose_held(const Job *job, const char *names, GStrv *paths, GError **error)
{
	if (job->work.held->len == 0 || !job_has_slave(job))
		return error_advise(
			error, ERR_CONFLICT,
			ADVICE("look_again", job->work.changes->len
						     ? "it has been applied, and undo takes it back"
						     : "its receipt says what it did"),
			"job %s holds no change", job->id);
	return transfer_parse_names(job, names, job->work.held, paths, error);
}

/* The job's worker does that, as it would have when the job ended. */
static bool start_check(const Call *call, const Job *planned, GError **error)
{
	Queue *queue = call->services->queue;
	LOCK(queue);
	Job *job = load_unchanged(call, planned, error);

	if (!job)
		return false;
	job->work.apply_asked = job->handed_out = job->may_queue = true;
	job->work.person_applies = call->caller->terminal;
	job_end(job, JOB_QUEUED, NULL, NULL);
	return admission_start(queue, job, NULL, error);
}

/* One job of a chain that is to be applied. */
typedef struct {
	Job *job;
	Strings paths;
	bool has_check; /* one that has passed on exactly this change */
	bool is_stale;	/* but on other files than those beneath it now */
	bool is_last;
} ChainStep;

static void step_clear(void *step)
{
	job_free(((ChainStep *)step)->job);
}

static bool check_and_apply(const Call *call, const ChainStep *step, GString *out, GError **error)
{
	const char *id = step->job->id;
	gint64 deadline = g_get_monotonic_time() + CHECK_WAIT_SECONDS * G_TIME_SPAN_SECOND;
	g_autoptr(Job) job = NULL;

	if (!start_check(call, step->job, error))
		return false;
	while (board_nap(call->services->queue->board, id, NAP_MILLISECONDS) &&
	       g_get_monotonic_time() < deadline)
		;
	job = lookup_job(call, id, error);
	if (!job)
		return false;
	if (job->state == JOB_DONE && job->work.held->len == 0) {
		report(call, job, "applied", step->job->work.held, out);
		return true;
	}
	if (step->is_last || job->state == JOB_FAILED)
		return report_recount(call, id, g_string_truncate(out, 0), error);
	return error_set(error, ERR_CONFLICT,
			 "job %s, an earlier step, is checked again first; wait for it, and then "
			 "apply this job again",
			 id);
}

/* Each item had a check of its own, which the job as a whole cannot run again. */
static bool refuse_merged_items(const WorkTree *tree, const Job *job, const Changes *chosen,
				GError **error)
{
	g_auto(GStrv) names = NULL;
	g_autofree char *all = NULL, *list = NULL;

	for (guint i = 0; i < chosen->len; i++) {
		g_autoptr(Changes) one = changes_new();
		const Change *change = changes_append(one, chosen->pdata[i]);
		bool merged = false;
		g_autoptr(Changes) plan = apply_plan(tree, one, &merged, NULL);

		if (plan && merged)
			strv_add(&names, job_shorten(job, change->path));
	}
	all = strv_join((Strings)names, ", ");
	list = text_excerpt(all, 1000);
	return error_set(error, ERR_CONFLICT,
			 "nothing was applied, as these files were changed after their check: %s; "
			 "discard those by name, apply the rest, and run the task again for them",
			 list);
}

static bool apply_step(const Call *call, const ChainStep *step, GString *out, GError **error)
{
	const Job *job = step->job;
	WorkTree tree = transfer_tree(call->services->queue, job);
	g_autoptr(Changes) chosen = transfer_select(step->paths, job->work.held);
	bool merged = false;
	g_autoptr(Changes) plan = apply_plan(&tree, chosen, &merged, error);

	if (plan && merged && job->order.each && job->order.check)
		return refuse_merged_items(&tree, job, chosen, error);
	if (plan && step->has_check && (merged || step->is_stale))
		return check_and_apply(call, step, out, error);
	if (!transfer(call, job, g_steal_pointer(&plan), step->paths, false, error))
		return false;
	report(call, job, "applied", chosen, out);
	return true;
}

/* Takes `job`. All steps are added before the first is applied, which changes the files. */
static void add_step(const Call *call, GArray *steps, Job *job, Strings paths)
{
	Queue *queue = call->services->queue;
	const Attempt *kept = work_attempt(&job->work, job->work.kept);
	g_autoptr(Changes) chosen = transfer_select(paths, job->work.held);
	/* To apply a part, or a change that did not pass, is to overrule the check. */
	ChainStep step = { job, paths,
			   .has_check = job->order.check && kept && job->state == JOB_DONE &&
					chosen->len == kept->changes->len };

	if (step.has_check) {
		WorkTree tree = transfer_tree(queue, job);
		g_autoptr(Changes) below = chain_list_awaited(queue, job);
		g_autofree char *stamp = chain_stamp_base(&tree, job, below, call->cancel);

		step.is_stale = g_strcmp0(stamp, kept->check.stamp) != 0;
	}
	g_array_append_val(steps, step);
}

/* The held jobs that `job` builds on go with it, if all of it is wanted and they ended well. */
static bool add_holders(const Call *call, GArray *steps, const Job *job, bool whole, GError **error)
{
	g_auto(GStrv) unapplied = chain_list_unapplied(call->services->queue, job);

	strv_foreach(id_before, unapplied) {
		g_autoptr(Job) earlier = load_ended(call, *id_before, "apply", error);

		if (!earlier)
			return false;
		if (!whole || earlier->state != JOB_DONE)
			return error_set(error, ERR_CONFLICT,
					 "job %s builds on job %s, which is held; apply or discard "
					 "that first",
					 job->id, *id_before);
		add_step(call, steps, g_steal_pointer(&earlier), NULL);
	}
	return true;
}

/* So that a later step's conflict is found before an earlier step touches a file. */
static bool try_steps(const Call *call, const GArray *steps, GError **error)
{
	const Job *last = g_array_index(steps, ChainStep, steps->len - 1).job;
	WorkTree tree = transfer_tree(call->services->queue, last);
	g_autoptr(Changes) series = changes_new();

	for (guint i = 0; i < steps->len; i++) {
		const Changes *held = g_array_index(steps, ChainStep, i).job->work.held;

		for (guint k = 0; k < held->len; k++) {
			const Change *change = held->pdata[k];

			/* An earlier step may have had other roots. */
			if (change_is_on_site(change) ||
			    cage_judge(tree.cage, change->path) == ACCESS_WRITE)
				changes_append(series, change);
		}
	}
	if (apply_try(&tree, series, error))
		return true;
	g_prefix_error(error, "no step was applied: ");
	return false;
}

static bool apply_steps(const Call *call, GArray *steps, GString *out, GError **error)
{
	g_array_index(steps, ChainStep, steps->len - 1).is_last = true;
	if (steps->len > 1 && !try_steps(call, steps, error))
		return false;
	for (guint i = 0; i < steps->len; i++) {
		if (apply_step(call, &g_array_index(steps, ChainStep, i), out, error))
			continue;
		if (i > 0)
			g_prefix_error(error,
				       "the steps up to job %s are applied, but not job %s: ",
				       g_array_index(steps, ChainStep, i - 1).job->id,
				       g_array_index(steps, ChainStep, i).job->id);
		return false;
	}
	return true;
}

/* A step that had nothing to change, such as a review, stands for the steps before it. */
static bool only_ends_chain(const Call *call, const Job *job)
{
	const Work *work = &job->work;
	g_auto(GStrv) unapplied = chain_list_unapplied(call->services->queue, job);

	return unapplied && job->state == JOB_DONE && work->held->len == 0 &&
	       work->changes->len == 0 && work->withdrawals == 0;
}

bool decide_apply(const Call *call, const char *id, const char *names, GString *out, GError **error)
{
	g_autoptr(Job) job = load_ended(call, id, "apply", error);
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(ChainStep));
	g_auto(GStrv) paths = NULL;

	g_array_set_clear_func(steps, step_clear);
	if (!job)
		return false;
	if (text_is_blank(names) && only_ends_chain(call, job))
		return add_holders(call, steps, job, true, error) &&
		       (steps->len == 0 ? choose_held(job, NULL, &paths, error)
					: apply_steps(call, steps, out, error));
	if (!choose_held(job, names, &paths, error) ||
	    !add_holders(call, steps, job, !paths, error))
		return false;
	add_step(call, steps, g_steal_pointer(&job), (Strings)paths);
	return apply_steps(call, steps, out, error);
}

bool decide_discard(const Call *call, const char *id, const char *names, GString *out,
		    GError **error)
{
	Queue *queue = call->services->queue;
	LOCK(queue);
	g_autoptr(Job) job = load_ended(call, id, "discard", error);
	g_autoptr(Changes) chosen = NULL;
	g_auto(GStrv) paths = NULL;

	if (!job || !choose_held(job, names, &paths, error))
		return false;
	chosen = transfer_select((Strings)paths, job->work.held);
	transfer_release(job, (Strings)paths);
	job->work.withdrawals++;
	job->work.check.latest = CHECK_UNKNOWN;
	text_set(&job->fingerprint, "");
	job_log(job, "discarded: %u file%s", chosen->len, text_plural(chosen->len));
	if (!save_job(queue->store, job, NULL, error))
		return false;
	queue_announce(queue, job, (Event){ .kind = EVENT_JOB });
	report(call, job, "discarded", chosen, out);
	return true;
}

static bool explain_nothing(const Job *job, GError **error)
{
	g_autoptr(Changes) left = transfer_select(STRINGS("/"), job->work.changes);
	const char *hint = left->len ? "name files, or \".\" for all, to restore what its check "
				       "or commands changed"
			   : job->work.held->len ? "its change is not applied, and discard drops it"
						 : "its receipt says what it did";

	return error_advise(error, ERR_CONFLICT, ADVICE("look_again", hint),
			    "job %s has no edits to undo", job->id);
}

bool decide_undo(const Call *call, const char *id, const char *names, GString *out, GError **error)
{
	g_autoptr(Job) job = load_ended(call, id, "undo", error);
	g_autoptr(Changes) chosen = NULL;
	g_auto(GStrv) paths = NULL;
	WorkTree tree;

	if (!job || !transfer_parse_names(job, names, job->work.changes, &paths, error))
		return false;
	chosen = transfer_select((Strings)paths, job->work.changes);
	if (chosen->len == 0)
		return explain_nothing(job, error);
	tree = transfer_tree(call->services->queue, job);
	if (!transfer(call, job, apply_plan_undo(&tree, chosen, error), (Strings)paths, true,
		      error))
		return false;
	report(call, job, "undone", chosen, out);
	return true;
}
