/*
 * Which lines differ between two texts. libgit2 needs about 200 bytes for each line that it is
 * shown, so it is shown only the surroundings of each difference. Thread-safe.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A text, and a place at the start of one of its lines. */
typedef struct {
	const char *at, *end;
	int line; /* counted from 0 */
} LineCursor;

/* At the start of `bytes`, which it borrows. NULL is empty. */
LineCursor line_cursor(GBytes *bytes);

/* Moves forward to `line`, or to the end, and returns the new place. */
const char *line_seek(LineCursor *cursor, int line);

/* Lines of the old text, and those that replace them. Each range is from, and up to but without. */
typedef struct {
	int old_from, old_to;
	int new_from, new_to;
} LineEdit;

/* Of LineEdit, in order, with a common line between any two. NULL when memory ran out. */
GArray *edits_find(GBytes *before, GBytes *after);

/* Starts libgit2 on first use, since that takes milliseconds. */
void edits_need_libgit2(void);
