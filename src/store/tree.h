/* Folders in the state directory that commands have filled. No link is followed. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The bytes that a file, or a folder with all in it, takes on the disk. 0 when it is absent. */
gint64 tree_weigh(const char *path);

/* Removes it, read-only folders included, unless it is held. Returns whether it is gone. */
bool tree_remove(const char *path);

/* Makes the folder if need be, and keeps tree_remove() off it until the result is closed. Or -1. */
int tree_hold(const char *folder);
