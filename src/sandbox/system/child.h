/* The life of a child process and its group: a command, an outside agent or an upstream server. */
#pragma once

#include "sandbox/system/spawn.h"

/* All zero is none. */
typedef struct {
	pid_t pid;
	int exited;	/* a pidfd, which is readable once it has */
	pid_t watchdog; /* may be 0 */
	int lifeline;	/* when this closes, the watchdog ends the group */
} ChildProcess;

/*
 * Starts a program on the host. Should the gateway die, its whole group gets SIGTERM, and SIGKILL
 * two seconds later. Returns false with errno set, and child_reap() is due either way.
 */
bool child_start(ChildProcess *child, const Spawn *spawn);

/* The same for the result of a spawn that ends with the gateway by itself, as bubblewrap does. */
bool child_adopt(ChildProcess *child, pid_t pid);

/* To its whole group. */
void child_signal(const ChildProcess *child, int signal);

/* Waits up to that long. Returns its status as wait() has it, or -1 while it runs. */
int child_await(const ChildProcess *child, int milliseconds);

/* Waits for its end, and returns that status. What is left of its group lives on. */
int child_reap(ChildProcess *child);
