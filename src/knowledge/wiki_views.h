/* What the wiki tools say. Each appends to `out`, within the call's output limit unless noted. */
#pragma once

#include "knowledge/wiki.h"

/* The best articles for `words`, each with a snippet. */
bool wiki_search(Wiki *wiki, const char *words, GString *out, GError **error);

/*
 * An article with its backlinks, or only `section` of it if that is not NULL. A master gets it
 * whole; a slave that has no room for it gets the outline.
 */
bool wiki_read(Wiki *wiki, const char *name, const char *section, GString *out, GError **error);

/* All articles by folder or, when those are too many, the folders, tags and notable articles. */
bool wiki_overview(Wiki *wiki, GString *out, GError **error);
