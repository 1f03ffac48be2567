#include "jobs/ledger.h"

#include "base/diff.h"
#include "jobs/stash.h"
#include "store/blobs.h"

char *ledger_digest(const Job *job)
{
	g_autoptr(GArray) spans = ledger_spans(job, false);
	g_autoptr(GString) facts = g_string_new(NULL);

	for (guint i = 0; i < spans->len; i++) {
		const NetChange *span = &g_array_index(spans, NetChange, i);

		g_string_append_printf(facts, "%s %s\n", span->path, span->new_hash);
	}
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, -1);
}

static void describe_disk(Worker *worker)
{
	g_autoptr(GArray) spans = ledger_spans(worker->job, false);
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	Agent *agent = &worker->agent;

	for (guint i = 0; i < spans->len; i++) {
		const char *path = g_array_index(spans, NetChange, i).path;

		if (g_hash_table_add(listed, (char *)path))
			g_strv_builder_add(names, job_shorten(worker->job, path));
	}
	g_strfreev(agent->changed);
	agent->changed = spans->len ? g_strv_builder_end(names) : NULL;
	text_take(&agent->disk, ledger_digest(worker->job));
}

static Change *add_change(Job *job, const char *path, const char *old_hash, const char *new_hash,
			  int mode)
{
	Change *change = g_new0(Change, 1);

	*change = (Change){ g_strdup(path), g_strdup(old_hash), g_strdup(new_hash), mode,
			    .call = job->work.progress.calls };
	g_ptr_array_add(job->work.changes, change);
	return change;
}

static void drop_last_change(Job *job)
{
	g_autofree Change *change =
		g_ptr_array_steal_index(job->work.changes, job->work.changes->len - 1);

	g_free(change->path);
	g_free(change->old_hash);
	g_free(change->new_hash);
	g_free(change->made_folder);
}

bool ledger_confirm(Worker *worker, const CageFile *file, GBytes *bytes, GError **error)
{
	const char *path = job_shorten(worker->job, file->path);
	g_autoptr(GString) diff = g_string_new(NULL);
	g_autofree char *question = NULL;
	DiffCount count;

	if (!job_needs_leave(worker->job))
		return true;
	count = ledger_diff(worker->job, path, file->bytes, bytes, 3, diff);
	question = g_strdup_printf("%s %s (+%d -%d)?", file->bytes ? "change" : "create", path,
				   count.added, count.removed);
	return worker_confirm(worker, question, diff->str, error);
}

/* The topmost folder above `path` that does not exist yet, or NULL. */
static char *find_missing_folder(const Cage *cage, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *found = cage_resolve(cage, folder, NULL, NULL);
	char *higher;

	if (found || cage_judge(cage, folder) != ACCESS_WRITE)
		return NULL;
	higher = find_missing_folder(cage, folder);
	return higher ? higher : g_steal_pointer(&folder);
}

static bool keep(const Job *job, Storage *storage, GBytes *bytes, char **hash, GError **error)
{
	return !bytes || (*hash = blobs_save(storage, SHARE_UNDO, job->id, bytes, error));
}

Change *ledger_intend(Job *job, Storage *storage, const CageFile *file, GBytes *bytes,
		      GError **error)
{
	g_autofree char *old_hash = NULL;
	g_autofree char *new_hash = NULL;
	Change *change;

	if (!keep(job, storage, file->bytes, &old_hash, error) ||
	    !keep(job, storage, bytes, &new_hash, error))
		return NULL;
	change = add_change(job, file->path, old_hash, new_hash, file->mode);
	change->made_folder =
		file->bytes ? NULL : find_missing_folder(job->caller->cage, file->path);
	change->intended = true;
	return change;
}

bool ledger_replace(void *data, const CageFile *file, GBytes *bytes, GError **error)
{
	Worker *worker = data;
	Change *change;

	if (!ledger_confirm(worker, file, bytes, error))
		return false;
	change = ledger_intend(worker->job, worker->queue->services->storage, file, bytes, error);
	if (!change)
		return false;
	if (!worker_save(worker)) {
		drop_last_change(worker->job);
		return error_set(error, ERR_CANCELLED, "the gateway is stopping");
	}
	if (!cage_replace(worker->cage, file, bytes, error)) {
		drop_last_change(worker->job);
		return false;
	}
	change->intended = false;
	describe_disk(worker);
	return true;
}

static Saver make_saver(const Worker *worker)
{
	return (Saver){ worker->job->config, worker->queue->services->storage, worker->cage,
			worker->job->id };
}

bool ledger_save_files(Worker *worker, char **token, GError **error)
{
	Saver saver = make_saver(worker);

	text_take(token, stash_save(&saver, ticket_cancellable(worker->ticket), error));
	return *token;
}

static void add_found(Job *job, const StashChange *found, bool by_check)
{
	const char *who = by_check ? "the check" : "a command";

	if (!found->path)
		job_warn(job, "%s made more new files than are listed and can be undone", who);
	else if (found->old_hash || (found->created && *found->new_hash))
		add_change(job, found->path, found->old_hash, found->new_hash, found->mode)
			->by_command = true;
	else
		job_warn(job, "%s %s %s, which could not be saved", who,
			 found->created ? "made" : "changed", job_shorten(job, found->path));
}

