/*
 * The budget for all that the gateway keeps on disk. Whoever is about to write reserves the room
 * first; whoever owns old data registers a sweeper. Thread-safe.
 */
#pragma once

#include "config/config.h"
#include "store/sweep.h"

#define MEGABYTE ((gint64)1000 * 1000)

/* An artefact of this size or more is large: it gets no room past `storage.large_percent`. */
#define LARGE_ARTEFACT MEGABYTE

/* Outside the budget: it may hold a copy of a project, for as long as a job runs. */
#define WORKSPACES_FOLDER "workspaces"

typedef struct Storage Storage;

typedef struct {
	const char *name; /* static */
	gint64 used, reserved;
	gint64 limit; /* 0: none of its own */
} Figure;

/* In bytes. */
typedef struct {
	Figure shares[SHARES], total;
	gint64 large_limit; /* no large artefact takes the total past this */
	gint64 disk_free;
} Figures;

/* Starts no thread and reads nothing yet. */
Storage *storage_new(const Config *config);
void storage_configure(Storage *storage, const Config *config);
void storage_free(Storage *storage);

/* The state directory. */
const char *storage_folder(const Storage *storage);
Pins *storage_pins(const Storage *storage);

/* Measures the state directory afresh. The second form needs no gateway. */
Figures storage_figures(Storage *storage);
Figures storage_measure(const Config *config);

/*
 * The path for `name` in scratch/ (SHARE_SCRATCH) or output/ (SHARE_DIAGNOSTICS), which this makes.
 * `name` is a job's id, alone or before a dot. What lies there stays while that job is unfinished;
 * then for `storage.detail_days`, or less when the share runs short.
 */
char *storage_place(Storage *storage, Share share, const char *name);

/* Reserved room. All zero is none. */
typedef struct {
	Storage *storage;
	Share share;
	gint64 bytes;
} Room;

/*
 * Fills the zeroed `room`, after a sweep if need be, or fails with ERR_LIMIT and the setting to
 * raise. A sweep takes the queue's lock, so hold no lock of the queue's or the store's.
 * SHARE_RESTORE never sweeps, and may be asked for under any lock.
 */
bool storage_reserve(Storage *storage, Share share, gint64 bytes, Room *room, GError **error);

/* Counts `bytes` as written and no longer as reserved. May be called repeatedly. */
void room_use(Room *room, gint64 bytes);

/* Gives back what is left. */
void room_release(Room *room);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Room, room_release)

/*
 * Removes what is old, with the help of store/sweep.h. Runs a second after the start or a change of
 * the configuration, every ten minutes, and when a reservation finds no room; never twice at once.
 */
typedef void (*Sweeper)(void *data, Sweep *sweep);

void storage_add_sweeper(Storage *storage, Sweeper sweeper, void *data);

/* Once this returns, no sweeper runs with `data` any more. */
void storage_remove_sweeper(Storage *storage, void *data);
