#include "transport/tcp.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "base/error.h"
#include "base/fd.h"
#include "config/schema/access.h"
#include "sandbox/command.h"
#include "transport/socket_owner.h"

#define LINGER_MILLISECONDS 1000

typedef union {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
} Address;

static bool turn_on(int fd, int level, int option)
{
	return setsockopt(fd, level, option, &(int){ 1 }, sizeof(int)) == 0;
}

/* Only then do the two allow it, so that another gateway still finds the port taken. */
static void share_port(int fd, const Address *address, int first)
{
	socklen_t size = sizeof(Address);
	Address taken = { 0 };

	if (getsockname(first, &taken.any, &size) == 0 &&
	    taken.v4.sin_port == address->v4.sin_port && memcmp(&taken, address, size) != 0) {
		turn_on(first, SOL_SOCKET, SO_REUSEPORT);
		turn_on(fd, SOL_SOCKET, SO_REUSEPORT);
	}
}

static bool bind_socket(int fd, const Address *address, bool *absent)
{
	if (bind(fd, &address->any, sizeof(*address)) == 0)
		return true;
	if (!absent || errno != EADDRNOTAVAIL)
		return false;
	*absent = true;
	return turn_on(fd, IPPROTO_IP, IP_FREEBIND) &&
	       bind(fd, &address->any, sizeof(*address)) == 0;
}

static int open_socket(const char *text, int first, bool *absent, const char *key, GError **error)
{
	g_autoptr(GInetSocketAddress) parsed = listener_parse_address(text, error);
	Address address = { .v6 = { 0 } };
	auto_fd int fd = -1;

	if (!parsed) {
		g_prefix_error(error, "in '%s': ", key);
		return -1;
	}
	g_socket_address_to_native(G_SOCKET_ADDRESS(parsed), &address, sizeof(address), NULL);
	fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd >= 0 && first >= 0)
		share_port(fd, &address, first);
	if (fd >= 0 && turn_on(fd, SOL_SOCKET, SO_REUSEADDR) && bind_socket(fd, &address, absent) &&
	    listen(fd, SOMAXCONN) == 0)
		return g_steal_fd(&fd);
	error_set(error, ERR_IO, "cannot listen on %s: %s; set '%s' to another address or port",
		  text, g_strerror(errno), key);
	return -1;
}

int tcp_listen(const char *address, GError **error)
{
	return open_socket(address, -1, NULL, "listen", error);
}

int tcp_listen_beside(const char *address, int first, bool *absent, GError **error)
{
	return open_socket(address, first, absent, "address", error);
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

static bool is_own_socket(int family, const struct inet_diag_sockid *id)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 query;
	} request = {
		.header = { .nlmsg_len = sizeof(request),
			    .nlmsg_type = SOCK_DIAG_BY_FAMILY,
			    .nlmsg_flags = NLM_F_REQUEST },
		.query = { .sdiag_family = family,
			   .sdiag_protocol = IPPROTO_TCP,
			   .idiag_states = ~0U,
			   .id = *id },
	};
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg socket;
	} reply;
	/* Asked first: a command that has ended by now has no open socket left. */
	bool may_be_caged = command_any_online();
	auto_fd int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (kernel < 0 || send(kernel, &request, sizeof(request), 0) != sizeof(request) ||
	    recv(kernel, &reply, sizeof(reply), 0) != sizeof(reply))
		return false;
	/*
	 * A socket that its owner has closed has no inode and shows root's id, and when there is
	 * none at all the kernel offers a listener on that port. Neither proves anything.
	 */
	return reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && reply.socket.idiag_inode != 0 &&
	       reply.socket.idiag_state != TCP_LISTEN && reply.socket.idiag_uid == geteuid() &&
	       !socket_owner_is_tunnel(reply.socket.idiag_inode) &&
	       (!may_be_caged || socket_owner_is_uncaged(reply.socket.idiag_inode));
}

TcpPeer tcp_peer(int fd)
{
	/* Of the peer's own socket, whose source is our destination. */
	struct inet_diag_sockid id = { .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } };
	socklen_t own_size = sizeof(Address), far_size = sizeof(Address);
	char host[INET6_ADDRSTRLEN] = "";
	Address own = { 0 }, far = { 0 };
	TcpPeer peer = { 0 };
	int family;

	if (getsockname(fd, &own.any, &own_size) < 0 || getpeername(fd, &far.any, &far_size) < 0)
		return peer;
	split_address(&own, id.idiag_dst, &id.idiag_dport);
	family = split_address(&far, id.idiag_src, &id.idiag_sport);
	peer.loopback = family == AF_INET
				? ntohl(id.idiag_src[0]) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
				: IN6_IS_ADDR_LOOPBACK(&far.v6.sin6_addr);
	peer.own_user = peer.loopback && is_own_socket(family, &id);
	inet_ntop(family, (__be32[4]){ id.idiag_src[0], id.idiag_src[1] }, peer.network,
		  sizeof(peer.network));
	inet_ntop(family, id.idiag_dst, host, sizeof(host));
	g_snprintf(peer.dialled, sizeof(peer.dialled), family == AF_INET ? "%s" : "[%s]", host);
	return peer;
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
