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
 * Visits the files beneath the canonical `folders`, and from now on watches those in place of any
 * earlier ones. Skips links, hidden names and node_modules. What Git ignores is visited.
 */
void watch_walk(Watch *watch, const Cage *cage, Strings folders, CageVisit visit, void *data);

/*
 * The set of the files that were touched since the last call. NULL when anything may have changed:
 * no walk of these `folders` was finished, a folder came or went, events were lost, the system's
 * limit of watches was reached, or the file system is one that changes behind this kernel's back.
 */
GHashTable *watch_drain(Watch *watch, Strings folders);
