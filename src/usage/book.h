/* usage.db: its tables, and how rows enter and leave them. An anonymous row has the user "". */
#pragma once

#include "store/store.h"
#include "usage/batch.h"

/* Adds a batch, all or nothing, and drops the rows past the limits on their number. */
bool book_write(Store *store, const Batch *batch, const StorageConfig *limits, GError **error);

/* Makes old rows anonymous, and drops older ones. `now` is in Unix seconds. */
bool book_expire(Store *store, const StorageConfig *limits, gint64 now, GError **error);

/* The database of `usage`, with all that has been counted so far in it. Borrowed. */
Store *usage_book(Usage *usage, GError **error);
