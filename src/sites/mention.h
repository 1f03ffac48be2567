/* Finding the items that a text speaks of. */
#pragma once

#include "sites/site.h"

/* The name of the only item with this title, or NULL. */
char *mention_find_titled(Site *site, const char *title);

/*
 * The addresses of the first few items that `text` mentions and the caller can read: by address or,
 * if it has one site, by name or by a title in quotation marks. NULL for none.
 */
GStrv mention_list(const Config *config, const Caller *caller, const char *text,
		   GCancellable *cancel);
