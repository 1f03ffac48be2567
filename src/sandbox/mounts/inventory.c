#include "sandbox/mounts/inventory.h"

#include <fcntl.h>

#include "base/fd.h"
#include "base/lock.h"
#include "base/text.h"

#define ITEMS_PER_THREAD 4000
#define MAX_THREADS 8

Inventory *inventory_new(const char *root)
{
	Inventory *inventory = g_new0(Inventory, 1);

	inventory->root = g_strdup(root);
	inventory->items = g_array_new(FALSE, FALSE, sizeof(InventoryItem));
	inventory->index = g_hash_table_new(g_str_hash, g_str_equal);
	inventory->paths = g_string_chunk_new(1 << 16);
	return inventory;
}

void inventory_free(Inventory *inventory)
{
	g_free(inventory->root);
	g_array_unref(inventory->items);
	g_hash_table_unref(inventory->index);
	g_string_chunk_free(inventory->paths);
	g_free(inventory);
}

guint64 inventory_stamp(const struct stat *status)
{
	const guint64 parts[] = { nanoseconds(status->st_ctim), nanoseconds(status->st_mtim),
				  status->st_size, status->st_ino, status->st_mode };
	guint64 stamp = 0;

	for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
		stamp = (stamp ^ stamp >> 32 ^ parts[i]) * 0x9e3779b97f4a7c15;
	return stamp | 1;
}

static InventoryItem describe(const char *path, const struct stat *status)
{
	return (InventoryItem){ path,
				status->st_mode,
				.size = status->st_size,
				.modified = nanoseconds(status->st_mtim),
				.changed = nanoseconds(status->st_ctim),
				.stamp = inventory_stamp(status) };
}

void inventory_add(Inventory *inventory, const char *path, const struct stat *status)
{
	char *kept = g_string_chunk_insert(inventory->paths, path);
	InventoryItem item = status ? describe(kept, status) : (InventoryItem){ kept };

	g_array_append_val(inventory->items, item);
	g_hash_table_insert(inventory->index, kept, GUINT_TO_POINTER(inventory->items->len));
}

typedef struct {
	InventoryItem *first, *end;
	InventoryVisit unusual;
	void *data;
	GMutex *lock; /* around `unusual` */
} Slice;

static void *measure_slice(void *data)
{
	const Slice *slice = data;
	g_autoptr(GString) above = g_string_new(NULL);
	auto_fd int folder = -1;
	uid_t user = geteuid();
	gid_t group = getegid();

	for (InventoryItem *item = slice->first; item < slice->end; item++) {
		const char *name = strrchr(item->path, '/') + 1;
		gsize length = name - item->path;
		struct stat status;

		if (item->mode)
			continue;
		if (length != above->len || memcmp(above->str, item->path, length) != 0) {
			g_string_append_len(g_string_truncate(above, 0), item->path, length);
			fd_close(&folder);
			folder = open(above->str, O_PATH | O_CLOEXEC);
		}
		if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		*item = describe(item->path, &status);
		if (status.st_nlink > 1 || status.st_uid != user || status.st_gid != group) {
			LOCK_MUTEX(slice->lock);

			slice->unusual(slice->data, item->path, &status);
		}
	}
	return NULL;
}

void inventory_measure(Inventory *inventory, InventoryVisit unusual, void *data)
{
	gsize items = inventory->items->len;
	gsize count = MIN(items / ITEMS_PER_THREAD + 1, MIN(g_get_num_processors(), MAX_THREADS));
	InventoryItem *all = inventory_begin(inventory);
	GThread *threads[MAX_THREADS] = { 0 };
	Slice slices[MAX_THREADS];
	GMutex lock;

	if (items == 0)
		return;
	g_mutex_init(&lock);
	for (gsize i = count; i-- > 0;) {
		slices[i] = (Slice){ all + items * i / count, all + items * (i + 1) / count,
				     unusual, data, &lock };
		if (i > 0)
			threads[i] = g_thread_try_new("survey", measure_slice, &slices[i], NULL);
		if (!threads[i])
			measure_slice(&slices[i]);
	}
	for (gsize i = 0; i < count; i++)
		g_clear_pointer(&threads[i], g_thread_join);
	g_mutex_clear(&lock);
}

const InventoryItem *inventory_find(const Inventory *inventory, const char *path)
{
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(inventory->index, path));
	const InventoryItem *item = number ? inventory_begin(inventory) + number - 1 : NULL;

	return item && item->mode ? item : NULL;
}

bool inventory_holds(const Inventory *inventory, const InventoryItem *item, const char *folder)
{
	return item < inventory_begin(inventory) + inventory->items->len &&
	       path_is_within(item->path, folder);
}
