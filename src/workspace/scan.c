/* Finds what a command did, by comparing a layer's folder with its table. */
#include <fcntl.h>
#include <sys/xattr.h>

#include "base/fd.h"
#include "store/tree.h"
#include "workspace/layer.h"

/* Marks an overlay's folder that hides the one beneath it. */
#define OPAQUE "user.overlay.opaque"

#define BLOCK_BYTES 16384

typedef struct {
	const LayerRun *run;
	Layer *layer;
	GArray *writes;
	GPtrArray *blocking; /* paths that hide what the real root has there */
	GHashTable *deleted; /* a set of paths */
} Scan;

static void write_clear(void *write)
{
	g_free(((Write *)write)->path);
}

static void add_write(Scan *scan, const char *path, Write write)
{
	write.path = g_strdup(path);
	g_array_append_val(scan->writes, write);
}

static void add_deletion(Scan *scan, const char *path)
{
	if (g_hash_table_add(scan->deleted, g_strdup(path)))
		add_write(scan, path,
			  (Write){ .kind = stage_guards(scan->run->stage, path) ? WRITE_GUARDED
										: WRITE_DELETED });
}

static void note_blocking(Scan *scan, const char *path)
{
	if (scan->layer->overlay)
		g_ptr_array_add(scan->blocking, g_strdup(path));
}

static bool is_file(const LayerEntry *entry)
{
	return entry && entry->stamp && entry->kind != ENTRY_FOLDER && entry->kind != ENTRY_GONE;
}

static bool scan_folder(Scan *scan, const char *path, const char *folder, const struct stat *status)
{
	LayerEntry *entry = layer_find(scan->layer, path);
	const InventoryItem *item = inventory_find(scan->run->real, path);
	mode_t mode = item && S_ISDIR(item->mode) ? item->mode : status->st_mode;

	if (status->st_mode != (mode | S_IRWXU))
		chmod(folder, (mode & ALLPERMS) | S_IRWXU);
	if (scan->layer->overlay &&
	    (lremovexattr(folder, OPAQUE) == 0 || (item && !S_ISDIR(item->mode))))
		note_blocking(scan, path);
	if (is_file(entry))
		add_deletion(scan, path);
	if (!entry || entry->kind != ENTRY_FOLDER)
		entry = layer_put(
			scan->layer, path,
			(LayerEntry){ ENTRY_FOLDER, item ? NO_ATTEMPT : scan->run->attempt });
	entry->round = scan->layer->round;
	return true;
}

