/* Changing one item exactly once, although replies get lost and the gateway may crash. */
#pragma once

#include "sites/content.h"

typedef struct {
	SitePlace place;
	SiteItem *from, *to; /* as for content_write() */
	/*
	 * The path of a file that exists from just before the request, unless that turns out to
	 * have had no effect. After a crash, the same swap goes on with its help. Borrowed; may be
	 * NULL.
	 */
	const char *note;

	/* The outcome: */
	SiteItem *stored;
	char *warning; /* NULL if WordPress stored what was sent, and said so */
} Swap;

/* Fails with ERR_CONFLICT if the item is no longer `from`. */
bool swap_make(Swap *swap, GError **error);

void swap_clear(Swap *swap);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Swap, swap_clear)
