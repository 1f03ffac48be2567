/*
 * A database: SQLite in WAL mode, where a commit has reached the disk when it returns.
 * Thread-safe; a transaction keeps other threads out.
 *
 * `types` has a letter for each "?" of the statement: s is a string or NULL, i an int, t a gint64.
 */
#pragma once

#include "base/text.h"

typedef struct Store Store;

typedef struct {
	const char *file;   /* in the state directory */
	const char *holds;  /* what is gone with it, in a word or two */
	Strings migrations; /* entry N takes version N to N + 1; a released one never changes */
	bool lazy; /* a commit does not wait for the disk; a power cut may lose the last ones */
} Database;

/* Opens or creates a database, and migrates it. Refuses an empty file, and one of a later release.
 */
Store *store_open(const char *state_dir, const Database *database, GError **error);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/* Whether store_open() would take it, and all its pages are sound. Changes nothing; it may be in
 * use. */
bool store_check(const char *state_dir, const Database *database, GError **error);

/* The clock of sessions, messages and journals: Unix milliseconds. */
static inline gint64 store_now(void)
{
	return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

bool store_run(Store *store, GError **error, const char *sql, const char *types, ...);

/* The rows, each a GStrv of its columns as text, with "" for NULL. */
GPtrArray *store_rows(Store *store, GError **error, const char *sql, const char *types, ...);

/* The first column of the first row; NULL when there is none, or on an error. */
char *store_value(Store *store, const char *sql, const char *types, ...);

/* Runs `body`, and keeps all that it did or, when it or the commit fails, nothing. Nests. */
bool store_transact(Store *store, bool (*body)(Store *store, void *data, GError **error),
		    void *data, GError **error);

/* The same without waiting for the disk. It survives a kill; the next other commit makes it
 * durable. */
bool store_transact_lazily(Store *store, bool (*body)(Store *store, void *data, GError **error),
			   void *data, GError **error);

/* Gives the room of deleted rows back to the disk, if there is much. Not within a transaction. */
bool store_shrink(Store *store, GError **error);
