/* How callers name files: "path", "path:10-40" or "path#name", or by a path within a task. */
#pragma once

#include "cage/cage.h"

typedef struct {
	char *path;	 /* as it was typed */
	char *name;	 /* of a definition; NULL unless one is named */
	int first, last; /* lines, from 1; 0 for each that is left open */
} FileSpec;

void spec_clear(FileSpec *spec);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileSpec, spec_clear)

/* Fills the zeroed `spec`. A file whose name is all of `text` comes before any other reading. */
void spec_parse(const Cage *cage, const char *text, FileSpec *spec);

/* The same for a file that must be readable, with the lines of the definition that it names. */
bool spec_resolve(const Cage *cage, const char *text, FileSpec *spec, GError **error);

/* The words of `text` that could be paths; NULL when none could. */
GStrv spec_list_path_words(const char *text);

/* Those that are the paths of files which exist, in order; NULL when none is. */
GStrv spec_find_in(const Cage *cage, const char *text);
