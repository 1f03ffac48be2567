/* The kinds of content that a site has. */
#pragma once

#include "sites/site.h"

#define MEDIA_TYPE "media"

typedef struct {
	const char *name;  /* WordPress's own, but MEDIA_TYPE for attachments */
	const char *route; /* of its collection */
} SiteType;

bool types_is_media(const SiteType *type);

/* The field that holds an item's content. */
const char *types_name_body(const SiteType *type);

typedef bool (*TypeVisit)(void *data, const SiteType *type, GError **error);

/*
 * Visits each type with content that people write. A visit that fails with ERR_DENIED is passed
 * over, unless all do.
 */
bool types_visit_allowed(Site *site, TypeVisit visit, void *data, GError **error);

/* By its name, or by the last part of its route. It lives as long as the site. */
const SiteType *types_find(Site *site, const char *name, GError **error);
