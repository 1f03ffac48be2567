#include "knowledge/library.h"

#include <utime.h>

#include "base/lock.h"

/* The place of one index, which lasts as long as the library. */
typedef struct {
	char *file;
	Index *index;
	GMutex lock;
} Shelf;

struct Library {
	char *folder;
	GMutex lock;
	GQueue shelves; /* the most recently used first */
};

Library *library_new(const char *state_dir)
{
	Library *library = g_new0(Library, 1);

	library->folder = g_build_filename(state_dir, "indexes", NULL);
	g_mutex_init(&library->lock);
	return library;
}

static void shelf_free(void *data)
{
	Shelf *shelf = data;

	index_free(shelf->index);
	g_mutex_clear(&shelf->lock);
	g_free(shelf->file);
	g_free(shelf);
}

void library_free(Library *library)
{
	g_queue_clear_full(&library->shelves, shelf_free);
	g_mutex_clear(&library->lock);
	g_free(library->folder);
	g_free(library);
}

static int compare_file(const void *shelf, const void *file)
{
	return strcmp(((const Shelf *)shelf)->file, file);
}

/* Those from whom a part of the tree is withheld have an index of their own. */
static char *locate_index(const Library *library, const Scope *scope)
{
	g_autoptr(GString) view = g_string_new(scope->base);
	g_autofree char *hash = NULL;

	strv_foreach(folder, scope->call->config->withheld) {
		if (path_is_within(*folder, scope->base))
			g_string_append_printf(view, "\n%s", *folder);
	}
	hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, view->str, -1);
	return g_strdup_printf("%s/%s-%.20s.db", library->folder, scope->genre->name, hash);
}

/* Takes the shelf of `scope` out of the queue, or makes it. */
static Shelf *take_shelf(Library *library, const Scope *scope)
{
	g_autofree char *file = locate_index(library, scope);
	GList *link = g_queue_find_custom(&library->shelves, file, compare_file);
	Shelf *shelf = link ? link->data : g_new0(Shelf, 1);

	if (link) {
		g_queue_delete_link(&library->shelves, link);
		return shelf;
	}
	utime(file, NULL);
	shelf->index = index_new(file);
	shelf->file = g_steal_pointer(&file);
	g_mutex_init(&shelf->lock);
	return shelf;
}

static Shelf *use_shelf(Library *library, const Scope *scope)
{
	LOCK(library);
	Shelf *shelf = take_shelf(library, scope);
	guint kept = scope->call->config->cache.indexes;

	g_queue_push_head(&library->shelves, shelf);
	for (GList *link = g_queue_peek_nth_link(&library->shelves, kept); link;
	     link = link->next) {
		Shelf *stale = link->data;

		if (g_mutex_trylock(&stale->lock)) {
			index_unload(stale->index);
			g_mutex_unlock(&stale->lock);
		}
	}
	return shelf;
}

void library_borrow(Library *library, const Scope *scope, Loan *loan)
{
	Shelf *shelf = use_shelf(library, scope);

	g_mkdir_with_parents(library->folder, 0700);
	g_mutex_lock(&shelf->lock);
	*loan = (Loan){ shelf->index, &shelf->lock };
}

void loan_clear(Loan *loan)
{
	if (loan->lock)
		g_mutex_unlock(loan->lock);
	*loan = (Loan){ 0 };
}
