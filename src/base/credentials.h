/*
 * Credentials that have no shape of their own, and are known by where they stand: in an address, or
 * after a setting of npm, Yarn or Git. Each lies within one line. Thread-safe.
 */
#pragma once

#include "base/text.h"

/* What stands where a search is worth beginning. Each has at least three bytes. */
Strings credentials_leads(void);

/* If such a lead stands at `at` and a credential follows it, sets that one's range. */
bool credentials_find(const char *text, gsize length, gsize at, gsize *from, gsize *to);

/* Where an address begins that may still grow and turn out to hold one; else `length`. */
gsize credentials_find_open(const char *text, gsize length);
