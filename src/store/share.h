/* The parts into which the storage budget is divided. */
#pragma once

typedef enum {
	SHARE_UNDO,	   /* blobs/ and stash/ */
	SHARE_RESTORE,	   /* undo data past that share: only what getting files back takes */
	SHARE_SCRATCH,	   /* scratch/ */
	SHARE_DIAGNOSTICS, /* output/, and the logs */
	SHARE_CACHES,	   /* indexes, pages and build caches; only the total limits them */
	SHARE_RECORDS,	   /* the databases and all else; likewise */
	SHARES
} Share;
