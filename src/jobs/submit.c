/* Taking an order: all that can be refused is refused here, before a token is spent. */
#include "cage/glob.h"
#include "jobs/admission.h"
#include "jobs/attempt/outside.h"
#include "jobs/attempt/reopen.h"
#include "jobs/each.h"
#include "jobs/lookup.h"
#include "jobs/queue.h"
#include "jobs/record/item.h"
#include "jobs/record/items.h"
#include "jobs/record/master.h"
#include "jobs/record/table.h"
#include "jobs/worker/output.h"
#include "jobs/worker/worker.h"
#include "model/server/models.h"
#include "runners/loop/runner.h"
#include "runners/spec.h"
#include "sandbox/command.h"

static bool check_files(const Cage *cage, Strings files, GError **error)
{
	strv_foreach(file, files) {
		g_auto(FileSpec) spec = { 0 };

		if (!spec_resolve(cage, *file, &spec, error))
			return error_locate(error, "files");
	}
	return true;
}

static bool check_edit(const Job *job, GError **error)
{
	return (!job->order.edit && !job->order.each) || job_can_write(job) ||
	       error_advise(error, ERR_INVALID,
			    ADVICE("choose_writer",
				   "leave out tool_names, or choose a slave type such as coder"),
			    "this job has no tool that changes files") ||
	       error_locate(error, job->order.each ? "each" : "edit");
}

static bool check_command(const Job *job, const Cage *cage, GError **error)
{
	const char *check = job->order.check ?: job->order.output_of;

	if (!check)
		return !job->order.stop_on_pass ||
		       error_set(error, ERR_INVALID, "'stop_on_pass' needs a 'check'; add one");
	if (mask_would_hide(job->config->masker, check, strlen(check)))
		return error_set(error, ERR_DENIED,
				 "the command holds a secret's value; list the secret under the "
				 "endpoint's 'secrets' and write $NAME");
	return cage_start(cage, error) && command_probe(job->config, error);
}

static bool choose_tools(const Toolbox *toolbox, const SlaveConfig *slave, Job *job, GError **error)
{
	Strings patterns = slave->endpoint ? master_list_patterns(job) : (Strings)slave->tools;
	g_auto(GStrv) all =
		toolbox_select_granted(toolbox, patterns, slave->endpoint ? FOR_MASTER : FOR_SLAVE,
				       (Strings)job->caller->sites);
	GStrv *tools = &job->work.agent.tools;

	if (!*all && job->order.kind != KIND_READING && !strv_is_empty((Strings)slave->tools))
		return error_set(error, ERR_INVALID,
				 "none of the tools of '%s' can work here; see 'geselle doctor'",
				 slave->name);
	strv_foreach(name, job->order.tool_names) {
		if (!strv_has((Strings)all, *name))
			return error_set_unknown(error, "tool", *name, (Strings)all);
	}
	*tools = g_new0(char *, 1);
	strv_foreach(name, job->order.kind == KIND_READING ? NULL : all) {
		if (!job->order.tool_names || strv_has((Strings)job->order.tool_names, *name))
			strv_add(tools, *name);
	}
	return true;
}

/* The root in which `path` is, or could be made; with `exists`, only where it is. */
static const char *find_root(const Cage *cage, Strings roots, const char *path, bool exists)
{
	g_autofree char *expanded = path_expand(path);

	strv_foreach(root, roots) {
		g_autofree char *full = g_canonicalize_filename(expanded, *root);
		g_autofree char *folder = g_path_get_dirname(full);
		g_autofree char *real = cage_resolve(cage, exists ? full : folder, NULL, NULL);

		if (real && path_is_within(real, *root))
			return *root;
	}
	return NULL;
}

/* The root that has `path` or, if that is a glob, the last folder that it names in full. */
static const char *find_existing(const Cage *cage, Strings roots, const char *path)
{
	const char *rest = path;
	g_autofree char *folder = glob_has_wildcard(path) ? glob_split(path, &rest) : NULL;
	const char *root = find_root(cage, roots, path, true);

	return root || rest == path ? root : find_root(cage, roots, folder, true);
}

/* Whether `path` belongs to the folder of `earlier`: it is held or is there, or is nowhere yet. */
static bool is_near(const Cage *cage, Strings roots, const Job *earlier, const char *path)
{
	const char *cwd = earlier->order.cwd;
	g_autofree char *expanded = path_expand(path);
	g_autofree char *full = g_canonicalize_filename(expanded, cwd);

	return path_is_within(full, cwd) &&
	       (changes_find(earlier->work.held, full) || find_existing(cage, STRINGS(cwd), path) ||
		!find_existing(cage, roots, path));
}

/* Whether the first path that the order is to change or read leaves it in the folder of `earlier`.
 */
