#include "cli/doctor.h"

#include <sys/socket.h>

#include "base/fd.h"
#include "cli/link.h"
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
} Visit;

static void visit_clear(Visit *visit)
{
	g_free(visit->config_path);
	g_async_queue_unref(visit->steps);
	g_free(visit->answer);
	g_clear_error(&visit->error);
}

static void *visit_run(void *data)
{
	Visit *visit = data;
	g_autoptr(GatewayLink) link = link_open(visit->config_path, &visit->error);

	visit->joined = link;
	g_async_queue_push(visit->steps, visit);
	if (link)
		visit->answer = link_call(link, "checkup", NULL, NULL, &visit->error);
	g_async_queue_push(visit->steps, visit);
	return NULL;
}

static void find_gateway(const Config *config, Patient *patient)
{
	g_autofree char *lock = g_build_filename(config->state_dir, "gateway.lock", NULL);
	g_autoptr(State) state =
		g_file_test(lock, G_FILE_TEST_EXISTS) ? state_open(config->state_dir, NULL) : NULL;
	auto_fd int socket = state ? state_connect(state) : -1;
	struct ucred peer = { 0 };
	socklen_t size = sizeof peer;

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	patient->pid = peer.pid;
	patient->running = socket >= 0;
	patient->serving = state && state_is_locked(state, LOCK_SERVE);
}

static void judge_visit(const Checkup *checkup, const Visit *visit, Patient *patient)
{
	const char *version;

	if (!visit->joined) {
		health_say(checkup, HEALTH_BROKEN, "gateway: %s", visit->error->message);
		return;
	}
	patient->report = visit->answer ? json_parse(visit->answer, -1, NULL) : NULL;
	version = json_get_string(patient->report, "version");
	if (g_strcmp0(version, GESELLE_VERSION) != 0 || json_get_bool(patient->report, "replaced"))
		patient->stale = "the program has changed since the gateway started";
	health_say(checkup, patient->stale ? HEALTH_NOTE : HEALTH_OK, "gateway: process %d, %s%s",
		   patient->pid, patient->serving ? "serving" : "started by a client",
		   patient->stale ? ", runs another build than this one; restart it" : "");
}

void doctor_check_gateway(const Checkup *checkup, const char *config_path, Patient *patient)
{
	static Visit visit;
	GThread *thread;

	find_gateway(checkup->config, patient);
	if (!patient->running) {
		health_say(checkup, HEALTH_OK,
			   "gateway: not running; stdio clients and commands start it, and HTTP "
			   "clients need 'geselle serve'");
		return;
	}
	visit = (Visit){ g_strdup(config_path), g_async_queue_new() };
	thread = g_thread_new("visit", visit_run, &visit);
	if (g_async_queue_timeout_pop(visit.steps, WELCOME_SECONDS * G_TIME_SPAN_SECOND) &&
	    g_async_queue_timeout_pop(visit.steps, REPORT_SECONDS * G_TIME_SPAN_SECOND)) {
		g_thread_join(thread);
		judge_visit(checkup, &visit, patient);
		visit_clear(&visit);
		return;
	}
	g_thread_unref(thread);
	patient->stale = "the gateway hangs";
	health_say(checkup, HEALTH_BROKEN,
		   "gateway: process %d does not answer; restart it, with 'kill -KILL' if need be",
		   patient->pid);
}

static bool listens_at(const Patient *patient, const char *address)
{
	g_auto(GStrv) listening = json_get_strings(patient->report, "listening");

	strv_foreach(held, listening) {
		if (remote_access_covers(*held, address))
			return true;
	}
	return false;
}

/* The gateway tries its listeners again each second, but binds `listen` only as it starts. */
static void report_free_port(const Checkup *checkup, const char *key, const char *text,
			     Patient *patient)
{
	if (!patient->serving || !patient->report) {
		health_say(checkup, HEALTH_OK, "port %s: free", text);
	} else if (g_str_equal(key, "listen")) {
		health_say(checkup, HEALTH_BROKEN,
			   "port %s: free, but the gateway does not listen there; restart it",
			   text);
		patient->stale = "'listen' has changed";
	} else {
		health_say(checkup, HEALTH_NOTE,
			   "port %s: not open yet; if it stays so, gateway.log says why", text);
	}
}

/* `fault` is what an address that cannot be had counts as. */
static void check_port(const Checkup *checkup, const char *key, const char *text, Health fault,
		       Patient *patient)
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
	} else if (listens_at(patient, text)) {
		health_say(checkup, HEALTH_OK, "port %s: the gateway listens", text);
	} else if (health_try_binding(address, &error)) {
		report_free_port(checkup, key, text, patient);
	} else if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_ADDRESS_IN_USE)) {
		health_say(checkup, fault, "port %s: %s; set %s to an address of this machine",
			   text, error->message, key);
	} else if (!patient->serving || patient->report) {
		health_say(checkup, fault,
			   "port %s: taken by another program, which 'ss -ltnp sport = :%u' names; "
			   "stop that, or set %s to another port",
			   text, port, key);
	}
}

void doctor_check_ports(const Checkup *checkup, Patient *patient)
{
	const Config *config = checkup->config;
	/* Many programs like port 3000, and who has only stdio clients never misses it. */
	bool wanted = !g_str_equal(config->listen, USUAL_LISTEN) || config->listeners->len ||
		      patient->serving || unit_is_set_up();

	check_port(checkup, "listen", config->listen, wanted ? HEALTH_BROKEN : HEALTH_NOTE,
		   patient);
	for (guint i = 0; i < config->listeners->len; i++) {
		const ListenerConfig *listener = config->listeners->pdata[i];
		g_autofree char *key = g_strdup_printf("listeners.%s.address", listener->name);

		check_port(checkup, key, listener->address, HEALTH_BROKEN, patient);
		if (listener->key)
			health_check_certificate(checkup, listener);
	}
}

void doctor_check_service(const Checkup *checkup, Patient *patient)
{
	g_autoptr(GError) error = NULL;

	if (!unit_is_set_up()) {
		health_say(
			checkup, HEALTH_NOTE,
			"service: not installed; for HTTP clients, 'geselle service install' and "
			"systemd's lingering keep the gateway running");
		return;
	}
	patient->supervised = unit_control(STRINGS("is-active", UNIT_NAME), &error);
	if (!patient->supervised)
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
