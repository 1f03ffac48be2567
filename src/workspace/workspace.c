#include "workspace/workspace.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/fd.h"
#include "store/tree.h"
#include "workspace/keep.h"

#define MAX_TRIES 3

struct Workspace {
	WorkTree tree;
	char *owner;
	Cage *cage;
	const Changes *below;
	Changes *changes;
	int attempt;

	/* From the first command on: */
	char *home;	    /* holds the layers */
	int lock;	    /* a file in it, against other workspaces of the same owner */
	GHashTable *layers; /* root to Layer */
};

Workspace *workspace_new(const WorkTree *tree)
{
	Workspace *workspace = g_new(Workspace, 1);

	*workspace =
		(Workspace){ *tree, g_strdup(tree->owner), cage_with_view(tree->cage), .lock = -1 };
	workspace->tree.owner = workspace->owner;
	workspace->layers =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)layer_close);
	return workspace;
}

void workspace_free(Workspace *workspace)
{
	if (!workspace)
		return;
	g_hash_table_unref(workspace->layers);
	fd_close(&workspace->lock);
	cage_unref(workspace->cage);
	g_free(workspace->home);
	g_free(workspace->owner);
	g_free(workspace);
}

static char *locate_home(const Storage *storage, const char *owner, int number)
{
	return g_strdup_printf("%s/" WORKSPACES_FOLDER "/%s.%d", storage_folder(storage), owner,
			       number);
}

void workspace_discard(Storage *storage, const char *owner)
{
	for (int number = 0;; number++) {
		g_autofree char *home = locate_home(storage, owner, number);

		if (access(home, F_OK) != 0)
			break;
		tree_remove(home);
	}
}

/* ---- The list ---- */

static void show_changes(Workspace *workspace, const Changes *changes)
{
	for (guint i = 0; changes && i < changes->len; i++) {
		const Change *change = changes->pdata[i];

		if (!change->undone && !change_is_on_site(change))
			keep_show(&workspace->tree, workspace->cage, change);
	}
}

static void show_lists(Workspace *workspace)
{
	cage_show_nothing(workspace->cage);
	show_changes(workspace, workspace->below);
	show_changes(workspace, workspace->changes);
	cage_show_links(workspace->cage);
	cage_hide_emptied(workspace->cage);
}

void workspace_show(Workspace *workspace, const Changes *below, Changes *changes, int attempt)
{
	workspace->below = below;
	workspace->changes = changes;
	workspace->attempt = attempt;
	show_lists(workspace);
}

const Cage *workspace_cage(const Workspace *workspace)
{
	return workspace->cage;
}

bool workspace_write(Workspace *workspace, const CageFile *file, GBytes *bytes, GError **error)
{
	g_auto(CageFile) now = { 0 };
	Content after = { bytes, file->bytes ? 0 : (int)file->mode };

	if (!cage_prepare_name(workspace->cage, file->path, &now, error))
		return false;
	if (g_hash_table_contains(cage_shown(workspace->cage), file->path) &&
	    (now.bytes && file->bytes ? !g_bytes_equal(now.bytes, file->bytes)
				      : now.bytes != file->bytes))
		return error_set(error, ERR_CONFLICT,
				 "'%s' was changed meanwhile; cat it and try again",
				 cage_shorten(workspace->cage, file->path));
	if (!bytes && !file->bytes)
		return true;
	if (!changes_put(&workspace->tree, workspace->changes, file->path,
			 (Content){ file->bytes, (int)file->mode }, after, error))
		return false;
	show_lists(workspace);
	return true;
}

/* ---- Commands ---- */

static bool open_home(Workspace *workspace, GError **error)
{
	struct stat status;

	/* A lock without a name was discarded, with the layers. */
	if (fstat(workspace->lock, &status) == 0 && status.st_nlink > 0)
		return true;
	g_hash_table_remove_all(workspace->layers);
	for (int number = 0;; number++) {
		g_autofree char *home =
			locate_home(workspace->tree.storage, workspace->owner, number);
		g_autofree char *lock = g_build_filename(home, "lock", NULL);

		fd_close(&workspace->lock);
		g_mkdir_with_parents(home, 0700);
		workspace->lock = open(lock, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
		text_set(&workspace->home, home);
		if (workspace->lock >= 0 && flock(workspace->lock, LOCK_EX | LOCK_NB) == 0)
			return true;
		if (errno != EWOULDBLOCK) {
			fd_close(&workspace->lock);
			return error_set_errno(error, "nothing ran: cannot write in '%s'", home);
		}
	}
}

static Layer *find_layer(Workspace *workspace, const Stage *stage, const Inventory *real,
			 GError **error)
{
	Layer *layer = g_hash_table_lookup(workspace->layers, real->root);

	if (layer)
		return layer;
	layer = layer_open(workspace->home, stage, real, workspace->tree.config->sandbox.workspace,
			   error);
	if (layer)
		g_hash_table_insert(workspace->layers, layer->root, layer);
	return layer;
}

static void root_writes_clear(void *root)
{
	g_clear_pointer(&((RootWrites *)root)->writes, g_array_unref);
}

/* Returns RootWrites, as yet without writes. */
static GArray *place_layers(Workspace *workspace, Stage *stage, const Command *command,
			    GError **error)
{
	g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(RootWrites));
	const GPtrArray *inventories = stage_inventories(stage);

	g_array_set_clear_func(roots, root_writes_clear);
	for (guint i = 0; i < inventories->len; i++) {
		const Inventory *real = inventories->pdata[i];
		Layer *layer = find_layer(workspace, stage, real, error);
		RootWrites root = { { layer, stage, real, workspace->cage, command,
				      workspace->attempt } };

		if (!layer || !layer_place(&root.run, error))
			return NULL;
		stage_replace_root(stage, layer->root, layer->files,
				   layer->overlay ? layer->work : NULL);
		g_array_append_val(roots, root);
	}
	return g_steal_pointer(&roots);
}

