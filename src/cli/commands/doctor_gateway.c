#include "cli/commands/doctor_gateway.h"

#include <sys/socket.h>

#include "base/fd.h"
#include "cli/client/gateway_link.h"
#include "gateway/state.h"
#include "setup/remote_access.h"
#include "setup/unit.h"

#define WELCOME_SECONDS 5
#define REPORT_SECONDS 40
#define USUAL_LISTEN "127.0.0.1:3000"

/* A gateway that hangs blocks whoever asks it, so a thread asks that can be left behind. */
typedef struct {
	char *config_path;
	GAsyncQueue *steps; /* gets a mark when joining has ended, and when the call has */
	bool joined;
	char *answer;
	GError *error;
} CheckupCall;

static void checkup_call_clear(CheckupCall *call)
{
	g_free(call->config_path);
	g_async_queue_unref(call->steps);
	g_free(call->answer);
	g_clear_error(&call->error);
}

static void *checkup_call_run(void *data)
{
	CheckupCall *call = data;
	g_autoptr(GatewayLink) link = gateway_link_open(call->config_path, &call->error);

	call->joined = link;
	g_async_queue_push(call->steps, call);
	if (link)
		call->answer = gateway_link_call(link, "checkup", NULL, NULL, &call->error);
	g_async_queue_push(call->steps, call);
	return NULL;
}

static void find_gateway(const Config *config, GatewayStatus *gateway)
{
	g_autofree char *lock = g_build_filename(config->state_dir, "gateway.lock", NULL);
	g_autoptr(State) state =
		g_file_test(lock, G_FILE_TEST_EXISTS) ? state_open(config->state_dir, NULL) : NULL;
	auto_fd int socket = state ? state_connect(state) : -1;
	struct ucred peer = { 0 };
	socklen_t size = sizeof peer;

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	gateway->pid = peer.pid;
	gateway->running = socket >= 0;
	gateway->serving = state && state_is_locked(state, LOCK_SERVE);
}

static void report_checkup_call(const Checkup *checkup, const CheckupCall *call,
				GatewayStatus *gateway)
{
	const char *version;

	if (!call->joined) {
		health_say(checkup, HEALTH_BROKEN, "gateway: %s", call->error->message);
		return;
	}
	gateway->report = call->answer ? json_parse(call->answer, -1, NULL) : NULL;
	version = json_get_string(gateway->report, "version");
	if (g_strcmp0(version, GESELLE_VERSION) != 0 || json_get_bool(gateway->report, "replaced"))
		gateway->stale = "the program has changed since the gateway started";
	health_say(checkup, gateway->stale ? HEALTH_NOTE : HEALTH_OK, "gateway: process %d, %s%s",
		   gateway->pid, gateway->serving ? "serving" : "started by a client",
		   gateway->stale ? ", runs another build than this one; restart it" : "");
}

void doctor_check_gateway(const Checkup *checkup, const char *config_path, GatewayStatus *gateway)
{
	static CheckupCall call;
	GThread *thread;

	find_gateway(checkup->config, gateway);
	if (!gateway->running) {
		health_say(checkup, HEALTH_OK,
			   "gateway: not running; stdio clients and commands start it, and HTTP "
			   "clients need 'geselle serve'");
		return;
	}
	call = (CheckupCall){ g_strdup(config_path), g_async_queue_new() };
	thread = g_thread_new("call", checkup_call_run, &call);
	if (g_async_queue_timeout_pop(call.steps, WELCOME_SECONDS * G_TIME_SPAN_SECOND) &&
	    g_async_queue_timeout_pop(call.steps, REPORT_SECONDS * G_TIME_SPAN_SECOND)) {
		g_thread_join(thread);
		report_checkup_call(checkup, &call, gateway);
		checkup_call_clear(&call);
		return;
	}
	g_thread_unref(thread);
	gateway->stale = "the gateway hangs";
	health_say(checkup, HEALTH_BROKEN,
		   "gateway: process %d does not answer; restart it, with 'kill -KILL' if need be",
		   gateway->pid);
}

static bool listens_at(const GatewayStatus *gateway, const char *address)
{
	g_auto(GStrv) listening = json_get_strings(gateway->report, "listening");

	strv_foreach(held, listening) {
		if (remote_access_covers(*held, address))
			return true;
	}
	return false;
}

