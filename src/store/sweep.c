#include "store/sweep.h"

#include <sys/stat.h>

#include "store/migrations.h"
#include "store/tree.h"

typedef struct {
	char *stem;
	GStrv paths;
	gint64 date;
} Bundle;

static void bundle_free(void *data)
{
	Bundle *bundle = data;

	g_free(bundle->stem);
	g_strfreev(bundle->paths);
	g_free(bundle);
}

static int older_first(const void *a, const void *b)
{
	gint64 one = (*(Bundle *const *)a)->date, other = (*(Bundle *const *)b)->date;

	return (one > other) - (one < other);
}

static GPtrArray *list_bundles(const char *folder)
{
	GPtrArray *bundles = g_ptr_array_new_with_free_func(bundle_free);
	g_autoptr(GHashTable) by_stem = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		g_autofree char *stem = g_strndup(name, strcspn(name, "."));
		Bundle *bundle = g_hash_table_lookup(by_stem, stem);
		struct stat status;

		if (lstat(path, &status) < 0)
			continue;
		if (!bundle) {
			bundle = g_new0(Bundle, 1);
			bundle->stem = g_steal_pointer(&stem);
			g_hash_table_insert(by_stem, bundle->stem, bundle);
			g_ptr_array_add(bundles, bundle);
		}
		strv_add(&bundle->paths, path);
		bundle->date = MAX(bundle->date, status.st_mtim.tv_sec * G_TIME_SPAN_SECOND +
							 status.st_mtim.tv_nsec / 1000);
	}
	return bundles;
}

gint64 sweep_weigh_jobs(const Storage *storage)
{
	g_autofree char *file = g_build_filename(storage_folder(storage), jobs_database.file, NULL);
	g_autofree char *journal = g_strconcat(file, "-wal", NULL);

	return tree_weigh(file) + tree_weigh(journal);
}

void sweep_spare(Sweep *sweep, gint64 bytes)
{
	sweep->short_of[SHARE_UNDO] -= bytes - sweep->spared;
	sweep->spared = bytes;
}

void sweep_heap(Sweep *sweep, const Heap *heap)
{
	g_autofree char *folder =
		g_build_filename(storage_folder(sweep->storage), heap->folder, NULL);
	g_autoptr(GPtrArray) bundles = list_bundles(folder);

	for (guint i = 0; heap->date && i < bundles->len; i++) {
		Bundle *bundle = bundles->pdata[i];

		bundle->date = heap->date(heap->data, bundle->stem, bundle->date);
	}
	g_ptr_array_sort(bundles, older_first);
	for (guint i = 0; i < bundles->len; i++) {
		const Bundle *bundle = bundles->pdata[i];
		bool is_short = sweep->short_of[heap->share] > 0 || sweep->short_in_all > 0;
		gint64 freed;

		if (bundle->date == SWEEP_NEVER || (bundle->date >= heap->expiry && !is_short))
			break;
		freed = pins_remove_unpinned(storage_pins(sweep->storage), bundle->stem,
					     (Strings)bundle->paths);
		sweep->short_of[heap->share] -= freed;
		sweep->short_in_all -= freed;
	}
}
