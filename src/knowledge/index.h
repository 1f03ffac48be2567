/*
 * A search index over the files beneath one folder, which brings itself up to date for each call.
 * It holds masked words only, and a call sees only the files that its own cage walked. Not
 * thread-safe: knowledge/indexes.h locks each for one call at a time.
 */
#pragma once

#include "knowledge/rank.h"
#include "toolbox/tool.h"

/* Larger files are known by their names alone. */
#define INDEX_MAX_FILE_BYTES (4 << 20)
#define INDEX_MAX_FILES 200000

/* A kind of files, and how to read one. */
typedef struct {
	const char *name;
	guint fact_count;
	bool watched; /* kept up by watch.h; else each call walks the tree as Git sees it */
	Thesaurus thesaurus;

	/* `path` is relative to the first folder of the scope that holds it. */
	bool (*accepts)(const char *path);
	/*
	 * Appends to the zones other than the body, which holds the text, and returns the facts.
	 * `path` is relative to the index's base.
	 */
	GStrv (*digest)(const char *path, GString *const zones[ZONE_COUNT]);
} IndexKind;

/* What one call searches. */
typedef struct {
	const IndexKind *kind;
	const Call *call;
	const Cage *cage;
	const char *base; /* canonical; names the index */
	Strings folders;  /* canonical, at or beneath the base */
} IndexScope;

typedef struct Index Index;

/* Touches no disk. */
Index *index_new(const char *file);
void index_free(Index *index);

/* Gives back the memory and the watches. The next use loads it again. */
void index_unload(Index *index);

/* The entries in the scope as they are now, valid until the next call on `index`. */
const GPtrArray *index_refresh(Index *index, const IndexScope *scope, GError **error);

/* Refreshes, fills the zeroed `query` from `question`, and returns as rank_entries() does. */
GArray *index_search(Index *index, const IndexScope *scope, const char *question, Query *query,
		     GError **error);

/* A file's text as document.h has it, masked. Empty if it is `binary`, which may be NULL. */
GString *scope_read(const IndexScope *scope, const char *path, bool *binary, GError **error);

/* The text that `entry` has words from: empty if it has none, NULL if the file is gone. */
GString *scope_read_entry(const IndexScope *scope, const IndexedFile *entry);

/* `path` relative to `folder`, which is it or holds it. */
const char *path_beneath(const char *path, const char *folder);
