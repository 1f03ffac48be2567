/*
 * Tells what changed beneath some folders, by inotify. The kernel queues an event before the change
 * returns, and the queue is read on demand, so nothing is missed and no thread runs in between.
 */
#pragma once

#include "cage/cage.h"

typedef struct Watch Watch;

Watch *watch_new(void);
void watch_free(Watch *watch);

/*
 * Watches the canonical `folders` and those beneath them, less hidden ones, in place of any earlier
 * ones. Call it before looking at the files.
 */
void watch_arm(Watch *watch, const Cage *cage, Strings folders);

/*
 * The set of the files that were touched since the last call. NULL when anything may have changed:
 * the watch is not armed, a folder came or went, events were lost, the system's limit of watches
 * was reached, or the file system is one that changes behind this kernel's back.
 */
GHashTable *watch_drain(Watch *watch);
