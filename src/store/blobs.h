/* Exact bytes, kept in private files of the state directory under their SHA-256. Thread-safe. */
#pragma once

#include "store/storage.h"

/* The hash in hex; NULL for NULL. */
char *blobs_hash(GBytes *bytes);

/*
 * Stores `bytes` durably within `share`, as storage_reserve() does, and returns their hash. No
 * sweep takes them while `job` is unfinished, or while its stored `work` names the hash and it is
 * kept.
 */
char *blobs_save(Storage *storage, Share share, const char *job, GBytes *bytes, GError **error);

/* Stores `bytes` durably, unless they are there already, and returns their hash. */
char *blobs_put(const char *state_dir, GBytes *bytes, GError **error);

/* The same for one of very many, which become durable together with blobs_sync(). */
char *blobs_put_unsynced(const char *state_dir, GBytes *bytes, GError **error);
bool blobs_sync(const char *state_dir, GError **error);

/* Fails when the blob is gone or no longer matches its hash. */
GBytes *blobs_get(const char *state_dir, const char *hash, GError **error);

/* Removes the blobs that are not in the set `keep` and were last put before `before` (Unix time).
 */
void blobs_sweep(const char *state_dir, GHashTable *keep, gint64 before);