/* The gateway tries its listeners again each second, but binds `listen` only as it starts. */
static void report_free_port(const Checkup *checkup, const char *key, const char *text,
			     GatewayStatus *gateway)
{
	if (!gateway->serving || !gateway->report) {
		health_say(checkup, HEALTH_OK, "port %s: free", text);
	} else if (g_str_equal(key, "listen")) {
		health_say(checkup, HEALTH_BROKEN,
			   "port %s: free, but the gateway does not listen there; restart it",
			   text);
		gateway->stale = "'listen' has changed";
	} else {
		health_say(checkup, HEALTH_NOTE,
			   "port %s: not open yet; if it stays so, gateway.log says why", text);
	}
}

/* `fault` is what an address that cannot be had counts as. */
static void check_port(const Checkup *checkup, const char *key, const char *text, Health fault,
		       GatewayStatus *gateway)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GInetSocketAddress) address = listener_parse_address(text, &error);
	guint port = address ? g_inet_socket_address_get_port(address) : 0;

	if (!address) {
		health_say(checkup, HEALTH_BROKEN, "port: %s: %s", key, error->message);
	} else if (port == 0) {
		health_say(checkup, HEALTH_NOTE,
			   "port %s: another at each start, so no client can know it; give %s a "
			   "fixed one",
			   text, key);
	} else if (listens_at(gateway, text)) {
		health_say(checkup, HEALTH_OK, "port %s: the gateway listens", text);
	} else if (health_try_binding(address, &error)) {
		report_free_port(checkup, key, text, gateway);
	} else if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_ADDRESS_IN_USE)) {
		health_say(checkup, fault, "port %s: %s; set %s to an address of this machine",
			   text, error->message, key);
	} else if (!gateway->serving || gateway->report) {
		health_say(checkup, fault,
			   "port %s: taken by another program, which 'ss -ltnp sport = :%u' names; "
			   "stop that, or set %s to another port",
			   text, port, key);
	}
}

void doctor_check_ports(const Checkup *checkup, GatewayStatus *gateway)
{
	const Config *config = checkup->config;
	/* Many programs like port 3000, and who has only stdio clients never misses it. */
	bool wanted = !g_str_equal(config->listen, USUAL_LISTEN) || config->listeners->len ||
		      gateway->serving || unit_is_set_up();

	check_port(checkup, "listen", config->listen, wanted ? HEALTH_BROKEN : HEALTH_NOTE,
		   gateway);
	for (guint i = 0; i < config->listeners->len; i++) {
		const ListenerConfig *listener = config->listeners->pdata[i];
		g_autofree char *key = g_strdup_printf("listeners.%s.address", listener->name);

		check_port(checkup, key, listener->address, HEALTH_BROKEN, gateway);
		if (listener->key)
			health_check_certificate(checkup, listener);
	}
}

void doctor_check_service(const Checkup *checkup, GatewayStatus *gateway)
{
	g_autoptr(GError) error = NULL;

	if (!unit_is_set_up()) {
		health_say(
			checkup, HEALTH_NOTE,
			"service: not installed; for HTTP clients, 'geselle service install' and "
			"systemd's lingering keep the gateway running");
		return;
	}
	gateway->supervised = unit_control(STRINGS("is-active", UNIT_NAME), &error);
	if (!gateway->supervised)
		health_say(checkup, HEALTH_BROKEN,
			   "service: %s; 'journalctl --user -u geselle' says why, and 'systemctl "
			   "--user start geselle' starts it",
			   error->message);
	else if (!unit_control(STRINGS("is-enabled", UNIT_NAME), NULL))
		health_say(
			checkup, HEALTH_NOTE,
			"service: active, but not at the next boot; run 'systemctl --user enable "
			"geselle'");
	else
		health_say(checkup, HEALTH_OK, "service: active and enabled");
	if (unit_lingers())
		health_say(checkup, HEALTH_OK, "lingering: on");
	else
		health_say(checkup, HEALTH_BROKEN,
			   "lingering: off, so the service runs only while you are logged in; run "
			   "'loginctl enable-linger %s'",
			   g_get_user_name());
}
