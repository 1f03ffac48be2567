#include "jobs/worker/transfer.h"

#include "base/log.h"
#include "jobs/record/table.h"
#include "jobs/worker/save.h"
#include "jobs/worker/site_notes.h"
#include "sites/place.h"
#include "workspace/apply.h"

WorkTree transfer_tree(const Queue *queue, const Job *job)
{
	return (WorkTree){ job->config, queue->services->storage, job->caller->cage, job->id };
}

/* Whether `paths` choose a change. What a command did in place is chosen only by name. */
static bool transfer_chooses(Strings paths, const Change *change)
{
	if (change->undone)
		return false;
	return paths ? path_is_within_any(change->path, paths) : !change->by_command;
}

Changes *transfer_select(Strings paths, const Changes *changes)
{
	Changes *chosen = changes_new();

	for (guint i = 0; i < changes->len; i++) {
		if (transfer_chooses(paths, changes->pdata[i]))
			changes_append(chosen, changes->pdata[i]);
	}
	return chosen;
}

/* Adds the path of `name`, if that chooses any change. */
static bool add_name(const Job *job, const char *name, const Changes *changes, GStrv *paths)
{
	g_autofree char *expanded = path_expand(name);
	g_autofree char *path = site_place_is_address(name) && changes_find(changes, name)
					? g_strdup(name)
					: g_canonicalize_filename(expanded, job->order.cwd);
	g_autoptr(Changes) chosen = transfer_select(STRINGS(path), changes);

	if (*name && chosen->len > 0)
		strv_add(paths, path);
	return *name && chosen->len > 0;
}

#define NAME_FILES                                                                                 \
	ADVICE("look_again", "name files from its receipt, one a line or separated by commas")

/* A name may hold commas itself, so the longest run of pieces that names a change comes first. */
static bool add_line(const Job *job, const char *line, const Changes *changes, GStrv *paths,
		     GError **error)
{
	while (!text_is_blank(line)) {
		g_autofree char *run = g_strndup(line, PATH_MAX);
		gsize length;

		for (;;) {
			g_autofree char *bare = g_strstrip(g_strdup(run));

			length = strlen(run);
			if (add_name(job, run, changes, paths) ||
			    add_name(job, bare, changes, paths))
				break;
			if (!*bare)
				break;
			if (!strchr(run, ','))
				return error_advise(error, ERR_NOT_FOUND, NAME_FILES,
						    "job %s has no such change to '%s'", job->id,
						    bare);
			*strrchr(run, ',') = '\0';
		}
		line += length + (line[length] == ',');
	}
	return true;
}

bool transfer_parse_names(const Job *job, const char *text, const Changes *changes, GStrv *paths,
			  GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);

	if (text && add_name(job, text, changes, paths))
		return true;
	strv_foreach(line, lines) {
		if (!add_line(job, *line, changes, paths, error))
			return false;
	}
	return *paths || text_is_blank(text) ||
	       error_set(error, ERR_INVALID, "'text' names no file; name one, or leave it out");
}

void transfer_open(Job *job, Changes *plan, Strings paths, bool undoes)
{
	Transfer *transfer = &job->work.transfer;

	transfer->open = true;
	transfer->undoes = undoes;
	work_replace(&transfer->plan, plan);
	g_strfreev(transfer->paths);
	transfer->paths = g_strdupv((GStrv)paths);
}

void transfer_release(Job *job, Strings paths)
{
	Work *work = &job->work;
	Changes *rest = changes_new();

	for (guint i = 0; i < work->held->len; i++) {
		if (!transfer_chooses(paths, work->held->pdata[i]))
			changes_append(rest, work->held->pdata[i]);
	}
	work_replace(&work->held, rest);
}

static void note_applied(Job *job)
{
	Work *work = &job->work;
	const Transfer *transfer = &work->transfer;

	for (guint i = 0; i < transfer->plan->len; i++)
		changes_append(work->changes, transfer->plan->pdata[i]);
	transfer_release(job, (Strings)transfer->paths);
	work->undone = false;
}

static void note_undone(Job *job)
{
	Work *work = &job->work;

	for (guint i = 0; i < work->changes->len; i++) {
		Change *change = work->changes->pdata[i];

		change->undone |= transfer_chooses((Strings)work->transfer.paths, change);
	}
	work->undone = true;
	work->withdrawals++;
	work->check.latest = CHECK_UNKNOWN;
	/* The same request again is then a new job, not a retry of this one. */
	text_set(&job->fingerprint, "");
}

/* So that it can be undone, and is not made twice. `planned` has the names before the commit. */
static void note_left(Job *job, const Changes *planned)
{
	Work *work = &job->work;

	for (guint i = 0; i < planned->len; i++) {
		const Change *change = work->transfer.plan->pdata[i];

		if (change->left != LEFT_NOTHING) {
			changes_append(work->changes, change);
			work->undone = false;
		}
		if (change->left == LEFT_MADE)
			transfer_release(job, STRINGS(((Change *)planned->pdata[i])->path));
	}
}

bool transfer_commit(const Queue *queue, Job *job, GError **error)
{
	Transfer *transfer = &job->work.transfer;
	WorkTree tree = transfer_tree(queue, job);
	guint count = transfer->plan->len;
	g_autoptr(Changes) planned = changes_copy(transfer->plan);
	bool done = apply_commit(&tree, transfer->plan, error);

	if (done) {
		(transfer->undoes ? note_undone : note_applied)(job);
		site_notes_add(job, transfer->plan);
		job_log(job, "%s: %u file%s", transfer->undoes ? "undone" : "applied", count,
			text_plural(count));
	} else if (!transfer->undoes) {
		note_left(job, planned);
	}
	transfer->open = false;
	work_replace(&transfer->plan, changes_new());
	return done;
}

void transfer_recover(Queue *queue, const Config *config)
{
	g_auto(GStrv) ids = table_list_transferring(queue->store);

	strv_foreach(id, ids) {
		g_autoptr(Job) job = job_load(queue->store, config, *id, true, NULL);
		g_autoptr(GError) error = NULL;

		if (!job)
			continue;
		if (!transfer_commit(queue, job, &error))
			job_log(job, "after a restart, the files were left as they were: %s",
				error->message);
		log_line("job %s: settled a change that a crash had cut off", *id);
		save_job(queue->store, job, NULL, NULL);
	}
}
