/* Where a page of a long text ends, for every tool that takes an offset. */
#pragma once

#include "files/span.h"

/* What pager_append() leaves free for the lines about paging. */
#define PAGER_NOTE_BYTES 160

/* The lines at the start of `text`, at most `count`, that fit `room` bytes; may be none. */
Span pager_fit_lines(Span text, gsize count, gsize room);

/* Up to `room` bytes from `offset` on. To end with a line, it leaves up to `spare` of them out. */
Span pager_cut(Span text, gsize offset, gsize room, gsize spare);

/* Appends a page and, unless it is the last, the next offset. Its `start` is NULL on failure. */
Span pager_append(Span text, const char *noun, gsize offset, gssize room, GString *out,
		  GError **error);
