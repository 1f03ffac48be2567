/* Which item of which site is meant. */
#pragma once

#include "sites/types.h"

/* An item. Its name is like "page/13", and its address like "studio:page/13". */
typedef struct {
	Site *site;
	const SiteType *type;
	char *id;
	char *name, *address;
} SitePlace;

/* Fills the zeroed `place` from an address, on a site that needs no grant. */
bool site_place_open(const Config *config, const char *address, SitePlace *place, GError **error);

/* The same from an address or a name, on a site of the caller's. `site` may be NULL. */
bool site_place_open_for(const Config *config, const Caller *caller, const char *site,
			 const char *item, GCancellable *cancel, SitePlace *place, GError **error);

/* Gives a place that has its site and type another id, or for NULL a new provisional one. */
void site_place_set_id(SitePlace *place, const char *id);

bool site_place_is_new(const SitePlace *place);

void site_place_clear(SitePlace *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SitePlace, site_place_clear)

/* Whether `text` has the form of a name or an address. */
bool site_place_is_name(const char *text);

/* Whether `text` has the form of an address, in which "*" may stand for the id. */
bool site_place_is_address(const char *text);
