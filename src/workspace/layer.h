/*
 * The folder that commands get in place of one root, and a table of all that is in it. It is the
 * upper folder of an overlay, or a whole copy. Before a command, layer_place() makes it agree with
 * the real root and the list of changes; afterwards layer_scan() finds what the command did.
 */
#pragma once

#include "cage/view.h"
#include "sandbox/stage.h"

typedef enum {
	ENTRY_FOLDER,
	ENTRY_REAL,   /* a copy of the user's file */
	ENTRY_LISTED, /* a file from the list */
	ENTRY_GONE,   /* a name that must be absent; in an overlay, a whiteout */
	ENTRY_LITTER, /* left by a command, for the rest of its attempt */
	ENTRY_OUTPUT, /* left by a command, for all attempts */
} EntryKind;

#define NO_ATTEMPT (-1)

/* Times are in nanoseconds. */
typedef struct {
	EntryKind kind;
	int attempt;	/* that made it; NO_ATTEMPT for a folder that no command made */
	guint round;	/* of the last scan that met it */
	bool redated;	/* a real file that stands for a listed one, and so has a later date */
	bool spared;	/* a folder that the list empties, but that a command left standing */
	guint64 source; /* the stamp of its InventoryItem, or layer_source(); 0 once a command
			   changed it */
	guint64 stamp;	/* of the file in the layer; 0 when there is none */
	gint64 made;	/* since when commands may have seen this content */
} LayerEntry;

typedef struct {
	char *root;
	char *folder, *files, *work; /* in the state directory; the first holds the others */
	bool overlay;
	GHashTable *entries; /* path in the root to LayerEntry */
	gint64 placed;	     /* stage_time() of the last command; 0 before the first */
	guint round;
} Layer;

/* One command in one layer. All is borrowed. */
typedef struct {
	Layer *layer;
	const Stage *stage;
	const Inventory *real;
	const Cage *cage; /* whose view shows the list */
	const Command *command;
	int attempt;
} LayerRun;

/* ---- layer.c ---- */

/*
 * The layer for a root, in a folder beneath `home`. It is as layer_close() left it, or else empty.
 * `kind` is the setting `sandbox.workspace`.
 */
Layer *layer_open(const char *home, const Stage *stage, const Inventory *real, const char *kind,
		  GError **error);
void layer_close(Layer *layer);

/* Where `path` lies in the layer's folder. */
char *layer_locate(const Layer *layer, const char *path);

static inline LayerEntry *layer_find(const Layer *layer, const char *path)
{
	return g_hash_table_lookup(layer->entries, path);
}

/* Enters a copy of `entry`, and returns that. */
LayerEntry *layer_put(Layer *layer, const char *path, LayerEntry entry);

/* Removes what is at and beneath `path`, from the folder and the table. */
void layer_remove(Layer *layer, const char *path);

/* The bytes that are free on its disk. */
gint64 layer_room(const Layer *layer);

/* A number for a listed content and mode. Never 0. */
guint64 layer_source(const Shown *shown);

/* Whether the start of a file has a NUL. */
bool file_is_binary(const char *file);

/* ---- place.c ---- */

bool layer_place(const LayerRun *run, GError **error);

/* ---- scan.c ---- */

/* What a command did to one file or link. */
typedef struct {
	char *path;
	enum {
		WRITE_MADE, /* or changed */
		WRITE_DELETED,
		WRITE_GUARDED, /* it made a protected name, which is removed again */
	} kind;
	mode_t mode;
	gint64 size;
} Write;

/*
 * Returns the Writes, sorted by path. Unless the caller changes their entries, the next
 * layer_place() takes them back, but for new files, which are litter.
 */
GArray *layer_scan(const LayerRun *run);
