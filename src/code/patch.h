/* Putting the code of a model's reply in its place. Pure and thread-safe. */
#pragma once

#include "base/mask.h"
#include "base/text.h"
#include "files/span.h"

typedef struct {
	const char *path;  /* as the model was shown it */
	GBytes *bytes;	   /* NULL when the file does not exist yet */
	bool shown_whole;  /* else no block may replace all of it */
	bool lost_repeats; /* set when the block for it was ended where it began to repeat */
	GBytes *result;	   /* set when the reply changes it; the caller releases it */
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
	bool drops_repeats; /* from a block that has not closed, as code/repeats.h has it */

	const Masker *masker;
	gsize max_bytes; /* of a file */
} Patch;

/*
 * Takes definitions, search-and-replace blocks or whole files from `reply`, and sets the results:
 * all or none. Code that equals the file's is a success without a result. The error says in a
 * phrase why nothing could be placed. `cut_off` tells that the reply ended at a limit.
 */
bool patch_apply(const Patch *patch, const char *reply, bool cut_off, GError **error);

/* Where a reply may end before its block has closed. */
typedef enum {
	END_AT_FENCE,	   /* nowhere */
	END_AT_DEFINITION, /* after the first */
	END_AT_REPEAT,	   /* as code/repeats.h has it */
	END_AT_BODY,	   /* as code/preamble.h has it, or else after the first definition */
	END_AT_LINES,	   /* with the last lines of what was asked for */
} PatchEndKind;

/* It has no pointers, so another thread can have a copy. */
typedef struct {
	PatchEndKind kind;
	char path[256]; /* the end of it, which is enough to tell its language */
	guint ending;	/* a hash of those lines; 0 if they would not tell the end */
	char head[600]; /* squeezed, for END_AT_BODY */
} PatchEnd;

/* `asked` are the lines to be written again, for END_AT_LINES; the head, for END_AT_BODY. */
PatchEnd patch_expect_end(PatchEndKind kind, const char *path, Span asked);

/* Whether a reply that is still arriving holds all that will be used. */
bool patch_is_complete(const PatchEnd *end, const char *reply);
