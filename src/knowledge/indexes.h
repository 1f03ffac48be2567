/* The search indexes of one gateway. It costs nothing until first used. Thread-safe. */
#pragma once

#include "knowledge/index.h"

typedef struct Indexes Indexes;

/* The indexes are disposable caches beneath `state_dir`. */
Indexes *indexes_new(const char *state_dir);

/* When no call is under way any more. */
void indexes_free(Indexes *indexes);

/* The sole use of one index, until it is given back. */
typedef struct {
	Index *index;
	GMutex *lock;
} LockedIndex;

/* Waits until the index for `scope` is free, and fills the zeroed `locked`. */
void indexes_lock(Indexes *indexes, const IndexScope *scope, LockedIndex *locked);

void locked_index_release(LockedIndex *locked);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LockedIndex, locked_index_release)
