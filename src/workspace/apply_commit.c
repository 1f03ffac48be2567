/*
 * Committing a plan as a batch. An empty file in the state directory says, by its name, how far
 * that has come: the files alone cannot, once their owner has edited them after a crash.
 */
#include <fcntl.h>

#include "base/error.h"
#include "base/fd.h"
#include "cage/write/batch.h"
#include "cage/write/prune.h"
#include "store/blobs.h"
#include "workspace/apply.h"
#include "workspace/apply_folders.h"
#include "workspace/apply_sites.h"

static char *locate_mark(const WorkTree *tree, const char *id, const char *stage)
{
	g_autofree char *name = g_strdup_printf("%s.%s-%s", tree->owner, stage, id);

	return storage_place(tree->storage, SHARE_SCRATCH, name);
}

static void sync_mark(const char *mark)
{
	g_autofree char *folder = g_path_get_dirname(mark);
	auto_fd int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		fsync(fd);
}

/* Makes `mark`, in the place of `earlier` unless that is NULL. */
static bool set_mark(const char *earlier, const char *mark, GError **error)
{
	auto_fd int fd = earlier ? -1 : open(mark, O_CREAT | O_WRONLY | O_CLOEXEC, 0600);

	if (earlier ? renameat(AT_FDCWD, earlier, AT_FDCWD, mark) != 0 : fd < 0)
		return error_set_errno(error, "cannot write '%s'", mark);
	sync_mark(mark);
	return true;
}

static GBytes *load_blob(const void *state_dir, const char *hash, GError **error)
{
	return blobs_get(state_dir, hash, error);
}

static CageBatch *open_batch(const Cage *cage, const Changes *plan, const char *id)
{
	g_autofree CageBatchStep *steps = g_new(CageBatchStep, plan->len);
	CageBatch *batch;

	for (guint i = 0; i < plan->len; i++) {
		const Change *change = plan->pdata[i];

		steps[i] = (CageBatchStep){
			change->path, change->old_hash,	       change->new_hash,
			change->mode, change_new_mode(change), change->made_folder
		};
	}
	batch = cage_batch_new(cage, id, steps, plan->len);
	for (guint i = 0; i < plan->len; i++) {
		strv_foreach(entry, ((Change *)plan->pdata[i])->restored_folders) {
			int mode;
			const char *folder = folders_parse(*entry, &mode);

			cage_batch_add_folder(batch, folder, mode);
		}
	}
	return batch;
}

static void remove_emptied(const Cage *cage, const Changes *plan)
{
	for (guint i = 0; i < plan->len; i++) {
		const Change *change = plan->pdata[i];

		strv_foreach(entry, change->new_hash ? NULL : change->removed_folders)
			cage_prune(cage, change->path, folders_parse(*entry, NULL));
	}
}

static bool swap_files(const WorkTree *tree, CageBatch *batch, const char *staged,
		       const char *swapped, GError **error)
{
	const char *state_dir = tree->config->state_dir;
	bool ready = g_file_test(staged, G_FILE_TEST_EXISTS)
			     ? cage_batch_resume(batch, load_blob, state_dir, error)
			     : cage_batch_stage(batch, load_blob, state_dir, error) &&
				       set_mark(NULL, staged, error);

	if (ready && cage_batch_swap(batch, error) && set_mark(staged, swapped, error))
		return true;
	cage_batch_revert(batch, error);
	unlink(staged);
	sync_mark(staged);
	return false;
}

static bool commit_files(const WorkTree *tree, const Changes *plan, GError **error)
{
	const char *id = plan->len ? ((Change *)plan->pdata[0])->batch : NULL;
	g_autofree char *staged = NULL, *swapped = NULL;
	g_autoptr(CageBatch) batch = NULL;
	bool done;

	if (plan->len == 0)
		return true;
	staged = locate_mark(tree, id, "staged");
	swapped = locate_mark(tree, id, "swapped");
	batch = open_batch(tree->cage, plan, id);
	done = g_file_test(swapped, G_FILE_TEST_EXISTS) ||
	       swap_files(tree, batch, staged, swapped, error);
	cage_batch_finish(batch, done);
	if (done)
		remove_emptied(tree->cage, plan);
	return done;
}

/* Sites come first: they fail more often, and a batch of files cannot be taken back once made. */
bool apply_commit(const WorkTree *tree, const Changes *plan, GError **error)
{
	g_autoptr(Changes) files = changes_pick(plan, false);

	if (!sites_commit(tree, plan, error))
		return false;
	if (commit_files(tree, files, error))
		return true;
	sites_revert(tree, plan, error);
	return false;
}
