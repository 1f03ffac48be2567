#include "store/sweep.h"

#include <sys/stat.h>

#include "store/migrations.h"
#include "store/tree.h"

typedef struct {
	char *stem;
	GStrv paths;
	gint64 date;
} Group;

static void group_free(void *data)
{
	Group *group = data;

	g_free(group->stem);
	g_strfreev(group->paths);
	g_free(group);
}

static int older_first(const void *a, const void *b)
{
	gint64 one = (*(Group *const *)a)->date, other = (*(Group *const *)b)->date;

	return (one > other) - (one < other);
}

static GPtrArray *list_groups(const char *folder)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
	g_autoptr(GHashTable) by_stem = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		g_autofree char *stem = g_strndup(name, strcspn(name, "."));
		Group *group = g_hash_table_lookup(by_stem, stem);
		struct stat status;

		if (lstat(path, &status) < 0)
			continue;
		if (!group) {
			group = g_new0(Group, 1);
			group->stem = g_steal_pointer(&stem);
			g_hash_table_insert(by_stem, group->stem, group);
			g_ptr_array_add(groups, group);
		}
		strv_add(&group->paths, path);
		group->date = MAX(group->date, status.st_mtim.tv_sec * G_TIME_SPAN_SECOND +
						       status.st_mtim.tv_nsec / 1000);
	}
	return groups;
}

gint64 sweep_weigh_jobs(const char *state_dir)
{
	g_autofree char *file = g_build_filename(state_dir, jobs_database.file, NULL);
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
	g_autofree char *folder = g_build_filename(sweep->state_dir, heap->folder, NULL);
	g_autoptr(GPtrArray) groups = list_groups(folder);

	for (guint i = 0; heap->date && i < groups->len; i++) {
		Group *group = groups->pdata[i];

		group->date = heap->date(heap->data, group->stem, group->date);
	}
	g_ptr_array_sort(groups, older_first);
	for (guint i = 0; i < groups->len; i++) {
		const Group *group = groups->pdata[i];
		bool is_short = sweep->short_of[heap->share] > 0 || sweep->short_in_all > 0;
		gint64 freed;

		if (group->date == SWEEP_NEVER || (group->date >= heap->expiry && !is_short))
			break;
		freed = pins_remove_unpinned(sweep->pins, group->stem, (Strings)group->paths);
		sweep->short_of[heap->share] -= freed;
		sweep->short_in_all -= freed;
	}
}
