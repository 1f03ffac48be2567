/* What a stage knows of its roots. command.c makes and runs it. */
#include <dirent.h>

#include "sandbox/inside.h"
#include "sandbox/mounts/mounts.h"
#include "sandbox/mounts/walk.h"
#include "sandbox/stage.h"

const GPtrArray *stage_inventories(const Stage *stage)
{
	return stage->inventories;
}

gint64 stage_time(const Stage *stage)
{
	return stage->time;
}

bool stage_covers(const Stage *stage, const char *path)
{
	return mounts_cover(stage->mounts, path);
}

bool stage_guards(const Stage *stage, const char *path)
{
	return g_hash_table_contains(stage->known, path);
}

void stage_replace_root(Stage *stage, const char *root, const char *files, const char *work)
{
	mounts_replace(stage->mounts, root, files, work);
}

typedef struct {
	const Stage *stage;
	StageVisit visit;
	void *data;
} Relay;

static bool relay_entry(void *data, const SandboxEntry *entry)
{
	const Relay *relay = data;

	return relay->visit(relay->data, entry->path, entry->folder, entry->name,
			    entry->access != ACCESS_WRITE ||
				    stage_guards(relay->stage, entry->path));
}

void stage_walk(const Stage *stage, const char *root, const char *files, StageVisit visit,
		void *data)
{
	sandbox_walk_as(stage->cage, files, root, relay_entry, &(Relay){ stage, visit, data });
}

static bool is_newer(const Stage *stage, const char *folder)
{
	struct stat status;

	return lstat(folder, &status) == 0 && nanoseconds(status.st_ctim) > stage->time;
}

static bool has_new_names(const Stage *stage, const Inventory *inventory)
{
	inventory_foreach(item, inventory) {
		if (S_ISDIR(item->mode) && !item->covered && is_newer(stage, item->path))
			return true;
	}
	return is_newer(stage, inventory->root);
}

typedef struct {
	const Stage *stage;
	GStrv found;
} Search;

static bool note_exposed(void *data, const SandboxEntry *entry)
{
	Search *search = data;

	if (stage_covers(search->stage, entry->path) || entry->type == DT_LNK)
		return false;
	if (entry->access == ACCESS_NONE)
		strv_add(&search->found, entry->path);
	return entry->access != ACCESS_NONE;
}

GStrv stage_find_exposed(const Stage *stage, const Inventory *inventory)
{
	Search search = { stage };

	if (has_new_names(stage, inventory))
		sandbox_walk(stage->cage, inventory->root, ACCESS_WRITE, note_exposed, &search);
	return search.found;
}
