/* Listening TCP sockets, and what the kernel knows of a peer. */
#pragma once

#include <glib.h>
#include <netinet/in.h>
#include <stdbool.h>

/* Listens on "HOST:PORT", where HOST is an IP address or localhost. Returns -1 on failure. */
int tcp_listen(const char *address, GError **error);

/*
 * The same for a further listener. It may overlap with the socket `first`, and its address may be
 * one that comes up later, as a VPN's does; `*absent` tells of that.
 */
int tcp_listen_beside(const char *address, int first, bool *absent, GError **error);

/* The address that a socket is bound to, as "HOST:PORT". */
char *tcp_address(int fd);

/* The other end of a connection. */
typedef struct {
	char network[INET6_ADDRSTRLEN]; /* its address; of IPv6 the 64 bits that one party has */
	char dialled[INET6_ADDRSTRLEN + 2]; /* our address, as in a URL */
	bool loopback;
	bool own_user; /* a loopback socket of this Unix user, and of no caged command or tunnel */
} TcpPeer;

TcpPeer tcp_peer(int fd);

/*
 * Discards input for a moment, until the peer closes. Closing over unread input would reset the
 * connection, and a client that is still sending would never see why it was refused.
 */
void tcp_linger(int fd);
