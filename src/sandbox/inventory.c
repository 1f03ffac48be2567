#include "sandbox/inventory.h"

#include <unistd.h>

#include "base/text.h"

Inventory *inventory_new(const char *root)
{
	Inventory *inventory = g_new0(Inventory, 1);

	inventory->root = g_strdup(root);
	inventory->items = g_array_new(FALSE, FALSE, sizeof(Item));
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

void inventory_add(Inventory *inventory, const char *path, const struct stat *status)
{
	char *kept = g_string_chunk_insert(inventory->paths, path);
	Item item = { kept,
		      status->st_mode,
		      .size = status->st_size,
		      .modified = nanoseconds(status->st_mtim),
		      .changed = nanoseconds(status->st_ctim),
		      .stamp = inventory_stamp(status) };

	g_array_append_val(inventory->items, item);
	g_hash_table_insert(inventory->index, kept, GUINT_TO_POINTER(inventory->items->len));
}

const Item *inventory_find(const Inventory *inventory, const char *path)
{
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(inventory->index, path));

	return number ? inventory_begin(inventory) + number - 1 : NULL;
}

bool inventory_holds(const Inventory *inventory, const Item *item, const char *folder)
{
	return item < inventory_begin(inventory) + inventory->items->len &&
	       path_is_within(item->path, folder);
}