void ledger_compare_files(Worker *worker, char **token, bool by_check)
{
	g_autofree char *taken = g_steal_pointer(token);
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) changes = NULL;
	Saver saver = make_saver(worker);

	saver.with_created = !by_check;
	changes = stash_changes(&saver, taken, &error);
	if (!changes)
		job_warn(worker->job, "what %s did to files is not known: %s",
			 by_check ? "the check" : "a command", error->message);
	for (guint i = 0; changes && i < changes->len; i++)
		add_found(worker->job, changes->pdata[i], by_check);
}

const char *ledger_name_commands(const Job *job)
{
	return job->work.shell.count > 0 ? "commands" : "the check";
}

void ledger_recover(Worker *worker)
{
	const GPtrArray *changes = worker->job->work.changes;
	Change *last = changes->len ? changes->pdata[changes->len - 1] : NULL;
	g_auto(CageFile) file = { 0 };
	g_autofree char *hash = NULL;

	if (last && last->intended) {
		cage_prepare(worker->cage, last->path, &file, NULL);
		hash = blobs_hash(file.bytes);
		last->intended = false;
		/* A third hash leaves it open; counting it as made is what never makes it twice. */
		if (g_strcmp0(hash, last->old_hash) == 0)
			drop_last_change(worker->job);
		else if (g_strcmp0(hash, last->new_hash) != 0)
			job_warn(worker->job,
				 "%s changed during a restart; the job's last edit of it "
				 "may be missing",
				 job_shorten(worker->job, last->path));
	}
	describe_disk(worker);
}

const char *ledger_recall(const Job *job)
{
	const GPtrArray *changes = job->work.changes;
	const Change *last = changes->len ? changes->pdata[changes->len - 1] : NULL;

	return last && !last->by_command && !last->undone && last->call == job->work.progress.calls
		       ? "done"
		       : NULL;
}

/* A span on its way, and the one before it of the same file. */
typedef struct Draft {
	NetChange span;
	struct Draft *earlier;
} Draft;

/* Continues `last`, the file's newest span, or begins `next`. Returns the newest from then on. */
static Draft *extend(Draft *last, const Change *change, Draft *next)
{
	if (!last || g_strcmp0(last->span.new_hash, change->old_hash) != 0) {
		*next = (Draft){ { change->path, change->old_hash, change->new_hash }, last };
		return next;
	}
	last->span.new_hash = change->new_hash;
	if (g_strcmp0(last->span.old_hash, change->new_hash) != 0)
		return last;
	last->span.path = NULL;
	return last->earlier;
}

GArray *ledger_spans(const Job *job, bool by_command)
{
	const GPtrArray *changes = job->work.changes;
	g_autoptr(GHashTable) newest = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree Draft *drafts = g_new0(Draft, changes->len);
	GArray *spans = g_array_new(FALSE, FALSE, sizeof(NetChange));

	for (guint i = 0; i < changes->len; i++) {
		const Change *change = changes->pdata[i];

		if (!change->undone && !change->intended && change->by_command == by_command)
			g_hash_table_insert(newest, change->path,
					    extend(g_hash_table_lookup(newest, change->path),
						   change, &drafts[i]));
	}
	for (guint i = 0; i < changes->len; i++) {
		if (drafts[i].span.path)
			g_array_append_val(spans, drafts[i].span);
	}
	return spans;
}

bool ledger_load(const Job *job, const NetChange *span, GBytes **before, GBytes **after,
		 GError **error)
{
	const char *state_dir = job->config->state_dir;

	return (!span->old_hash || (*before = blobs_get(state_dir, span->old_hash, error))) &&
	       (text_is_blank(span->new_hash) ||
		(*after = blobs_get(state_dir, span->new_hash, error)));
}

static GBytes *mask_bytes(const Masker *masker, GBytes *bytes)
{
	GString *text =
		bytes ? g_string_new_len(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
		      : NULL;

	if (!text)
		return NULL;
	mask_apply(masker, text);
	return g_string_free_to_bytes(text);
}

DiffCount ledger_diff(const Job *job, const char *path, GBytes *before, GBytes *after, int context,
		      GString *out)
{
	g_autoptr(GBytes) masked_before = mask_bytes(job->config->masker, before);
	g_autoptr(GBytes) masked_after = mask_bytes(job->config->masker, after);

	return diff_bytes(path, masked_before, masked_after, context, out);
}

void ledger_append_diff(const Job *job, bool by_command, int context, GString *out)
{
	g_autoptr(GArray) spans = ledger_spans(job, by_command);

	for (guint i = 0; i < spans->len; i++) {
		const NetChange *span = &g_array_index(spans, NetChange, i);
		g_autoptr(GBytes) before = NULL;
		g_autoptr(GBytes) after = NULL;
		g_autoptr(GError) error = NULL;

		if (ledger_load(job, span, &before, &after, &error))
			ledger_diff(job, job_shorten(job, span->path), before, after, context, out);
		else
			g_string_append_printf(out, "%s: %s\n", span->path, error->message);
	}
}
