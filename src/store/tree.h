/* Folders in the state directory that commands have filled. No link is followed. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The bytes that a file, or a folder with all in it, takes on the disk. 0 when it is absent. */
gint64 tree_weigh(const char *path);

/* Removes it, read-only folders included, unless it is held. Returns whether it is gone. */
bool tree_remove(const char *path);

/*
 * Makes the folder if need be, dates it now, and keeps tree_remove() off it until the descriptor
 * that this returns is closed. -1 on a failure.
 */
int tree_hold(const char *folder);
