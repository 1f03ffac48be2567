/*
 * command_run() in steps, for a caged command that gets other folders in place of its writable
 * roots. Nothing that it writes reaches those, so they need no search afterwards.
 */
#pragma once

#include "sandbox/command.h"
#include "sandbox/mounts/inventory.h"

/* A command whose roots are surveyed. It runs at most once, and belongs to one thread. */
typedef struct Stage Stage;

/* All three are borrowed. */
Stage *stage_new(const Config *config, const Cage *cage, const Command *command, GError **error);
void stage_free(Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

/* An Inventory for each writable root, less the roots within it. */
const GPtrArray *stage_inventories(const Stage *stage);

/* When the survey began, in nanoseconds. What changes after it has a later time of change. */
gint64 stage_time(const Stage *stage);

/* Whether something read-only or hidden is mounted right on `path`. */
bool stage_covers(const Stage *stage, const char *path);

/* Whether `path` is a link or an absent name through which a protected name leads. */
bool stage_guards(const Stage *stage, const char *path);

/* Shows the folder `files` at `root`: with a `work` folder as an overlay on it, else alone. */
void stage_replace_root(Stage *stage, const char *root, const char *files, const char *work);

/* As command_run(), once every root is replaced. After ERR_CONFLICT a new stage may succeed. */
bool stage_run(Stage *stage, CommandResult *result, GError **error);

/* Whether an overlay with these folders can be mounted on `root`. Tries it. */
bool stage_can_overlay(const Stage *stage, const char *root, const char *files, const char *work);

/*
 * Gets an entry of a folder that stands for a root, by its path in that root. Returns whether to go
 * into it. Commands may write what is not `guarded`.
 */
typedef bool (*StageVisit)(void *data, const char *path, int folder, const char *name,
			   bool guarded);

/* Visits all beneath `files` as if it lay at `root`, except other roots. Follows no links. */
void stage_walk(const Stage *stage, const char *root, const char *files, StageVisit visit,
		void *data);

/* The closed files and folders that have appeared in a real root since the survey. May be NULL. */
GStrv stage_find_exposed(const Stage *stage, const Inventory *inventory);
