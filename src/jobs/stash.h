/* A command can wreck files too, so the files of its directory are saved before it runs. */
#pragma once

#include "cage/cage.h"
#include "store/storage.h"

/* Whose files are saved, and under which limits. */
typedef struct {
	const Config *config;
	Storage *storage;
	const Cage *cage;
	const char *job;
} Saver;

/* A saved file that is no longer as it was. */
typedef struct {
	char *path;	/* canonical */
	char *old_hash; /* its blob; NULL when the file could not be saved */
	char *new_hash; /* of its present content, also stored; NULL when gone, "" when unknown */
	int mode;
} StashChange;

/*
 * Saves the files beneath the cage's start that Git does not ignore, incrementally and within
 * `sandbox.stash_bytes`. Returns a token that stays good across a restart. Thread-safe.
 */
char *stash_take(const Config *config, const Cage *cage, GCancellable *cancel, GError **error);

/*
 * What changed or vanished since: an array of StashChange that frees its elements. `new_hash` is ""
 * for a file that cannot be read any more, and NULL also when a link or folder has taken its place.
 */
GPtrArray *stash_compare(const Config *config, const Cage *cage, const char *token, GError **error);

/* These replace the two above. No sweep takes what they store while the job is unfinished. */
char *stash_save(const Saver *saver, GCancellable *cancel, GError **error);
GPtrArray *stash_changes(const Saver *saver, const char *token, GError **error);