static bool follows_in_place(const Cage *cage, Strings roots, const Order *order,
			     const Job *earlier)
{
	GStrv named = order->each ?: order->edit ?: order->files;
	g_auto(FileSpec) spec = { 0 };

	if (!earlier->order.cwd || !g_file_test(earlier->order.cwd, G_FILE_TEST_IS_DIR) ||
	    cage_judge(cage, earlier->order.cwd) == ACCESS_NONE)
		return false;
	if (strv_is_empty((Strings)named))
		return true;
	spec_parse(cage, named[0], &spec);
	return is_near(cage, roots, earlier, spec.path);
}

/*
 * With several roots, the folder of the step before; or the root that holds a path which the order
 * names; or else the first.
 */
static const char *choose_root(const Cage *cage, const Order *order, const Job *earlier)
{
	Strings roots = strv_is_empty(cage_roots(cage)) ? cage_read_roots(cage) : cage_roots(cage);
	g_auto(GStrv) paths = NULL;
	g_auto(GStrv) words = spec_list_path_words(order->task);
	const char *root = NULL;

	if (earlier && follows_in_place(cage, roots, order, earlier))
		return earlier->order.cwd;
	strv_foreach(entry, order->each)
		strv_add(&paths, *entry);
	strv_foreach(entry, order->edit)
		strv_add(&paths, *entry);
	strv_foreach(entry, order->files)
		strv_add(&paths, *entry);
	strv_foreach(word, words)
		strv_add(&paths, *word);
	for (int exists = true; exists >= false && !root; exists--) {
		for (Strings path = (Strings)paths; path && *path && !root; path++) {
			g_auto(FileSpec) spec = { 0 };

			spec_parse(cage, *path, &spec);
			if (exists)
				root = find_root(cage, roots, *path, true)
					       ?: find_existing(cage, roots, spec.path);
			else if (strchr(spec.path, '/'))
				root = find_root(cage, roots, spec.path, false);
		}
	}
	strv_foreach(first, root ? NULL : roots) {
		if (g_file_test(*first, G_FILE_TEST_IS_DIR) &&
		    cage_judge(cage, *first) != ACCESS_NONE)
			return *first;
	}
	return root;
}

/*
 * A job in the order's directory, and so under the configuration of the project there. It reads the
 * receipt of the job that it follows, and is as local as that.
 */
static Job *settle_in(const Call *call, const Order *order, GError **error)
{
	g_autoptr(Job) earlier = order->after ? lookup_job(call, order->after, error) : NULL;
	g_autoptr(Config) config = NULL;
	g_autoptr(Cage) cage = NULL;
	Order placed = *order;

	if (order->after && !earlier)
		return NULL;
	cage = order->cwd ? cage_enter(call->cage, order->cwd, error) : cage_ref(call->cage);
	if (!cage)
		return NULL;
	placed.cwd = (char *)cage_start(cage, NULL);
	if (!placed.cwd)
		placed.cwd = (char *)choose_root(cage, order, earlier);
	config = config_for_job(call->config, placed.cwd, earlier && earlier->config->local_only);
	return job_new(config, call->caller, &placed, error);
}

static bool holds_by_default(const Job *job)
{
	const EndpointConfig *endpoint = record_find(job->config->endpoints, job->caller->endpoint);

	return !job->config->apply || (endpoint && !endpoint->apply);
}

static double find_usual_seconds(const Call *call, const Order *order)
{
	JobLikeness like = { order->each ? KIND_DELEGATION : order->kind, order->slave_type,
			     order->edit || order->each, order->each };

	return table_find_usual_seconds(call->services->queue->store, &like);
}

static Job *draft_new(const Call *call, const Order *order, GError **error)
{
	g_autoptr(Job) job = settle_in(call, order, error);
	g_autoptr(Toolbox) toolbox = NULL;
	const SlaveConfig *slave;

	if (!job)
		return NULL;
	text_set(&job->order.slave_type, order->slave_type ? order->slave_type : "coder");
	text_take(&job->order.task, mask_text(call->config->masker, order->task));
	job->work.usual_seconds = find_usual_seconds(call, &job->order);
	text_set(&job->work.progress.task, job->order.task);
	job->order.hold = order->says_hold ? order->hold : holds_by_default(job);
	slave = models_find_slave(job->config, (Strings)call->caller->slaves, job->order.slave_type,
				  error);
	toolbox = slave ? toolbox_rebuild(call->toolbox, job->config, slave) : NULL;
	if (!toolbox || (slave->endpoint && !master_vet(job, error)) ||
	    !choose_tools(toolbox, slave, job, error) || !check_edit(job, error))
		return NULL;
	return g_steal_pointer(&job);
}

