/* What a model's claims are held against: the sources that it was given, then the files. */
#pragma once

#include "toolbox/tool.h"

typedef struct Evidence Evidence;

/* `material` is from leads_print_sources(). Both arguments must outlive the result. */
Evidence *evidence_new(const Call *call, const char *material);
void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

/*
 * The path of the file that `name` means, or NULL if there is none. `before` is the text up to the
 * end of the name, since a path may have blanks in it. A given source may go by its last parts.
 */
const char *evidence_path(Evidence *evidence, const char *name, const char *before);

/* The text of a line of a path from evidence_path(); NULL if there is no such line. */
const char *evidence_line(Evidence *evidence, const char *path, guint line);

/*
 * The line nearest to `first`...`last` in which `quote` begins, or 0. Blanks do not count, and
 * "..." stands for a short gap.
 */
guint evidence_find(Evidence *evidence, const char *path, const char *quote, guint first,
		    guint last);

/* Whether `quote` is in the sources or in a file that was asked about. */
bool evidence_has(Evidence *evidence, const char *quote);