/* Fails if the command could read a closed file that appeared beneath an overlay. */
static bool check_closed(const LayerRun *run, GError **error)
{
	g_auto(GStrv) exposed =
		run->layer->overlay ? stage_find_exposed(run->stage, run->real) : NULL;

	strv_foreach(path, exposed) {
		const LayerEntry *entry = layer_find(run->layer, *path);

		if (!entry || entry->kind != ENTRY_GONE || !entry->stamp)
			return error_set(error, ERR_CONFLICT,
					 "the closed file '%s' appeared during the command, so its "
					 "output and its changes were dropped; run it again",
					 cage_shorten(run->cage, *path));
	}
	return true;
}

/* Scans every layer, whatever it finds. */
static bool scan_layers(GArray *roots, GError **error)
{
	bool closed = true;

	for (guint i = 0; i < roots->len; i++) {
		RootWrites *root = &g_array_index(roots, RootWrites, i);

		root->writes = layer_scan(&root->run);
		closed = closed && check_closed(&root->run, error);
	}
	return closed;
}

/* After "rm folder/file", the next command expects to find the folder. */
static void spare_folders(Workspace *workspace, const GArray *roots)
{
	const char *path;

	for (guint i = 0; i < roots->len; i++) {
		const Layer *layer = g_array_index(roots, RootWrites, i).run.layer;

		table_foreach(path, path, cage_emptied(workspace->cage)) {
			LayerEntry *entry = layer_find(layer, path);

			if (entry && entry->kind == ENTRY_FOLDER) {
				entry->spared = true;
				entry->attempt = workspace->attempt;
			}
		}
	}
}

/* All of the writes that are to be kept go into the list, or none. */
static bool keep_whole(Workspace *workspace, Keeping keeping, GStrv *notes, GError **error)
{
	g_autoptr(Changes) trial = changes_copy(workspace->changes);
	bool kept;

	keeping.changes = trial;
	kept = keep_writes(&keeping, notes, error);
	if (!kept)
		keep_drop_writes(&keeping);
	if (kept && keeping.keep != KEEP_NOTHING) {
		g_autoptr(Changes) old = changes_new();

		g_ptr_array_extend(old, workspace->changes, NULL, NULL);
		g_ptr_array_set_size(workspace->changes, 0);
		g_ptr_array_extend_and_steal(workspace->changes, g_steal_pointer(&trial));
	}
	show_lists(workspace);
	if (keeping.keep == KEEP_ALL)
		spare_folders(workspace, keeping.roots);
	return kept;
}

typedef enum {
	RUN_DONE,
	RUN_FAILED,
	RUN_AGAIN, /* someone else's edit has spoilt it; it has left nothing */
} Outcome;

static Outcome run_once(Workspace *workspace, const Command *command, Keep keep, bool last,
			CommandResult *result, GError **error)
{
	g_autoptr(Stage) stage = stage_new(workspace->tree.config, workspace->cage, command, error);
	g_autoptr(GArray) roots = stage ? place_layers(workspace, stage, command, error) : NULL;
	Keeping keeping = { &workspace->tree, workspace->cage, NULL, keep, roots };
	bool ran, closed, repeatable;

	if (!roots)
		return RUN_FAILED;
	ran = stage_run(stage, result, error);
	/* What a command did over the network cannot be taken back. */
	repeatable = !last &&
		     (ran ? !command->network && !result->stopped : error_is(*error, ERR_CONFLICT));
	closed = scan_layers(roots, ran ? error : NULL);
	if (ran && closed && !(repeatable && keep_find_clash(&keeping)))
		return keep_whole(workspace, keeping, &result->notes, error) ? RUN_DONE
									     : RUN_FAILED;
	keep_drop_writes(&keeping);
	if (!closed) {
		g_string_truncate(result->output, 0);
		g_string_truncate(result->errors, 0);
	}
	return repeatable ? RUN_AGAIN : RUN_FAILED;
}

bool workspace_run(Workspace *workspace, const Command *command, Keep keep, CommandResult *result,
		   GError **error)
{
	g_autoptr(GError) cause = NULL;
	Outcome outcome = open_home(workspace, &cause) ? RUN_AGAIN : RUN_FAILED;

	for (int tries = 1; outcome == RUN_AGAIN; tries++) {
		g_clear_error(&cause);
		command_result_clear(result);
		show_lists(workspace);
		outcome = run_once(workspace, command, keep, tries == MAX_TRIES, result, &cause);
	}
	result->output = result->output ?: g_string_new(NULL);
	result->errors = result->errors ?: g_string_new(NULL);
	if (cause)
		g_propagate_error(error, g_steal_pointer(&cause));
	return outcome == RUN_DONE;
}
