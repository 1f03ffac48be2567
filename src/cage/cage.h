/*
 * The cage is the only way to the disk. Files open by openat2() beneath a root, and protection is
 * judged on what was opened, not on the name asked for. A Cage is thread-safe, and immutable
 * but for its view (view.h).
 *
 * Paths come as people and models type them: absolute, "~/...", or relative to the start.
 */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "config/config.h"

typedef struct Cage Cage;

/*
 * `start` is where relative paths begin; NULL means the only root, if there is just one. `config`
 * supplies the closed paths, the patterns of `files` and the size limit. Roots may be absent.
 */
Cage *cage_new(const Config *config, Strings roots, Strings read_roots, const char *start);

/* The same cage with `folder`, which must be a directory within it, as its start. */
Cage *cage_enter(const Cage *cage, const char *folder, GError **error);

/*
 * The same cage for one thread that prepares many files at one time. It looks for protected names
 * only once in each folder, so it must not outlast the call.
 */
Cage *cage_for_many(const Cage *cage);

Cage *cage_ref(const Cage *cage);
void cage_unref(Cage *cage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cage, cage_unref)

/* Canonical paths. The error says how to grant a root, or lists the roots to choose from. */
const char *cage_start(const Cage *cage, GError **error);
Strings cage_roots(const Cage *cage);
Strings cage_read_roots(const Cage *cage);

/* A canonical path as a model should see it: relative to the start when it lies beneath it. */
const char *cage_shorten(const Cage *cage, const char *path);

typedef enum {
	ACCESS_NONE,  /* outside the roots, closed, or a key or .env file */
	ACCESS_READ,  /* beneath a read root, or protected: .git, files that make programs run code
		       */
	ACCESS_WRITE, /* all else */
} Access;

/*
 * The one list of protected paths, for file tools and commands alike: what may be done with the
 * canonical `path` and, for a folder, at most with what is beneath it. Touches no disk.
 */
Access cage_judge(const Cage *cage, const char *path);

/* The patterns of names that are closed anywhere, and of those among them that are open after all.
 */
Strings cage_secret_patterns(void);
Strings cage_public_patterns(void);

/*
 * What protected names in the canonical `folder` stand for, and cage_judge() cannot know: where
 * they, or links right in them, lead; a `.git` pointer's target; and Git's hooks, wherever those
 * are kept. These paths are read-only. May be NULL.
 */
GStrv cage_stand_ins(const Cage *cage, const char *folder);

typedef struct {
	char *path;    /* canonical, links followed */
	GBytes *bytes; /* undecoded, with a NUL after the end; NULL when the file does not exist */
	mode_t mode;
} CageFile;

void cage_file_clear(CageFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CageFile, cage_file_clear)

/* Reads a whole regular file into the zeroed `file`. One past `limits.file_bytes` is refused. */
bool cage_read(const Cage *cage, const char *path, CageFile *file, GError **error);

/* A descriptor of a file that cage_read() would read, whatever its size; or -1. */
int cage_open(const Cage *cage, const char *path, struct stat *status, GError **error);

/* cage_read() for a file about to change: it must be writable, and need not exist. */
bool cage_prepare(const Cage *cage, const char *path, CageFile *file, GError **error);

/*
 * Makes `bytes` the content of a prepared file, atomically and durably, creating parent folders.
 * NULL removes the file. Keeps mode and hard links; a new file gets `file->mode` if that is not 0.
 * Writes are serialised, and fail with ERR_CONFLICT unless the disk still holds `file->bytes`.
 */
bool cage_replace(const Cage *cage, const CageFile *file, GBytes *bytes, GError **error);

/* The canonical path of something that exists and may be read. `status` may be NULL. */
char *cage_resolve(const Cage *cage, const char *path, struct stat *status, GError **error);

/* Gets each file's canonical path. Returning false ends the walk. */
typedef bool (*CageVisit)(void *data, const char *path, const struct stat *status);

/*
 * Visits, in the order of their names, the readable regular files beneath `path` (or that file
 * itself), less `.git` and what Git ignores. Follows no links.
 */
bool cage_walk(const Cage *cage, const char *path, GCancellable *cancel, CageVisit visit,
	       void *data, GError **error);

/* The same, and links are visited too, each with its own status. */
bool cage_walk_with_links(const Cage *cage, const char *path, GCancellable *cancel, CageVisit visit,
			  void *data, GError **error);

/* cage_walk(), but faster: `status` is NULL. */
bool cage_walk_names(const Cage *cage, const char *path, GCancellable *cancel, CageVisit visit,
		     void *data, GError **error);

typedef struct {
	char *name;
	struct stat status; /* of a link itself */
	Access access;
} CageEntry;

/* Every CageEntry of a folder, in the order of their names. */
GArray *cage_list(const Cage *cage, const char *path, GError **error);
