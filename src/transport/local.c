#include "transport/local.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "base/lock.h"
#include "transport/stdio.h"

struct Local {
	Gateway *gateway;
	Channels *channels;
	int listener;
	GThread *acceptor;

	GMutex lock;
	GCond left;
	GHashTable *clients; /* a set of LocalClient */
	gint64 last_left;
};

typedef struct {
	Local *local;
	int socket;
} LocalClient;

static bool is_same_file(const char *a, const char *b)
{
	g_autofree char *real_a = realpath(a, NULL), *real_b = realpath(b, NULL);

	return g_str_equal(real_a ? real_a : a, real_b ? real_b : b);
}

static Endpoint *admit(Gateway *gateway, const Hello *hello, GError **error)
{
	g_autoptr(Config) config = gateway_config(gateway);

	if (!hello->config || is_same_file(hello->config, config->path))
		return gateway_endpoint_for(gateway, hello->endpoint, hello->directory,
					    (Strings)hello->env, error);
	error_set(error, ERR_CONFLICT,
		  "the gateway in '%s' runs with the configuration '%s', not '%s'; name that one, "
		  "or give this one a 'state_dir' of its own",
		  config->state_dir, config->path, hello->config);
	return NULL;
}

static void serve(Local *local, int socket, int passed[PASSED_COUNT])
{
	g_autoptr(Endpoint) endpoint = NULL;
	g_autoptr(GError) error = NULL;
	g_auto(Hello) hello = { 0 };
	StdioFds fds = { socket, socket, socket, -1 };

	if (hello_receive(socket, &hello, passed, &error))
		endpoint = admit(local->gateway, &hello, &error);
	if (!endpoint) {
		/* One whose greeting a stop cut short just tries again. */
		if (!error_is(error, ERR_UNAVAILABLE))
			lines_write(socket, g_strdelimit(error->message, "\n", ' '));
		return;
	}
	if (passed[PASSED_JOURNAL] >= 0)
		fds = (StdioFds){ passed[PASSED_INPUT], passed[PASSED_OUTPUT], socket,
				  passed[PASSED_JOURNAL] };
	if (lines_write(socket, HELLO_WELCOME) &&
	    stdio_serve(local->gateway, local->channels, &hello, endpoint, &fds) &&
	    fds.journal >= 0)
		lines_write(socket, HELLO_GOODBYE);
}

static void see_off(LocalClient *client)
{
	Local *local = client->local;
	LOCK(local);

	fd_close(&client->socket);
	g_hash_table_remove(local->clients, client);
	local->last_left = g_get_monotonic_time();
	g_cond_signal(&local->left);
}

static void *attend(void *data)
{
	LocalClient *client = data;
	int passed[PASSED_COUNT] = { -1, -1, -1 };

	serve(client->local, client->socket, passed);
	for (int i = 0; i < PASSED_COUNT; i++)
		fd_close(&passed[i]);
	see_off(client);
	return NULL;
}

static bool is_own_user(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       peer.uid == geteuid();
}

static void let_in(Local *local, int socket)
{
	LocalClient *client = g_new(LocalClient, 1);
	GThread *thread;

	*client = (LocalClient){ local, socket };
	{
		LOCK(local);

		g_hash_table_add(local->clients, client);
	}
	thread = is_own_user(socket) ? g_thread_try_new("client", attend, client, NULL) : NULL;
	if (thread)
		g_thread_unref(thread);
	else
		see_off(client);
}

static void *accept_clients(void *data)
{
	Local *local = data;

	for (;;) {
		int socket = accept4(local->listener, NULL, NULL, SOCK_CLOEXEC);

		if (socket >= 0)
			let_in(local, socket);
		else if (errno == EINVAL) /* local_stop() has shut the listener down */
			return NULL;
		else
			g_usleep(10 * G_TIME_SPAN_MILLISECOND);
	}
}

Local *local_start(Gateway *gateway, Channels *channels, int listener)
{
	Local *local = g_new(Local, 1);

	*local = (Local){
		.gateway = gateway,
		.channels = channels,
		.listener = listener,
		.clients = g_hash_table_new_full(NULL, NULL, g_free, NULL),
		.last_left = g_get_monotonic_time(),
	};
	g_mutex_init(&local->lock);
	g_cond_init(&local->left);
	local->acceptor = g_thread_new("acceptor", accept_clients, local);
	return local;
}

gint64 local_last_used(Local *local)
{
	LOCK(local);

	return g_hash_table_size(local->clients) ? g_get_monotonic_time() : local->last_left;
}

static void stop_listening_to(void *client, void *value, void *data)
{
	shutdown(((LocalClient *)client)->socket, SHUT_RD);
}

void local_stop(Local *local)
{
	shutdown(local->listener, SHUT_RDWR);
	g_thread_join(local->acceptor);
	fd_close(&local->listener);

	{
		LOCK(local);

		/* A client's writes now fail, so it knows to take them to the next gateway. */
		g_hash_table_foreach(local->clients, stop_listening_to, NULL);
		while (g_hash_table_size(local->clients))
			g_cond_wait(&local->left, &local->lock);
	}

	g_hash_table_unref(local->clients);
	g_cond_clear(&local->left);
	g_mutex_clear(&local->lock);
	g_free(local);
}
