/* The markup of WordPress's content. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Fails unless each block comment is whole, has a JSON object if it has attributes, and is closed
 * in the order of opening. Content without blocks passes.
 */
bool blocks_check(const char *content, GError **error);

/*
 * The name of a tag in `content` that WordPress removes whenever a user without the capability
 * unfiltered_html saves the item, whatever that user has changed; or NULL.
 */
char *blocks_find_filtered_tag(const char *content);
