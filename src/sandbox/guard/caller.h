/*
 * A thread of a caged command that waits in a system call: its memory, and its paths as it sees
 * them. Functions that return an int return a negated errno value on failure.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Where a path leads. */
typedef struct {
	int folder; /* an O_PATH descriptor of the folder that holds `name` */
	char *name;
	bool slash; /* the path ended in one */
	int file;   /* likewise of what has that name; -1 when nothing has */
	struct statx status;
} CallerPlace;

#define PLACE_INIT { .folder = -1, .file = -1 }

void place_clear(CallerPlace *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallerPlace, place_clear)

/* The canonical path of the place within the sandbox, or NULL when it is too long. */
char *place_path(const CallerPlace *place);

/* Copies up to `size` bytes, as far as they are mapped. Returns how many. */
int caller_read(pid_t thread, guint64 address, void *buffer, int size);

/* Sets `*path` to a new string. */
int caller_read_path(pid_t thread, guint64 address, char **path);

/*
 * Finds `path` from the thread's descriptor `start`, or from AT_FDCWD. Its last name need not
 * exist, and is followed only with `follow`. Never leaves the sandbox.
 */
int caller_find(pid_t thread, int start, const char *path, bool follow, CallerPlace *place);

/* A new O_PATH descriptor of the thread's descriptor `fd`, or of its AT_FDCWD. */
int caller_open(pid_t thread, int fd);

int caller_umask(pid_t thread);

/* The number in /dev/pts of the thread's terminal. */
int caller_terminal(pid_t thread);
