/* The file system that a command sees. */
#pragma once

#include "cage/cage.h"

/* The descriptors that a first process starts with. Those from FD_ARGS on are bubblewrap's. */
enum {
	FD_GREETING,
	FD_OUTPUT,
	FD_ERRORS,
	FD_INPUT,
	FD_ARGS,
	FD_FILTER,
	FD_CONTENTS, /* and one more for each further entry of mounts_contents() */
};

/* Of two mounts on one path, the later kind in this list wins. */
typedef enum {
	MOUNT_LINK,    /* a symbolic link to `source` */
	MOUNT_SCRATCH, /* an empty folder in memory */
	MOUNT_WRITE,
	MOUNT_READ,
	MOUNT_HIDDEN, /* an empty, read-only file or folder */
	MOUNT_SHOWN,  /* read-only, and visible even within what is hidden */
} MountKind;

typedef struct Mounts Mounts;

/* The file `empty` stands in for hidden ones. `tmpfs_bytes` is each MOUNT_SCRATCH's size, or 0. */
Mounts *mounts_new(const char *empty, gint64 tmpfs_bytes);
void mounts_free(Mounts *mounts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mounts, mounts_free)

/* In any order. A NULL `source` is the canonical `path` itself. */
void mounts_add(Mounts *mounts, MountKind kind, const char *path, const char *source);

/* Takes back a MOUNT_HIDDEN right on `path`. */
void mounts_unhide(Mounts *mounts, const char *path);

/* A read-only file with this content. A text is MOUNT_SHOWN. */
void mounts_add_file(Mounts *mounts, MountKind kind, const char *path, GBytes *content);
void mounts_add_text(Mounts *mounts, const char *path, const char *text);

/* Once they are printed: the GBytes that bubblewrap reads from its descriptors. */
const GPtrArray *mounts_contents(const Mounts *mounts);

/* Gives the writable mount on `root` another source; with `work`, as an overlay on `root`. */
void mounts_replace(Mounts *mounts, const char *root, const char *source, const char *work);

/* Whether a read-only or hidden mount is right on `path`. */
bool mounts_cover(const Mounts *mounts, const char *path);

/* Once they are printed: whether a command finds something at the canonical `path`. */
bool mounts_show(const Mounts *mounts, const char *path);

/* Whether the canonical `path` lies in a read-only mount. */
bool mounts_read(const Mounts *mounts, const char *path);

/* The paths of all hidden mounts, printed or not. */
GStrv mounts_list_hidden(const Mounts *mounts);

/* Keeps `folder` and those above it from being renamed or removed. */
void mounts_pin(Mounts *mounts, const char *folder);

/* Whether it was. Case is ignored, as some file systems ignore it. */
bool mounts_is_pinned(const Mounts *mounts, const char *folder);

/* Appends bubblewrap's options to `args`. Refuses more mounts than it can take. */
bool mounts_print(Mounts *mounts, GString *args, GError **error);

/* The paths at which mounts of `kind` were printed. */
GStrv mounts_list(const Mounts *mounts, MountKind kind);

/* Whether process `pid` got what was printed: a path may have become a link in the meantime. */
bool mounts_verify(const Mounts *mounts, pid_t pid, GError **error);

/* Appends each of `words` and a NUL. */
void mounts_append_words(GString *args, Strings words);
