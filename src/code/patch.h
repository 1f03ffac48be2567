/* Putting the code of a model's reply in its place. Pure and thread-safe. */
#pragma once

#include "base/mask.h"
#include "base/text.h"

typedef struct {
	const char *path; /* as the model was shown it */
	GBytes *bytes;	  /* NULL when the file does not exist yet */
	bool shown_whole; /* else no block may replace all of it */
	GBytes *result;	  /* set when the reply changes it; the caller releases it */
} PatchFile;

typedef struct {
	PatchFile *files; /* those that may change */
	guint count;
	Strings others; /* the paths of those that were only shown */

	/*
	 * What the model was asked to write again: lines of a file, from 1, or 0 for the file as a
	 * whole. It decides where code goes that does not say so itself. `aim` may be NULL.
	 */
	const PatchFile *aim;
	int first_line, last_line;

	const Masker *masker;
	gsize max_bytes; /* of a file */
} Patch;

/*
 * Takes definitions, search-and-replace blocks or whole files from `reply`, and sets the results:
 * all or none. Code that equals the file's is a success without a result. The error says in a
 * phrase why nothing could be placed. `cut_off` tells that the reply ended at a limit.
 */
bool patch_apply(const Patch *patch, const char *reply, bool cut_off, GError **error);

/*
 * Whether a reply that is still arriving holds all that will be used: its block has closed or, with
 * `one_definition`, the first definition in it has ended.
 */
bool patch_is_complete(const char *path, const char *reply, bool one_definition);
