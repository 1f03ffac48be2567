/* The listening TCP socket, and what the kernel knows of a peer. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Listens on "HOST:PORT", where HOST is an IP address or localhost. Returns -1 on failure. */
int tcp_listen(const char *address, GError **error);

/* The address that a socket is bound to, as "HOST:PORT". */
char *tcp_address(int fd);

/* Whether the other end of a connection is a loopback socket of this Unix user. */
bool tcp_peer_is_own_user(int fd);

/*
 * Discards input for a moment, until the peer closes. Closing over unread input would reset the
 * connection, and a client that is still sending would never see why it was refused.
 */
void tcp_linger(int fd);
