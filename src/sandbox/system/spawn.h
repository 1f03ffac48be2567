/* Starting a program with just the descriptors and variables that it is given. Thread-safe. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

typedef struct {
	Strings argv, env;
	const char *folder; /* NULL: ours */
	const int *fds;	    /* become its descriptors 0, 1, 2 and so on; it gets no others */
	int fd_count;
} Spawn;

/* Starts a program in a session of its own. Returns its process id, or 0 with errno set. */
pid_t sandbox_spawn(const Spawn *spawn);

/* The same from the calling thread, whose seccomp filter the program inherits. */
pid_t sandbox_spawn_here(const Spawn *spawn);
