/* One list of one upstream, as it was sent and as we offer it. Immutable and thread-safe. */
#pragma once

#include "upstream/catalog/catalog.h"
#include "upstream/link/link.h"

typedef struct {
	char *sent;	      /* a JSON array, masked */
	GPtrArray *items;     /* UpstreamItem: chosen, named and repaired */
	GHashTable *own_name; /* to the item */
	bool has_marks;	      /* some tool wants arguments repeated in HTTP headers */
	GStrv notes;
} ItemList;

/* The member of a list's result that holds each kind, such as "tools". */
const char *item_list_key(ItemKind kind);

/* Fetches all pages of a list, as a masked JSON array. It is empty if the server has no such list.
 */
char *item_list_fetch(Link *link, ItemKind kind, const Masker *masker, GError **error);

ItemList *item_list_new(const UpstreamConfig *settings, ItemKind kind, Raw sent);
ItemList *item_list_ref(ItemList *item_list);
void item_list_unref(ItemList *item_list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ItemList, item_list_unref)
