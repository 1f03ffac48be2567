/*
 * An index on disk: an SQLite file with a row a file and an FTS5 table of their words. It holds no
 * running text. Every failure is ERR_IO, and means that the file is best thrown away.
 */
#pragma once

#include "search/vocabulary.h"

/* Where in a file a word stands. */
typedef enum {
	ZONE_NAME,    /* its path, title and aliases */
	ZONE_HEADING, /* its headings, tags and definitions */
	ZONE_BODY,
	ZONE_COUNT,
} TextZone;

/* One version of a file. */
typedef struct {
	char *path;	 /* canonical */
	guint row;	 /* never used again for another */
	gint64 stamp;	 /* changes whenever the file does; 0 when that is not sure */
	gint64 modified; /* Unix seconds */
	guint words[ZONE_COUNT];
	GStrv facts; /* what its kind noted, a line each */
	guint round; /* the last walk that met it; not stored */
} IndexedFile;

void entry_free(void *entry);

typedef struct Postings Postings;

/* Opens or creates `file`. Fails if it was written under another `edition`. */
Postings *postings_open(const char *file, const char *edition, GError **error);
void postings_close(Postings *postings);

/* Deletes a file that is not open. */
void postings_discard(const char *file);

const Vocabulary *postings_vocabulary(const Postings *postings);

/* How many rows were ever added. The words of a removed one stay behind. */
guint postings_rows(const Postings *postings);

/* Adds every stored entry to `entries`, by its path. */
bool postings_load(Postings *postings, GHashTable *entries, GError **error);

/* Stores `entry` with the valid UTF-8 text of each zone, and fills in its row and word counts. */
bool postings_add(Postings *postings, IndexedFile *entry, GString *const zones[ZONE_COUNT],
		  GError **error);
bool postings_remove(Postings *postings, const IndexedFile *entry, GError **error);

/* Makes the changes since the last commit last. */
bool postings_commit(Postings *postings, GError **error);

typedef void (*PostingsVisit)(void *data, guint row, const guint counts[ZONE_COUNT]);

/* Visits the rows that have `word`, which comes from words_scan(). */
bool postings_find(Postings *postings, const char *word, PostingsVisit visit, void *data,
		   GError **error);
