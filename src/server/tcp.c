#include "server/tcp.h"

#include <gio/gio.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "base/error.h"
#include "base/fd.h"

#define LINGER_MILLISECONDS 1000

typedef union {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
} Address;

static struct addrinfo *parse_address(const char *address)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':');
	g_autofree char *host = NULL;
	struct addrinfo *found;

	if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT16, NULL, NULL))
		return NULL;
	host = g_strstrip(g_strdelimit(g_strndup(address, colon - address), "[]", ' '));
	if (getaddrinfo(g_str_equal(host, "localhost") ? "127.0.0.1" : host, colon + 1, &hints,
			&found) != 0)
		return NULL;
	return found;
}

int tcp_listen(const char *address, GError **error)
{
	struct addrinfo *found = parse_address(address);
	const int yes = 1;
	int fd;

	if (!found) {
		error_set(
			error, ERR_INVALID,
			"'listen' is '%s'; write an IP address and a port, like \"127.0.0.1:3000\"",
			address);
		return -1;
	}
	fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) < 0 ||
	    bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0) {
		error_set(error, ERR_IO,
			  "cannot listen on %s: %s; set 'listen' to another address or port",
			  address, g_strerror(errno));
		fd_close(&fd);
	}
	freeaddrinfo(found);
	return fd;
}

char *tcp_address(int fd)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	socklen_t size = sizeof(Address);
	Address own = { 0 };

	if (getsockname(fd, &own.any, &size) == 0)
		getnameinfo(&own.any, size, host, sizeof(host), port, sizeof(port),
			    NI_NUMERICHOST | NI_NUMERICSERV);
	return g_strdup_printf(own.any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

/* A listener on [::] sees a peer on IPv4 under a mapped address. Returns the true family. */
static int split_address(const Address *address, __be32 host[4], __be16 *port)
{
	const struct in6_addr *v6 = &address->v6.sin6_addr;

	*port = address->v4.sin_port; /* at the same place in both families */
	if (address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(v6)) {
		memcpy(host, v6, sizeof(*v6));
		return AF_INET6;
	}
	host[0] =
		address->any.sa_family == AF_INET ? address->v4.sin_addr.s_addr : v6->s6_addr32[3];
	return AF_INET;
}

/* Describes the peer's own socket, whose source is our destination. False unless on loopback. */
static bool describe_peer(int fd, struct inet_diag_req_v2 *query)
{
	socklen_t own_size = sizeof(Address), peer_size = sizeof(Address);
	struct inet_diag_sockid *id = &query->id;
	Address own = { 0 }, peer = { 0 };

	if (getsockname(fd, &own.any, &own_size) < 0 || getpeername(fd, &peer.any, &peer_size) < 0)
		return false;
	split_address(&own, id->idiag_dst, &id->idiag_dport);
	query->sdiag_family = split_address(&peer, id->idiag_src, &id->idiag_sport);
	return query->sdiag_family == AF_INET
		       ? ntohl(id->idiag_src[0]) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
		       : IN6_IS_ADDR_LOOPBACK(&peer.v6.sin6_addr);
}

bool tcp_peer_is_own_user(int fd)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 query;
	} request = {
		.header = { .nlmsg_len = sizeof(request),
			    .nlmsg_type = SOCK_DIAG_BY_FAMILY,
			    .nlmsg_flags = NLM_F_REQUEST },
		.query = { .sdiag_protocol = IPPROTO_TCP,
			   .idiag_states = ~0U,
			   .id.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } },
	};
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg socket;
	} reply;
	auto_fd int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (kernel < 0 || !describe_peer(fd, &request.query) ||
	    send(kernel, &request, sizeof(request), 0) != sizeof(request) ||
	    recv(kernel, &reply, sizeof(reply), 0) != sizeof(reply))
		return false;
	/*
	 * A socket that its owner has closed has no inode and shows root's id, and when there is
	 * none at all the kernel offers a listener on that port. Neither proves anything.
	 */
	return reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && reply.socket.idiag_inode != 0 &&
	       reply.socket.idiag_state != TCP_LISTEN && reply.socket.idiag_uid == geteuid();
}

void tcp_linger(int fd)
{
	gint64 deadline = g_get_monotonic_time() + LINGER_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	shutdown(fd, SHUT_WR);
	while (g_get_monotonic_time() < deadline && poll(&entry, 1, LINGER_MILLISECONDS) > 0) {
		if (recv(fd, NULL, G_MAXINT, MSG_TRUNC | MSG_DONTWAIT) <= 0)
			break;
	}
}
