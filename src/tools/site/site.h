/* What the files of the site tools share. */
#pragma once

#include "jobs/direct/sites.h"
#include "tools/health/health.h"

/* A revision is the start of the hash of an item's text. */
#define REVISION_LENGTH 8

/* The argument `site`; NULL where the caller's only site is meant. */
const char *site_tool_name(const Call *call, json_object *args);

/* Fills the zeroed `place` from the arguments `item` and `site`, and returns the item there. */
SiteItem *site_tool_find(const Call *call, json_object *args, SitePlace *place, GError **error);

/* Appends the part of the item that begins at `offset`, as site_read does. */
bool site_tool_show(const Call *call, const SitePlace *place, const SiteItem *item, gsize offset,
		    GString *out, GError **error);

/* The handlers behind the rows. */
bool site_tool_list(const Call *call, json_object *args, GString *out, GError **error);
bool site_tool_read(const Call *call, json_object *args, GString *out, GError **error);
bool site_tool_edit(const Call *call, json_object *args, GString *out, GError **error);
bool site_tool_create(const Call *call, json_object *args, GString *out, GError **error);
bool site_tool_publish(const Call *call, json_object *args, GString *out, GError **error);
bool site_tool_upload(const Call *call, json_object *args, GString *out, GError **error);

/* Asks all sites at once, and says for each its user and role, or its fault. */
void site_tool_check_health(const Checkup *checkup);
