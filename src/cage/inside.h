/* What the files that make up the cage share. Nothing outside this folder includes it. */
#pragma once

#include <fcntl.h>

#include "base/error.h"
#include "base/fd.h"
#include "cage/view.h"

typedef struct Links Links;
typedef struct View View;

/* All paths are canonical. */
struct Cage {
	Config *config;
	GStrv roots, read_roots;
	GStrv closed; /* the gateway's own files */
	char *start;  /* NULL when the roots leave it open */
	char *home, *ssh;
	Links *links;
	View *view;	    /* NULL: the disk as it is */
	GHashTable *listed; /* for standin_check(); NULL unless made by cage_for_many() */
};

#define ADD_ROOT                                                                                   \
	ADVICE("add_root",                                                                         \
	       "add one to \"roots\" in the configuration, start the gateway "                     \
	       "with 'geselle serve --root DIR', or run 'geselle stdio' in the project")

#define PROTECTED                                                                                  \
	"is read-only: Git, an agent, an editor or a shell may run it; leave that change to the "  \
	"user"

/* A file's name just before the rename, by the hash of its own. A later write clears it. */
#define DRAFT_NAME ".geselle-%08x.tmp"

/* Opening a FIFO or a terminal this way neither blocks nor adopts it. */
#define O_PEEK (O_RDONLY | O_NONBLOCK | O_NOCTTY)

/* Opens `path` unless any part of it is a link (ELOOP), so that its name says what was opened. */
int disk_open(int folder, const char *path, int flags);

/* An absolute path with "..", "." and links resolved; its end need not exist. Sets errno. */
char *canonical_path(const char *path);

/* The same with the links that `view` shows. */
char *canonical_path_in(const View *view, const char *path);

/* All of an open file, with a NUL after the end. Sets errno: EFBIG past `limit` bytes. */
GBytes *disk_read(int fd, const struct stat *status, gsize limit);

/* The text of a small regular file that is no link, or NULL. */
char *disk_peek(int folder, const char *path);

/* The Git folder of the work tree at `top`, and the one that all its work trees share. */
char *canonical_git_folder(const char *top, char **common);

View *view_new(void);

/* These take canonical paths, and a NULL view for the disk as it is. */
void view_unref(View *view);

/* disk_open() and fstat(). A folder that only the view has cannot be read through the result. */
int view_open(const View *view, const char *path, int flags, struct stat *status);

/* lstat(), readlink() and disk_peek(). */
bool view_stat(const View *view, const char *path, struct stat *status);
char *view_read_link(const View *view, const char *path);
char *view_peek(const View *view, const char *path);

/* What is shown right at `path`, or NULL. */
const Shown *view_find(const View *view, const char *path);

/* A table whose keys are the names in `folder` that are or lead to shown files; or NULL. */
GHashTable *view_names(const View *view, const char *folder);

/* cage_judge() as a check. Its error speaks of `named`, and so hides where a link leads. */
bool policy_require(const Cage *cage, const char *path, const char *named, Access wanted,
		    GError **error);

/* Whether a name is closed or read-only wherever it stands. */
bool policy_guards_name(const Cage *cage, const char *name);

/* Refuses a canonical path that a protected name stands for, such as a link's target. */
bool standin_check(const Cage *cage, const char *path, GError **error);

/* The same for one of many paths that are judged at one time. `listed` has each folder read once.
 */
GHashTable *standin_new_listed(void);
bool standin_check_among(const Cage *cage, GHashTable *listed, const char *path, GError **error);

/* Whether a file with several hard links may be read, wherever the others are. */
bool policy_trusts_links(const Cage *cage, const char *path, const struct stat *status);

/* What a cage remembers of hard links. Thread-safe. */
Links *links_new(void);
void links_free(Links *links);

/* All the names of a file with several, if each may be read, or written; else NULL. */
GStrv links_find(const Cage *cage, const struct stat *file);
GStrv links_find_writable(const Cage *cage, const struct stat *file);

/* links_find_writable() as a check. */
bool links_check_writable(const Cage *cage, const char *path, const struct stat *file,
			  GError **error);

/* Gives the file at `replaced` those of `paths` that still lead to the `old` one. */
void links_renew(Strings paths, const struct stat *old, const char *replaced);

/* The innermost root that holds the canonical `path`, or NULL. */
const char *policy_root(const Cage *cage, const char *path, Access *access);

/* What a walk tells of: files by name, files with their status, or links too. */
typedef enum {
	WALK_NAMES,
	WALK_STATUS,
	WALK_LINKS
} WalkDetail;

/* cage_walk() and cage_list() for the canonical path of a folder that may be read. */
bool walk_tree(const Cage *cage, const char *top, WalkDetail detail, GCancellable *cancel,
	       CageVisit visit, void *data, GError **error);
GArray *walk_list(const Cage *cage, const char *top, GError **error);

/* ERR_NOT_FOUND for a canonical path, naming files that may have been meant. Returns false. */
bool suggest_path(const Cage *cage, const char *path, GError **error);
