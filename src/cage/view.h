/*
 * A cage that shows other content at some paths than the disk has. It reads, lists and walks as if
 * that content were in place, with the folders that lead to it, and refuses cage_replace().
 */
#pragma once

#include "cage/cage.h"

/* What a view shows at a path. */
typedef struct {
	char *source; /* the file that holds its bytes, or a link's target; NULL when it is absent
		       */
	mode_t mode;  /* with S_IFREG or S_IFLNK */
} Shown;

/* `cage` with a view that shows nothing yet. cage_enter() shares the view. */
Cage *cage_with_view(const Cage *cage);

/* Makes a new `cage` show whatever `other` shows, from now on. */
void cage_share_view(Cage *cage, const Cage *other);

/* No other thread may use the cage during these four. `path` is canonical. */
void cage_show(Cage *cage, const char *path, const char *source, mode_t mode);
void cage_show_nothing(Cage *cage);

/* Shows each shown file under its other hard links too, as applying will leave them. */
void cage_show_links(Cage *cage);

/* Hides the folders that the absent files leave empty, as applying removes them. */
void cage_hide_emptied(Cage *cage);

/* The set of their paths. It belongs to the cage. */
GHashTable *cage_emptied(const Cage *cage);

/* Of canonical path to Shown. It belongs to the cage. */
GHashTable *cage_shown(const Cage *cage);

/* Whether a file is shown somewhere beneath `path`. */
bool cage_shows_beneath(const Cage *cage, const char *path);

/*
 * cage_prepare() for the canonical `path` itself. A link is not followed: its target is the bytes,
 * and the mode has S_IFLNK. A folder counts as absent.
 */
bool cage_prepare_name(const Cage *cage, const char *path, CageFile *file, GError **error);

/* Answers what Git ignores, for many paths. Quickest when they come sorted. */
typedef struct CageIgnores CageIgnores;

CageIgnores *cage_ignores_new(const Cage *cage);
void cage_ignores_free(CageIgnores *ignores);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CageIgnores, cage_ignores_free)

/* The length of the shortest ignored part of the canonical path of a file; 0 if none is ignored. */
gsize cage_ignores_find(CageIgnores *ignores, const char *path);