static bool may_continue(const Call *call, const Job *job, const Order *order, GError **error)
{
	g_autofree char *cwd = order->cwd ? cage_resolve(call->cage, order->cwd, NULL, NULL) : NULL;

	if (!job_check_slave(job, error) || !job_check_whole(job, error) ||
	    !job_check_at_rest(job, error))
		return false;
	if (!job_has_ended(job))
		return error_advise(error, ERR_CONFLICT, ADVICE("amend", "use job_control amend"),
				    "job %s has not ended", job->id);
	if (job->order.each && job->state == JOB_DONE && !job->work.undone)
		return error_set(error, ERR_CONFLICT,
				 "job %s has no failed file to go on with; start a new job",
				 job->id);
	if (job->order.kind == KIND_READING && (order->edit || order->check))
		return error_set(error, ERR_INVALID, "job %s only reads; start a new job", job->id);
	if (order->after || order->tool_names || order->each ||
	    (order->cwd && g_strcmp0(cwd, job->order.cwd) != 0) ||
	    (order->slave_type && !g_str_equal(order->slave_type, job->order.slave_type)))
		return error_set(error, ERR_INVALID,
				 "a continued job keeps its slave type, tools and place; leave out "
				 "slave_type, tool_names, cwd, each and after");
	return models_find_slave(job->config, (Strings)call->caller->slaves, job->order.slave_type,
				 error);
}

static void forget_checks(Work *work)
{
	work->had_passed = false;
	work_set_outcome(&work->check.baseline, NULL);
	for (guint i = 0; i < work->attempts->len; i++)
		work_set_outcome(&((Attempt *)work->attempts->pdata[i])->check, NULL);
}

static Job *draft_sequel(const Call *call, const Order *order, GError **error)
{
	g_autoptr(Job) job = lookup_job(call, order->continue_job, error);
	Order *terms = job ? &job->order : NULL;
	bool had_passed;

	if (!job || !may_continue(call, job, order, error))
		return NULL;
	had_passed = job->work.check.latest == CHECK_PASSED;
	/* After an undo, the conversation speaks of edits that are gone. */
	reopen_job(job, job->work.undone);
	reopen_for_sequel(job, had_passed,
			  order->edit && (!terms->edit || !g_strv_equal((Strings)order->edit,
									(Strings)terms->edit)));
	if (order->check && g_strcmp0(order->check, terms->check) != 0) {
		text_set(&terms->check, order->check);
		job->work.check.before = CHECK_UNKNOWN;
		forget_checks(&job->work);
	}
	terms->max_tokens = order->max_tokens ? order->max_tokens : terms->max_tokens;
	terms->timeout = order->timeout ? order->timeout : terms->timeout;
	if (order->session)
		text_set(&terms->session, order->session);
	terms->confirm = order->says_confirm ? order->confirm : terms->confirm;
	terms->stop_on_pass = order->stop_on_pass;
	terms->attempts = order->attempts ? order->attempts : terms->attempts;
	terms->hold = order->says_hold ? order->hold : terms->hold;
	if (order->edit) {
		g_strfreev(terms->edit);
		terms->edit = g_strdupv(order->edit);
	}
	strv_foreach(file, order->files)
		strv_add(&job->work.attach, *file);
	return !job_is_master(job) || master_vet(job, error) ? g_steal_pointer(&job) : NULL;
}

/* An earlier job may yet make the files. */
static bool vet_files(const Worker *trial, const Order *order, GStrv *items, GError **error)
{
	const Call *call = &trial->host.call;
	g_auto(GStrv) fixed = item_list_fixed((Strings)order->files);

	if (order->after || trial->job->order.site)
		return true;
	if (order->each && !(*items = each_list_files(order, call->cage, NULL, error)))
		return false;
	if (trial->job->order.kind != KIND_READING)
		return check_files(call->cage,
				   (Strings)(trial->job->order.each ? fixed : order->files), error);
	return !order->files || reading_check_files(call, (Strings)order->files, error) ||
	       error_locate(error, "files");
}

/* A job with `each` is tried as its items will be, with what they all have in common. */
static void make_like_item(Order *order)
{
	GStrv fixed = item_list_fixed((Strings)order->edit);

	order->kind = KIND_DELEGATION;
	g_strfreev(order->edit);
	order->edit = fixed;
}

