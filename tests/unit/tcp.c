#include "transport/tcp.h"

#include <sys/socket.h>

#include "base/error.h"
#include "base/fd.h"

/* A closed socket shows root's id, so as root this is what keeps a hasty stranger out. */
static void test_a_closed_peer_is_nobody(void)
{
	auto_fd int listener = tcp_listen("localhost:0", NULL);
	auto_fd int client = socket(AF_INET, SOCK_STREAM, 0);
	auto_fd int accepted = -1;
	struct sockaddr address;
	socklen_t size = sizeof(address);

	g_assert_cmpint(getsockname(listener, &address, &size), ==, 0);
	g_assert_cmpint(connect(client, &address, size), ==, 0);
	while (accepted < 0)
		accepted = accept(listener, NULL, NULL);
	g_assert_true(tcp_peer(accepted).own_user);
	fd_close(&client);
	g_assert_false(tcp_peer(accepted).own_user);
}

static void test_addresses(void)
{
	const char *bad[] = { "3000", ":3000", "127.0.0.1", "127.0.0.1:", "127.0.0.1:70000" };

	for (guint i = 0; i < G_N_ELEMENTS(bad); i++) {
		g_autoptr(GError) error = NULL;

		g_assert_cmpint(tcp_listen(bad[i], &error), ==, -1);
		g_assert_error(error, ERR_DOMAIN, ERR_INVALID);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/tcp/closed-peer", test_a_closed_peer_is_nobody);
	g_test_add_func("/tcp/addresses", test_addresses);
	return g_test_run();
}