static bool have_same_bytes(const char *one, const char *other)
{
	auto_fd int a = open(one, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	auto_fd int b = open(other, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	char left[BLOCK_BYTES], right[BLOCK_BYTES];
	gssize length;

	do {
		length = read(a, left, sizeof left);
		if (length < 0 || read(b, right, sizeof right) != length ||
		    memcmp(left, right, length) != 0)
			return false;
	} while (length > 0);
	return true;
}

/* Whether the command only touched the user's file, or wrote it again as it was. */
static bool is_as_real(const InventoryItem *item, const char *file, const struct stat *status)
{
	struct stat now;

	return item && S_ISREG(item->mode) && status->st_nlink == 1 &&
	       item->mode == status->st_mode && item->size == status->st_size &&
	       have_same_bytes(item->path, file) && lstat(item->path, &now) == 0 &&
	       inventory_stamp(&now) == item->stamp;
}

/* A file that was born during the command may have changed at any time since. */
static gint64 find_first_change(const Scan *scan, const char *file, const struct stat *status)
{
	struct statx birth;
	gint64 born = 0;

	if (statx(AT_FDCWD, file, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &birth) == 0 &&
	    birth.stx_mask & STATX_BTIME)
		born = nanoseconds(
			(struct timespec){ birth.stx_btime.tv_sec, birth.stx_btime.tv_nsec });
	return born > scan->layer->placed ? born : nanoseconds(status->st_ctim);
}

static void scan_written(Scan *scan, const char *path, const char *file, const struct stat *status)
{
	const LayerEntry *old = layer_find(scan->layer, path);
	const InventoryItem *item = inventory_find(scan->run->real, path);
	LayerEntry entry = { ENTRY_LITTER,
			     scan->run->attempt,
			     scan->layer->round,
			     .redated = old && old->redated,
			     .stamp = inventory_stamp(status),
			     .made = nanoseconds(status->st_ctim) };

	if (g_hash_table_contains(cage_shown(scan->run->cage), path)) {
		entry.kind = ENTRY_LISTED;
		entry.made = old ? old->made : entry.made;
	} else if (is_as_real(item, file, status)) {
		entry.kind = ENTRY_REAL;
		entry.source = item->stamp;
	} else if (item) {
		entry.kind = ENTRY_REAL;
		entry.made = find_first_change(scan, file, status);
	}
	if (item && S_ISDIR(item->mode))
		note_blocking(scan, path);
	layer_put(scan->layer, path, entry);
	if (!entry.source)
		add_write(scan, path, (Write){ .mode = status->st_mode, .size = status->st_size });
}

static bool scan_entry(void *data, const char *path, int folder, const char *name, bool guarded)
{
	Scan *scan = data;
	LayerEntry *entry = layer_find(scan->layer, path);
	g_autofree char *file = NULL;
	struct stat status;

	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return false;
	if (entry && entry->stamp == inventory_stamp(&status)) {
		entry->round = scan->layer->round;
		return false;
	}
	file = layer_locate(scan->layer, path);
	/* What is covered here is a mount point that bubblewrap made. */
	if (stage_covers(scan->run->stage, path)) {
		tree_remove(file);
	} else if (guarded && !S_ISCHR(status.st_mode) &&
		   !(S_ISDIR(status.st_mode) && entry && entry->kind == ENTRY_FOLDER)) {
		add_write(scan, path, (Write){ .kind = WRITE_GUARDED });
		g_hash_table_add(scan->deleted, g_strdup(path));
		tree_remove(file);
	} else if (S_ISDIR(status.st_mode)) {
		return scan_folder(scan, path, file, &status);
	} else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
		scan_written(scan, path, file, &status);
	} else {
		/* A whiteout; or a socket or pipe, which is of no use to the next command. */
		note_blocking(scan, path);
		unlinkat(folder, name, 0);
	}
	return false;
}

/* A folder that only the list had stays when a command takes its last file. */
static void keep_parent(Scan *scan, const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);
	LayerEntry *entry = layer_find(scan->layer, parent);

	if (entry && !inventory_find(scan->run->real, parent))
		entry->attempt = scan->run->attempt;
}

/* What needs the present date when it comes back stays in the table, without a file. */
static gboolean settle_missing(void *path, void *value, void *data)
{
	LayerEntry *entry = value;
	Scan *scan = data;

	if (entry->round == scan->layer->round)
		return false;
	if (is_file(entry))
		add_deletion(scan, path);
	keep_parent(scan, path);
	entry->source = entry->stamp = 0;
	return entry->kind != ENTRY_LISTED && entry->kind != ENTRY_GONE && !entry->redated;
}

static void add_hidden_files(Scan *scan, const char *top)
{
	const Inventory *real = scan->run->real;

	for (const InventoryItem *item = inventory_find(real, top);
	     item && inventory_holds(real, item, top); item++) {
		if (item->mode && !S_ISDIR(item->mode) && !item->covered &&
		    !is_file(layer_find(scan->layer, item->path)) &&
		    !g_hash_table_contains(cage_shown(scan->run->cage), item->path))
			add_deletion(scan, item->path);
	}
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const Write *)a)->path, ((const Write *)b)->path);
}

GArray *layer_scan(const LayerRun *run)
{
	g_autoptr(GPtrArray) blocking = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) deleted =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Layer *layer = run->layer;
	Scan scan = { run, layer, g_array_new(FALSE, FALSE, sizeof(Write)), blocking, deleted };

	g_array_set_clear_func(scan.writes, write_clear);
	layer->round++;
	chmod(layer->files, S_IRWXU);
	stage_walk(run->stage, layer->root, layer->files, scan_entry, &scan);
	g_hash_table_foreach_remove(layer->entries, settle_missing, &scan);
	for (guint i = 0; i < blocking->len; i++)
		add_hidden_files(&scan, blocking->pdata[i]);
	g_array_sort(scan.writes, by_path);
	return scan.writes;
}