/* All that takes the disk or the model server. `items` gets the files of `each`. */
static bool vet(const Call *call, Job *job, const Order *order, GStrv *items, GError **error)
{
	Queue *queue = call->services->queue;
	g_autoptr(Worker) trial = NULL;
	g_autoptr(GPtrArray) backends = NULL;
	Entry entry = { .config = job->config, .may_queue = job->may_queue };

	if (job->order.each)
		make_like_item(&job->order);
	trial = admission_open(queue, job, error);
	if (!trial)
		return false;
	entry.backends = backends = models_list_backends(job->config, trial->host.slave);
	if (!vet_files(trial, order, items, error) || !check_command(job, trial->cage, error) ||
	    !board_admits(queue->board, &entry, error) ||
	    !models_probe_any(queue->store, job->config, trial->host.slave, call->cancel,
			      &trial->target, &trial->profile, error))
		return false;
	if (trial->host.slave->agent)
		return outside_vet(trial, error);
	trial->host.context_tokens = trial->target.context_tokens;
	worker_close_runner(trial);
	return loop_check_fit(&trial->host, &job->work.agent,
			      order->continue_job ? order->task : NULL, error);
}

static void take_manner(Job *job, const Order *order)
{
	job->handed_out = order->background || order->continue_job;
	job->may_queue = order->background || order->after || job->order.each || job_has_agent(job);
}

/* Sets `id` to an earlier job that this request repeats, and resumes it if its caller had left. */
static bool find_twin(const Call *call, const char *print, const Order *order, char **id,
		      GError **error)
{
	Queue *queue = call->services->queue;
	g_autofree char *found = table_find_twin(queue->store, print, true);
	g_autoptr(Job) job = found ? lookup_job(call, found, NULL) : NULL;

	if (!job || deliveries_has(queue->deliveries, found))
		return true;
	*id = g_steal_pointer(&found);
	if (call->client)
		call->client->job.is_repeat = true;
	if (!job_has_ended(job) || g_strcmp0(job->work.reason, "client_gone") != 0)
		return true;
	if (!job_check_at_rest(job, error))
		return false;
	reopen_job(job, false);
	take_manner(job, order);
	return admission_start(queue, g_steal_pointer(&job), NULL, error);
}

/* Takes the queue's lock. A twin that is just being given up is waited for, and then resumed. */
static GMutexLocker *lock_queue(Queue *queue, const char *print)
{
	for (;;) {
		LOCK(queue);
		g_autofree char *id = table_find_twin(queue->store, print, false);

		if (!board_is_leaving(queue->board, id))
			return g_steal_pointer(&locked);
		g_clear_pointer(&locked, g_mutex_locker_free);
		board_nap(queue->board, id, 20);
	}
}

static Job *draft(const Call *call, const Order *order, const char *print, GError **error)
{
	Job *job = order->continue_job ? draft_sequel(call, order, error)
				       : draft_new(call, order, error);

	if (job) {
		text_set(&job->fingerprint, print);
		take_manner(job, order);
	}
	return job;
}

/* Sets `id` to a twin's or, given the `trial` that was vetted, to a new job's. It stays NULL when
 * neither is there. */
static bool place(const Call *call, const Order *order, Job *trial, char **id, GError **error)
{
	Queue *queue = call->services->queue;
	g_autofree char *print = order_fingerprint(order, call->caller);
	g_autoptr(GMutexLocker) locked = lock_queue(queue, print);
	Job *job;

	if (!find_twin(call, print, order, id, error))
		return false;
	if (*id || !trial)
		return true;
	job = draft(call, order, print, error);
	if (!job)
		return false;
	if (!order->continue_job)
		g_ptr_array_extend_and_steal(job->work.items, g_steal_pointer(&trial->work.items));
	/* The input lies under that id, since storing it may take the queue's lock. */
	if (order->input) {
		text_set(&job->id, trial->id);
		job->work.shell.output_bytes = trial->work.shell.output_bytes;
	}
	*id = g_strdup(job->id);
	return admission_start(queue, job, order->continue_job ? order->task : NULL, error);
}

static bool store_input(const Call *call, Job *job, const char *input, GError **error)
{
	g_autofree char *masked = mask_text(job->config->masker, input);

	return !input || output_store(call->services->queue, job, span_of(masked), error);
}

char *queue_submit(const Call *call, const Order *order, GError **error)
{
	g_autofree char *id = NULL;
	g_autoptr(Job) trial = NULL;
	g_auto(GStrv) items = NULL;
	g_auto(Room) room = { 0 };

	if (text_is_blank(order->task)) {
		error_set(error, ERR_INVALID, "'task' is empty; say what is to be done");
		return NULL;
	}
	if (!place(call, order, NULL, &id, error))
		return NULL;
	if (id)
		return g_steal_pointer(&id);
	/* Vetting may take seconds, so it goes without the queue's lock, on a draft of its own. */
	trial = draft(call, order, NULL, error);
	if (!trial || !vet(call, trial, order, &items, error))
		return NULL;
	items_add(trial, order->continue_job ? NULL : (Strings)items);
	if (!queue_reserve(call->services->queue, &room, error) ||
	    !store_input(call, trial, order->input, error) ||
	    !place(call, order, trial, &id, error))
		return NULL;
	return g_steal_pointer(&id);
}
