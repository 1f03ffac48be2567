/*
 * Unicode spells "ü" as one character or as two. A keyboard gives the first, files from a Mac often
 * have the second, and Linux takes them for different names. Thread-safe.
 */
#pragma once

#include <glib.h>

/*
 * The absolute `path`, in which each name that is absent gives way to an entry of its folder that
 * differs only in this way. Follows links, and judges nothing.
 */
char *spelling_find(const char *path);

/* `text` in the given form; as it is unless it is UTF-8. */
char *spelling_convert(const char *text, GNormalizeMode form);
