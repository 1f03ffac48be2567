/* Small text files that people edit: configurations, ours and other programs'. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define UTF8_MARK "\xef\xbb\xbf"

/*
 * The text as UTF-8, converted if a byte order mark says UTF-16; the mark and the line ends stay.
 * An absent file reads as "". Refuses other encodings, what is no regular file, and more than
 * `limit` bytes. Errors name the file.
 */
char *textfile_read(const char *path, gsize limit, GError **error);

/* Past the byte order mark, if `text` has one. */
const char *textfile_skip_mark(const char *text);

/*
 * Waits until no other process or thread of ours changes a file in the folder of `path`, which is
 * made if need be. Closing the result ends the turn; -1 on failure.
 */
int textfile_lock(const char *path, GError **error);

/*
 * Replaces the content atomically and durably, making missing folders. A link stays a link and a
 * file keeps its mode; a new one is its owner's alone. A read-only file is refused.
 */
bool textfile_write(const char *path, const char *text, GError **error);
