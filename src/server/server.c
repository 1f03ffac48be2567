#include "server/server.h"

#include <glib-unix.h>
#include <malloc.h>

#include "base/fd.h"
#include "base/log.h"
#include "dispatch/held_calls.h"
#include "dispatch/notices.h"
#include "gateway/state.h"
#include "server/http.h"
#include "transport/hello.h"
#include "transport/local.h"
#include "transport/tcp.h"

#define WATCH_MILLISECONDS 100
#define LARGE_BYTES (8 << 20)

typedef struct {
	State *state;
	Gateway *gateway;
	Channels *channels;
	Local *local;
	Http *http;
	int tcp;
	gint64 last_busy;
	const char *ending; /* why it stops; NULL until then */
	bool making_way;
} Server;

/* Asks the running gateway, as any joiner would, whether it has the same configuration. */
static bool check_predecessor(const Server *server, const Config *config, GError **error)
{
	const Hello hello = { .config = config->path, .endpoint = "default" };
	auto_fd int socket = state_connect(server->state);
	g_auto(Lines) lines = { 0 };
	const char *answer = NULL;

	lines_init(&lines, NULL);
	if (socket >= 0 && hello_send(socket, &hello, NULL))
		answer = hello_read_line(socket, &lines);
	return !answer || g_str_equal(answer, HELLO_WELCOME) ||
	       error_set(error, ERR_CONFLICT, "%s", answer);
}

/* The port comes before the claim, so that no gateway makes way for one that cannot start. */
static bool take_over(Server *server, const Config *config, GError **error)
{
	if (!state_is_locked(server->state, LOCK_SERVE)) {
		server->tcp = tcp_listen(config->listen, error);
		if (server->tcp < 0 || !check_predecessor(server, config, error))
			return false;
	}
	if (server->tcp < 0 || !state_lock(server->state, LOCK_SERVE, false))
		return error_set(error, ERR_CONFLICT,
				 "'geselle serve' is already running in '%s'; stop it, or set "
				 "another 'state_dir'",
				 config->state_dir);
	if (state_is_locked(server->state, LOCK_GATEWAY))
		log_line("waiting for the gateway that a client started to finish its round");
	return state_lock(server->state, LOCK_GATEWAY, true) ||
	       error_set_errno(error, "cannot lock '%s'", config->state_dir);
}

static bool open_listeners(Server *server, GError **error)
{
	int listener = state_listen(server->state, error);
	g_autofree char *address = NULL;

	if (listener < 0)
		return false;
	server->channels = channels_new(
		(Shared){ server->gateway, notices_new(server->gateway), held_calls_new() });
	server->local = local_start(server->gateway, server->channels, listener);
	if (server->tcp < 0)
		return true;
	server->http = http_start(server->gateway, server->channels, server->tcp, error);
	if (!server->http)
		return false;
	address = tcp_address(server->tcp);
	log_line("listening on http://%s", address);
	return true;
}

static void close_listeners(Server *server)
{
	const Shared *shared = channels_shared(server->channels);

	channels_close(server->channels);
	g_clear_pointer(&server->http, http_stop);
	g_clear_pointer(&server->local, local_stop);
	notices_free(shared->notices);
	held_calls_free(shared->held_calls);
	g_clear_pointer(&server->channels, channels_free);
}

static gboolean on_signal(void *data)
{
	((Server *)data)->ending = "signal received";
	return G_SOURCE_CONTINUE;
}

static gboolean on_hangup(void *data)
{
	const Server *server = data;

	log_line("reloading on SIGHUP");
	gateway_reload(server->gateway, NULL, NULL);
	upstreams_refresh(gateway_services(server->gateway)->upstreams);
	return G_SOURCE_CONTINUE;
}

static gboolean on_tick(void *data)
{
	const Shared *shared = channels_shared(((Server *)data)->channels);

	gateway_tick(shared->gateway);
	notices_sweep(shared->notices);
	held_calls_sweep(shared->held_calls);
	malloc_trim(0);
	return G_SOURCE_CONTINUE;
}

static gboolean watch_demand(void *data)
{
	Server *server = data;
	g_autoptr(Config) config = gateway_config(server->gateway);
	gint64 now = g_get_monotonic_time();

	server->last_busy = gateway_is_idle(server->gateway)
				    ? MAX(server->last_busy, local_last_used(server->local))
				    : now;
	server->making_way = state_is_locked(server->state, LOCK_SERVE);
	if (server->making_way)
		server->ending = "making way for 'geselle serve'";
	else if (now - server->last_busy >= config->limits.idle_exit_seconds * G_TIME_SPAN_SECOND)
		server->ending = "no clients and no jobs";
	return G_SOURCE_CONTINUE;
}

static bool serve(Server *server, const ServerOptions *options, GError **error)
{
	guint sources[] = {
		g_unix_signal_add(SIGTERM, on_signal, server),
		g_unix_signal_add(SIGINT, on_signal, server),
		g_unix_signal_add(SIGHUP, on_hangup, server),
		g_timeout_add_seconds(1, on_tick, server),
		options->on_demand ? g_timeout_add(WATCH_MILLISECONDS, watch_demand, server) : 0,
	};
	g_autoptr(Config) config = gateway_config(server->gateway);
	bool opened;

	log_keep(config->state_dir, !options->on_demand);
	opened = gateway_start(server->gateway, error) && open_listeners(server, error);
	if (opened && options->on_ready)
		options->on_ready();
	while (opened && !server->ending)
		g_main_context_iteration(NULL, TRUE);
	/* From here on a signal ends the process at once, which jobs survive as they do a crash. */
	for (guint i = 0; i < G_N_ELEMENTS(sources); i++)
		g_clear_handle_id(&sources[i], g_source_remove);
	if (opened)
		log_line("stopping: %s", server->ending);
	/* Jobs stop first: a connection that ended before would look like a client that left. */
	gateway_stop(server->gateway, server->making_way);
	if (server->channels)
		close_listeners(server);
	return opened;
}

static bool run(Server *server, const ServerOptions *options, GError **error)
{
	g_autoptr(Config) config = gateway_config(server->gateway);

	server->state = state_open(config->state_dir, error);
	if (!server->state)
		return false;
	if (!options->on_demand)
		return take_over(server, config, error) && serve(server, options, error);
	return state_is_locked(server->state, LOCK_SERVE) ||
	       !state_lock(server->state, LOCK_GATEWAY, false) || serve(server, options, error);
}

/*
 * Fresh pages would cost a large call more than all its work, so freed ones are kept until the next
 * tick. Only malloc's first arena can be made to give them all back. Its fast bins would be
 * merged under its lock by every large request.
 */
static void keep_freed_memory(void)
{
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MXFAST, 0);
	mallopt(M_MMAP_THRESHOLD, LARGE_BYTES);
	mallopt(M_TRIM_THRESHOLD, 4 * LARGE_BYTES);
}

bool server_run(const ServerOptions *options, GError **error)
{
	Server server = { .tcp = -1 };
	bool ok;

	keep_freed_memory();
	server.gateway = gateway_new(options->config_path, options->roots, error);
	if (!server.gateway)
		return false;
	ok = run(&server, options, error);
	fd_close(&server.tcp);
	gateway_free(server.gateway);
	g_clear_pointer(&server.state, state_free);
	return ok;
}
