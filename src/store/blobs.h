/* Exact bytes, kept in private files of the state directory under their SHA-256. Thread-safe. */
#pragma once

#include "store/storage.h"

/* The hash in hex; NULL for NULL. */
char *blobs_hash(GBytes *bytes);

/*
 * Stores `bytes` durably, with room from storage_reserve() unless they are there already, and
 * returns their hash. They stay while `job` is unfinished, and then with the jobs that name them.
 */
char *blobs_save(Storage *storage, Share share, const char *job, GBytes *bytes, GError **error);

/* The same for one of very many, which become durable together with blobs_sync(). */
char *blobs_save_unsynced(Storage *storage, Share share, const char *job, GBytes *bytes,
			  GError **error);
bool blobs_sync(const char *state_dir, GError **error);

/* The file that holds a blob, to be read only. */
char *blobs_locate(const char *state_dir, const char *hash);

/* Fails when the blob was swept or no longer matches its hash. */
GBytes *blobs_get(const char *state_dir, const char *hash, GError **error);

/* The bytes that it takes on the disk; 0 when it is gone. */
gint64 blobs_weigh(const char *state_dir, const char *hash);
