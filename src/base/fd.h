/* File descriptors that close themselves. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>

/* Closes `*fd` if it is open and sets it to -1. Leaves errno alone. */
static inline void fd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

/* `auto_fd int fd = -1;` closes at the end of the scope, unless g_steal_fd() took it. */
#define auto_fd __attribute__((cleanup(fd_close)))

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)
