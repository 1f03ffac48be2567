/* Reading and writing the items of a site. */
#pragma once

#include "sites/item.h"
#include "sites/place.h"

/* The most items of one type that are gathered. */
#define CONTENT_MAX_ITEMS 5000

/* Sets `*item`, which stays NULL for one that does not exist or is in the trash. */
bool content_fetch(const SitePlace *place, SiteItem **item, GError **error);

/* Sets the error for such an item, and returns false. */
bool content_report_absence(const SitePlace *place, GError **error);

/*
 * Makes the item `to`, sending only what differs from `from`, and sets `*stored` to what WordPress
 * then has. A NULL `from` creates it, and gives a provisional `place` its id. A NULL `to` moves it
 * to the trash, or deletes a medium. Nobody checks here that the item still is `from`. A request
 * that fails may have been carried out all the same.
 */
bool content_write(SitePlace *place, const SiteItem *from, const SiteItem *to, SiteItem **stored,
		   GError **error);

/* The highest id of the place's type, with which content_find_made() can tell what is new. */
bool content_find_newest(const SitePlace *place, gint64 *newest, GError **error);

/*
 * Sets `*item`, and gives the provisional `place` its id, if an item like `sent` has been made
 * since `newest` was found.
 */
bool content_find_made(SitePlace *place, const SiteItem *sent, gint64 newest, SiteItem **item,
		       GError **error);

typedef struct {
	char *name; /* like "page/13" */
	gint64 id;
	SiteItem *item;
} SiteEntry;

typedef struct {
	const SiteType *type;
	const char *search; /* may be NULL */
	int page, size;	    /* from 1, and up to 100 */
	bool with_content;
} SiteListing;

/* An empty array for SiteEntry, which frees them. */
GPtrArray *content_new_list(void);

/* Adds one page of the items that the user may edit, the newest first, and counts them all. */
bool content_list(Site *site, const SiteListing *listing, GPtrArray *entries, int *total,
		  GError **error);

/*
 * The entries, with content, that `names` has: items, and types for all of theirs. With none, all
 * that the role may edit. Fails past `limits.file_bytes`.
 */
GPtrArray *content_gather(const Config *config, const Caller *caller, const char *site,
			  Strings names, GCancellable *cancel, GError **error);
