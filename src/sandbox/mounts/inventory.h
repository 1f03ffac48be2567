/* What a survey found in one writable root, just before a command. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/file_clock.h"

typedef struct {
	const char *path;
	mode_t mode;  /* 0 for a file that went before it was measured */
	bool covered; /* by a mount on it or above it: commands cannot change it */
	gint64 size;
	gint64 modified, changed; /* in nanoseconds */
	guint64 stamp;
} InventoryItem;

typedef struct {
	char *root;
	GArray *items;	   /* a folder comes right before all that it holds */
	bool foreign;	   /* something that we may write has another owner or group than ours */
	GHashTable *index; /* see inventory_find() */
	GStringChunk *paths;
} Inventory;

Inventory *inventory_new(const char *root);
void inventory_free(Inventory *inventory);

/* A NULL `status` leaves the rest to inventory_measure(). */
void inventory_add(Inventory *inventory, const char *path, const struct stat *status);

/* Gets a file with several names, or of another owner or group. One call ends before the next. */
typedef void (*InventoryVisit)(void *data, const char *path, const struct stat *status);

/* Asks the disk about the items that lack a status, with several threads if they are many. */
void inventory_measure(Inventory *inventory, InventoryVisit unusual, void *data);

/* NULL when nothing was there. */
const InventoryItem *inventory_find(const Inventory *inventory, const char *path);

static inline InventoryItem *inventory_begin(const Inventory *inventory)
{
	return (InventoryItem *)inventory->items->data;
}

/* Whether `item` is within the inventory, and is `folder` or lies beneath it. */
bool inventory_holds(const Inventory *inventory, const InventoryItem *item, const char *folder);

#define inventory_foreach(item, inventory)                                                         \
	for (InventoryItem * (item) = inventory_begin(inventory);                                  \
	     (item) && (item) < inventory_begin(inventory) + (inventory)->items->len; (item)++)

/* A number that changes whenever a file does. Never 0. */
guint64 inventory_stamp(const struct stat *status);
