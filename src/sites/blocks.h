/* The blocks of WordPress's content. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Fails unless each block comment is whole, has a JSON object if it has attributes, and is closed
 * in the order of opening. Content without blocks passes.
 */
bool blocks_check(const char *content, GError **error);
