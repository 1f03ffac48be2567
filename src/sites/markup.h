/*
 * Comparing markup with what WordPress has made of it. It tidies quotes, blanks, entities and
 * escapes, so only letters and digits count.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The first word of `original` that `tidied` lacks, or NULL. `tidied` may go on after it. */
const char *markup_find_loss(const char *original, const char *tidied);

bool markup_is_alike(const char *a, const char *b);
