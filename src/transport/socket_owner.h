/*
 * Which process holds a socket. A caged command and the owner's tunnel have our Unix user, so the
 * user does not tell. Thread-safe.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * Whether a process outside this gateway's cages is found to hold the socket with this inode. A
 * command could hide its descriptor, but cannot hand it out, so finding nobody counts as no. Reads
 * all of /proc at worst.
 */
bool socket_owner_is_uncaged(ino_t socket);

/* Whether one of the usual programs for tunnels, such as ssh or socat, holds it as our user. */
bool socket_owner_is_tunnel(ino_t socket);
