/* Which process holds a socket. A caged command has our Unix user, so the user does not tell. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * Whether a process outside this gateway's cages is found to hold the socket with this inode. A
 * command could hide its descriptor, but cannot hand it out, so finding nobody counts as no. Reads
 * all of /proc at worst. Thread-safe.
 */
bool socket_owner_is_uncaged(ino_t socket);
