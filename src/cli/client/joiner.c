#include "cli/client/joiner.h"

#include "base/error.h"
#include "base/fd.h"
#include "config/config.h"
#include "gateway/state.h"

#define PATIENCE_SECONDS 30
#define RETRY_MICROSECONDS 10000

struct Joiner {
	Config *config;
	State *state;
	char *program; /* found once: after an upgrade, the link leads to a deleted file */
	Hello hello;
};

Joiner *joiner_new(const char *config_path, const char *endpoint, int wait_seconds, GError **error)
{
	g_autoptr(Joiner) joiner = g_new0(Joiner, 1);

	joiner->config = config_load_central(config_path, error);
	joiner->state = joiner->config ? state_open(joiner->config->state_dir, error) : NULL;
	joiner->program = joiner->state ? g_file_read_link("/proc/self/exe", error) : NULL;
	if (!joiner->program)
		return NULL;
	/* Who names no configuration and has none is content with the gateway that runs. */
	if (config_path || config_has_file(joiner->config))
		joiner->hello.config = g_strdup(joiner->config->path);
	joiner->hello.endpoint = g_strdup(endpoint);
	joiner->hello.wait_seconds = wait_seconds;
	joiner->hello.directory = g_get_current_dir();
	joiner->hello.env = g_get_environ();
	return g_steal_pointer(&joiner);
}

void joiner_free(Joiner *joiner)
{
	hello_clear(&joiner->hello);
	g_free(joiner->program);
	g_clear_pointer(&joiner->state, state_free);
	g_clear_pointer(&joiner->config, config_unref);
	g_free(joiner);
}

static void leave_session(void *data)
{
	setsid();
}

/* The gateway's standard output ends when it is ready, and before that says why it failed. */
static bool start_gateway(const Joiner *joiner, GError **error)
{
	Strings argv =
		STRINGS(joiner->program, "serve", "--on-demand", "--config", joiner->config->path);
	auto_fd int log = state_open_log(joiner->state, error);
	g_auto(Lines) lines = { 0 };
	auto_fd int report = -1;
	const char *failure;

	if (log < 0 || !g_spawn_async_with_pipes_and_fds("/", argv, NULL, G_SPAWN_DEFAULT,
							 leave_session, NULL, -1, -1, log, NULL,
							 NULL, 0, NULL, NULL, &report, NULL, error))
		return false;
	lines_init(&lines, NULL);
	failure = hello_read_line(report, &lines);
	return !failure || error_set(error, ERR_FAILED, "the gateway cannot start: %s", failure);
}

/* Returns -1 without an error when it is worth trying again. */
static int try_to_join(const Joiner *joiner, const int *passed, Lines *lines, GError **error)
{
	auto_fd int socket = state_connect(joiner->state);
	const char *answer;

	if (socket < 0 && !state_is_locked(joiner->state, LOCK_GATEWAY) &&
	    !state_is_locked(joiner->state, LOCK_SERVE) && start_gateway(joiner, error))
		socket = state_connect(joiner->state);
	if (socket < 0)
		return -1;
	lines_clear(lines);
	lines_init(lines, NULL);
	answer = hello_send(socket, &joiner->hello, passed) ? hello_read_line(socket, lines) : NULL;
	if (g_strcmp0(answer, HELLO_WELCOME) == 0)
		return g_steal_fd(&socket);
	if (answer)
		error_set(error, ERR_DENIED, "%s", answer);
	return -1;
}

int joiner_join(Joiner *joiner, const int *passed, Lines *lines, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;

	while (g_get_monotonic_time() < deadline) {
		GError *failure = NULL;
		int socket = try_to_join(joiner, passed, lines, &failure);

		if (failure)
			g_propagate_error(error, failure);
		if (failure || socket >= 0)
			return socket;
		g_usleep(RETRY_MICROSECONDS);
	}
	error_set(error, ERR_UNAVAILABLE,
		  "no gateway answered within %d seconds; see %s/gateway.log", PATIENCE_SECONDS,
		  joiner->config->state_dir);
	return -1;
}
