/* The articles beneath `wiki.dirs`, by their names and the links between them. */
#pragma once

#include "knowledge/indexes.h"

/* The facts of an article's IndexedFile. In a list, each item stands between tabs. */
typedef enum {
	FACT_TITLE,
	FACT_TAGS,  /* a list */
	FACT_PATH,  /* its key, from a leading "/" and without the extension */
	FACT_NAMES, /* a list of the keys of file name, title and aliases */
	FACT_LINKS, /* a list of the keys of the targets */
	FACT_COUNT,
} Fact;

/* One call's hold on the wiki. Entries last until it is cleared. */
typedef struct {
	IndexScope scope;
	LockedIndex locked;
	Cage *cage;
	GStrv folders;
	char *base;	 /* what the folders share; paths are shown from there */
	GString *notice; /* a line for each folder that cannot be read */
} Wiki;

/* Fills the zeroed `wiki`, which must be cleared either way. */
bool wiki_open(Wiki *wiki, const Call *call, GError **error);

void wiki_clear(Wiki *wiki);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wiki, wiki_clear)

/* The path by which an article is shown, and can always be asked for. */
const char *wiki_path(const Wiki *wiki, const IndexedFile *article);

/* That path, with the title in brackets where it is not the file's name. */
void wiki_append_name(const Wiki *wiki, const IndexedFile *article, GString *out);

/* Whether the list of a fact has `item`. */
bool wiki_list_has(const char *list, const char *item);

/*
 * The articles that `name` may mean: a path, file name, title or alias, in any case. The likeliest
 * come first, and `tied` gets how many are equally so.
 */
GPtrArray *wiki_find(const Wiki *wiki, const GPtrArray *articles, const char *name, guint *tied);

/* Up to `count` articles with a name that is nearly `name`, as Hits. */
GArray *wiki_find_near(const GPtrArray *articles, const char *name, guint count);

/* The articles that link to `article`, in the order of their paths. */
GPtrArray *wiki_backlinks(const GPtrArray *articles, const IndexedFile *article);

/* Orders a GPtrArray of entries. */
int wiki_by_path(const void *a, const void *b);
