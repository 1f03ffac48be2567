/* What only the command line may call. */
#include <sys/socket.h>

#include "jobs/queue.h"
#include "tools/catalog.h"
#include "tools/health.h"
#include "tools/site.h"

static bool run_calibrate(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *type = json_get_string(args, "slave_type");

	return queue_calibrate(call, type ? type : "coder", out, error);
}

/* As the kernel has it, whatever the configuration says by now. */
static GStrv list_tcp_listeners(void)
{
	g_autoptr(GDir) open = g_dir_open("/proc/self/fd", 0, NULL);
	GStrv addresses = NULL;

	for (const char *name; open && (name = g_dir_read_name(open));) {
		int fd = (int)g_ascii_strtoll(name, NULL, 10), listens = 0;
		struct sockaddr_storage native = { 0 };
		socklen_t size = sizeof listens, length = sizeof native;
		g_autoptr(GSocketAddress) address = NULL;
		g_autofree char *text = NULL;

		getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size);
		if (!listens || getsockname(fd, (struct sockaddr *)&native, &length) < 0 ||
		    native.ss_family == AF_UNIX)
			continue;
		address = g_socket_address_new_from_native(&native, length);
		text = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(address));
		strv_add(&addresses, text);
	}
	return addresses;
}

static void add_finding(void *findings, Health health, const char *line)
{
	json_object *finding = json_object_new_object();

	json_set_int(finding, "health", health);
	json_set_string(finding, "line", line);
	json_object_array_add(findings, finding);
}

static bool run_checkup(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(json_object) report = json_object_new_object();
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_auto(GStrv) listening = list_tcp_listeners();
	const Checkup checkup = { call->config, add_finding, json_add_array(report, "findings") };

	json_set_string(report, "version", GESELLE_VERSION);
	json_set_bool(report, "replaced", program && g_str_has_suffix(program, " (deleted)"));
	json_set_int(report, "feature_faults", health_count_feature_faults(call->config));
	json_set_strings(report, "listening", (Strings)listening);
	health_check_backends(&checkup, queue_store(call->services->queue), DOCTOR_SECONDS);
	health_check_agents(&checkup);
	health_check_features(&checkup);
	site_tool_check_health(&checkup);
	health_check_upstreams(&checkup, call->services->upstreams, true);
	g_string_append(out, json_text(report));
	return true;
}

/* clang-format off */
static const Param calibrate_params[] = {
	{ .name = "slave_type", .doc = "Whose model. Default: coder." },
	{ 0 }
};

static const Tool tools[] = {
	{ .name = "calibrate", .params = calibrate_params, .run = run_calibrate,
	  .effects = EFFECT_WRITES | EFFECT_WAITS | EFFECT_STEERS,
	  .doc = "Measure the loaded model, and store what jobs should know of it." },
	{ .name = "checkup", .params = (const Param[]){ { 0 } }, .run = run_checkup,
	  .effects = EFFECT_WAITS | EFFECT_STEERS | EFFECT_UNCAPPED,
	  .doc = "What `geselle doctor` asks of a running gateway, as JSON." },
	{ 0 }
};
/* clang-format on */

const Module terminal_module = { "terminal", tools };
