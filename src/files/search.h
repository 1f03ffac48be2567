/* Searches the files of a tree, as a model would see them, on several threads. */
#pragma once

#include "cage/cage.h"
#include "files/needle.h"

typedef struct {
	const Needle *needle;
	const Masker *masker;
	const char *path;     /* a folder or a file */
	const char *glob;     /* NULL for all files */
	guint wanted;	      /* the search may end once it has this many lines */
	int workers, seconds; /* at most */
	GCancellable *cancel;
} Search;

typedef struct {
	GString *lines; /* "path:number:text", in the order of the paths; long texts are cut */
	guint files;	/* that were looked at */
	guint unread;	/* of those: hard links, not permitted, or needed whole and too large */
	char *why;	/* the first of them was not read */
} Findings;

void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

/* Fills the zeroed `findings`. A search or a match that takes too long is ERR_FAILED. */
bool search_run(const Cage *cage, const Search *search, Findings *findings, GError **error);
