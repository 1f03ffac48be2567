/*
 * Replacing several files, all or none. Every new content is first written under a draft's name
 * (stage); then drafts and files change places, which takes no room and can be reversed (swap);
 * and last the drafts, which now are the old files, go (finish).
 *
 * A draft's name follows from the batch's id, so after a crash a batch of the same id and steps
 * goes on. Its caller must remember which of the three had ended. Other writes wait while a batch
 * exists.
 */
#pragma once

#include "cage/cage.h"

/* What stands at a canonical path itself: no link is followed, not even one above it. */
typedef struct {
	GBytes *bytes; /* a file's, or a link's target; otherwise NULL */
	int mode;      /* a file's permissions, S_IFLNK | 0777, S_IFDIR and permissions, or 0 */
} CageItem;

void cage_item_clear(CageItem *item);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CageItem, cage_item_clear)

/* Fills the zeroed `item`. The path must be writable. Beneath a file or a link there is nothing. */
bool cage_inspect(const Cage *cage, const char *path, CageItem *item, GError **error);

/* The type of that, such as S_IFDIR, and its permissions; 0 for nothing. */
int cage_mode(const char *path);

/* All is borrowed. */
typedef struct {
	const char *path;
	const char *old_hash, *new_hash; /* SHA-256; NULL for no file */
	int old_mode, new_mode;		 /* as in CageItem; a `new_mode` of 0 is the usual one */
	const char *made_folder;	 /* the topmost that is missing above it, or NULL */
} CageBatchStep;

typedef struct CageBatch CageBatch;

/* A new file may take the place of a folder in which the steps leave nothing but folders. */
CageBatch *cage_batch_new(const Cage *cage, const char *id, const CageBatchStep *steps,
			  guint count);
void cage_batch_free(CageBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CageBatch, cage_batch_free)

/* A folder that is to exist afterwards, and gets these permissions if it has to be made. */
void cage_batch_add_folder(CageBatch *batch, const char *path, int mode);

typedef GBytes *(*CageBatchLoad)(const void *data, const char *hash, GError **error);

/* Durable. Fails with ERR_CONFLICT if a file is neither the old nor the new one. */
bool cage_batch_stage(CageBatch *batch, CageBatchLoad load, const void *data, GError **error);

/* Instead, for a batch that was staged before a crash: finds out how far its swap has come. */
bool cage_batch_resume(CageBatch *batch, CageBatchLoad load, const void *data, GError **error);

/* Durable. Fails with ERR_CONFLICT if what it took away is not the old file after all. */
bool cage_batch_swap(CageBatch *batch, GError **error);

/* Reverses a swap, or a part of one. Adds to `*error` what has to stay because it was edited. */
void cage_batch_revert(CageBatch *batch, GError **error);

/*
 * Removes the drafts. If `swapped`, takes the hard links of the old files over to the new ones, and
 * makes the added folders that are still missing.
 */
void cage_batch_finish(CageBatch *batch, bool swapped);
