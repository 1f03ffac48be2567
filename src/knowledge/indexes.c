#include "knowledge/indexes.h"

#include <utime.h>

#include "base/lock.h"

/* The place of one index, which lasts as long as the gateway. */
typedef struct {
	char *file;
	Index *index;
	GMutex lock;
} IndexSlot;

struct Indexes {
	char *folder;
	GMutex lock;
	GQueue slots; /* the most recently used first */
};

Indexes *indexes_new(const char *state_dir)
{
	Indexes *indexes = g_new0(Indexes, 1);

	indexes->folder = g_build_filename(state_dir, "indexes", NULL);
	g_mutex_init(&indexes->lock);
	return indexes;
}

static void slot_free(void *data)
{
	IndexSlot *slot = data;

	index_free(slot->index);
	g_mutex_clear(&slot->lock);
	g_free(slot->file);
	g_free(slot);
}

void indexes_free(Indexes *indexes)
{
	g_queue_clear_full(&indexes->slots, slot_free);
	g_mutex_clear(&indexes->lock);
	g_free(indexes->folder);
	g_free(indexes);
}

static int compare_file(const void *slot, const void *file)
{
	return strcmp(((const IndexSlot *)slot)->file, file);
}

/* Those from whom a part of the tree is withheld have an index of their own. */
static char *locate_index(const Indexes *indexes, const IndexScope *scope)
{
	g_autoptr(GString) view = g_string_new(scope->base);
	g_autofree char *hash = NULL;

	strv_foreach(folder, scope->call->config->withheld) {
		if (path_is_within(*folder, scope->base))
			g_string_append_printf(view, "\n%s", *folder);
	}
	hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, view->str, -1);
	return g_strdup_printf("%s/%s-%.20s.db", indexes->folder, scope->kind->name, hash);
}

/* Takes the slot of `scope` out of the queue, or makes it. */
static IndexSlot *take_slot(Indexes *indexes, const IndexScope *scope)
{
	g_autofree char *file = locate_index(indexes, scope);
	GList *link = g_queue_find_custom(&indexes->slots, file, compare_file);
	IndexSlot *slot = link ? link->data : g_new0(IndexSlot, 1);

	if (link) {
		g_queue_delete_link(&indexes->slots, link);
		return slot;
	}
	utime(file, NULL);
	slot->index = index_new(file);
	slot->file = g_steal_pointer(&file);
	g_mutex_init(&slot->lock);
	return slot;
}

static IndexSlot *use_slot(Indexes *indexes, const IndexScope *scope)
{
	LOCK(indexes);
	IndexSlot *slot = take_slot(indexes, scope);
	guint kept = scope->call->config->cache.indexes;

	g_queue_push_head(&indexes->slots, slot);
	for (GList *link = g_queue_peek_nth_link(&indexes->slots, kept); link; link = link->next) {
		IndexSlot *stale = link->data;

		if (g_mutex_trylock(&stale->lock)) {
			index_unload(stale->index);
			g_mutex_unlock(&stale->lock);
		}
	}
	return slot;
}

void indexes_lock(Indexes *indexes, const IndexScope *scope, LockedIndex *locked)
{
	IndexSlot *slot = use_slot(indexes, scope);

	g_mkdir_with_parents(indexes->folder, 0700);
	g_mutex_lock(&slot->lock);
	*locked = (LockedIndex){ slot->index, &slot->lock };
}

void locked_index_release(LockedIndex *locked)
{
	if (locked->lock)
		g_mutex_unlock(locked->lock);
	*locked = (LockedIndex){ 0 };
}
