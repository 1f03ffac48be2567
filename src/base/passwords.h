/*
 * Passwords and tokens that have no shape of their own, and are known by where they stand: in an
 * address, or after a setting of npm, Yarn, Bundler or Git. Each lies within one line.
 * Thread-safe.
 */
#pragma once

#include "base/text.h"

/* What stands where a search is worth beginning. Each has three bytes; NULL after the last. */
const char *passwords_clue(guint index);

/* If such a clue stands at `at` and one of them follows it, sets its range. */
bool passwords_find(const char *text, gsize length, gsize at, gsize *from, gsize *to);

/* Where an address or setting begins that may yet turn out to hold one; else `length`. */
gsize passwords_find_open(const char *text, gsize length);
