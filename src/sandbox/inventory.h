/* What a survey found in one writable root, just before a command. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct {
	const char *path;
	mode_t mode;
	bool covered; /* by a mount on it or above it: commands cannot change it */
	gint64 size;
	gint64 modified, changed; /* in nanoseconds */
	guint64 stamp;
} Item;

typedef struct {
	char *root;
	GArray *items;	   /* a folder comes right before all that it holds */
	bool foreign;	   /* something that we may write has another owner or group than ours */
	GHashTable *index; /* see inventory_find() */
	GStringChunk *paths;
} Inventory;

Inventory *inventory_new(const char *root);
void inventory_free(Inventory *inventory);

void inventory_add(Inventory *inventory, const char *path, const struct stat *status);

/* NULL when nothing was there. */
const Item *inventory_find(const Inventory *inventory, const char *path);

static inline Item *inventory_begin(const Inventory *inventory)
{
	return (Item *)inventory->items->data;
}

/* Whether `item` is within the inventory, and is `folder` or lies beneath it. */
bool inventory_holds(const Inventory *inventory, const Item *item, const char *folder);

#define inventory_foreach(item, inventory)                                                         \
	for (Item *item = inventory_begin(inventory);                                              \
	     (item) && (item) < inventory_begin(inventory) + (inventory)->items->len; (item)++)

/* A number that changes whenever a file does. Never 0. */
guint64 inventory_stamp(const struct stat *status);

static inline gint64 nanoseconds(struct timespec time)
{
	return CLAMP(time.tv_sec, 0, G_MAXUINT32) * G_GINT64_CONSTANT(1000000000) + time.tv_nsec;
}
