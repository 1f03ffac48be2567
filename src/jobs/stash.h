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
	bool with_created; /* stash_changes() reports new files too */
} Saver;

/* A saved file that is no longer as it was. */
typedef struct {
	char *path;	/* canonical */
	char *old_hash; /* its blob; NULL when the file could not be saved */
	char *new_hash; /* of its present content, also stored; NULL when gone, "" when unknown */
	int mode;
	bool created; /* then there is no `old_hash`; after 200, one without a `path` stands for the
			 rest */
} StashChange;

#define STASH_TOKEN_LENGTH 34

/*
 * Saves the files beneath the cage's start that Git does not ignore, incrementally and within
 * `sandbox.stash_bytes` and half the undo share. Returns a token that stays good until the job ends
 * or saves again, also across a restart if the job stores it. Thread-safe.
 */
char *stash_save(const Saver *saver, GCancellable *cancel, GError **error);

/*
 * What changed or vanished since: an array of StashChange that frees its elements. `new_hash` is ""
 * for a file that cannot be read any more, and NULL also when a link or folder has taken its place.
 * The contents take room in the undo share, and then in the restore reserve.
 */
GPtrArray *stash_changes(const Saver *saver, const char *token, GError **error);

/* Keeps what `token` needs for as long as `job` is unfinished. */
void stash_pin(Pins *pins, const char *token, const char *job);
