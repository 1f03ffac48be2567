/*
 * For the site tools: changing an item as a job changes a file. A slave's change is held in its
 * attempt. A master's is a job of its own, which is applied at once.
 */
#pragma once

#include "sites/content.h"
#include "toolbox/tool.h"
#include "workspace/change.h"

/* The item as this call sees it: as its job holds it, or else as the site has it. */
SiteItem *job_sites_view(const Call *call, const SitePlace *place, GError **error);

/* Copies of the changes that the call's job holds; none for a master. */
Changes *job_sites_list_held(const Call *call);

/*
 * Changes the item from `before`, which is NULL for a new one. A slave needs a grant or the owner's
 * yes for what is live. A master's `out` gets the job's receipt.
 */
bool job_sites_write(const Call *call, const SitePlace *place, const char *verb,
		     const SiteItem *before, const SiteItem *after, GString *out, GError **error);

/* The hash of the text that a master's job_sites_write() has left; NULL while the job waits. */
char *job_sites_find_outcome(const Call *call);
