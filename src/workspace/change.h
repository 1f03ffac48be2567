/*
 * Lists of changes to files. A change names its old and new content by blob, so a list is cheap to
 * copy and is stored with whoever owns it. A list belongs to one thread.
 */
#pragma once

#include "base/diff.h"
#include "cage/cage.h"
#include "store/storage.h"
#include "json/record.h"

/* The user's files, and where the content of changes to them is kept. All is borrowed. */
typedef struct {
	const Config *config;
	Storage *storage;
	const Cage *cage;  /* which shows the files as they really are */
	const char *owner; /* a job's id: its blobs and folders stay while that job is unfinished */
} WorkTree;

/* What a mode of 0 is taken for where one is needed. */
#define USUAL_MODE 0644

/* What stands at a path. A link's bytes are its target. */
typedef struct {
	GBytes *bytes; /* NULL when nothing does */
	int mode;      /* permissions, and S_IFLNK for a link; 0 for a new file's usual ones */
} Content;

/* What a failed commit has left of a change to a site, which may be out of reach by then. */
typedef enum {
	LEFT_NOTHING,
	LEFT_PERHAPS,
	LEFT_MADE,
} Left;

typedef struct {
	char *path; /* canonical; or the address of a site's item, like "studio:page/13" */
	char *old_hash, *new_hash; /* NULL for an absent file; "" for a content not saved */
	int mode, new_mode; /* before and after, as in Content; a `new_mode` of 0 keeps `mode` */
	int added, removed; /* lines, counted once when the change is made */
	bool binary;
	bool counted; /* whether those three are known */

	/* Of a change that is applied: */
	char *made_folder; /* the topmost folder that was created for it */
	/* The folders that went with it, and those that an undo brings back: "755 /path". */
	GStrv removed_folders, restored_folders;
	char *batch;	  /* the id of its plan */
	bool by_command;  /* a command made it in place, so it may be someone else's */
	char *difference; /* where a site stored something else than it was sent */
	bool undone;
	Left left; /* not stored */
} Change;

/* Both sides are then texts of sites/item.h. */
static inline bool change_is_on_site(const Change *change)
{
	return !g_path_is_absolute(change->path);
}

/* For a FIELD_LIST, which then is a Changes. */
extern const Record change_record;

/* The mode after a change, as in Content; 0 for a deletion. */
int change_new_mode(const Change *change);

/* Counts the lines of a change whose sides are at hand. */
void change_set_count(Change *change, GBytes *before, GBytes *after);

/* Of Change. The array has no free function, so release it with changes_free(). */
typedef GPtrArray Changes;

Changes *changes_new(void);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

/* A deep copy; of NULL, an empty list. */
Changes *changes_copy(const Changes *changes);

/* Appends a copy of `change`. */
Change *changes_append(Changes *changes, const Change *change);

/* Copies of those that are on sites, or else of those that are to files. */
Changes *changes_pick(const Changes *changes, bool on_site);

/* By path. Changes to one path keep their order. */
void changes_sort(Changes *changes);

/* The last change to `path`, or NULL. */
Change *changes_find(const Changes *changes, const char *path);

/* The deletion of a file with the content that `change` creates, as after a move; or NULL. */
const Change *changes_find_origin(const Changes *changes, const Change *change);

/*
 * Stores both contents durably, and makes `after` the content of `path` in a list that has one
 * change a path. An earlier change keeps its old side, and goes if nothing is left of it. After a
 * failure the list is as it was.
 */
bool changes_put(const WorkTree *tree, Changes *changes, const char *path, Content before,
		 Content after, GError **error);

/* A hash that two lists share when they lead to the same files, in whatever order. */
char *changes_digest(const Changes *changes);

/*
 * What is left of a history of changes, oldest first: without those that are undone, and with each
 * run of changes to one file that nobody else came between as one change.
 */
Changes *changes_net(const Changes *history);

/* Loads both sides; each stays NULL for an absent file, or a content that was not saved. */
bool change_load(const Config *config, const Change *change, GBytes **before, GBytes **after,
		 GError **error);

/* The stored counts, or else fresh ones. False when they cannot be had. */
bool change_count(const Config *config, const Change *change, DiffCount *count);

/*
 * Appends a unified diff under `name`, with both sides masked. It always has the two lines with the
 * name. A change of mode, or why there are no hunks, is a line at its end.
 */
void change_append_diff(const Config *config, const Change *change, const char *name, int context,
			GString *out);
