/* What only the command line may call. */
#include "jobs/queue.h"
#include "tools/catalog.h"
#include "tools/health/health.h"
#include "tools/site/site.h"

static bool run_calibrate(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *type = json_get_string(args, "slave_type");

	return queue_calibrate(call, type ? type : "coder", out, error);
}

static bool run_checkup(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(json_object) report = json_object_new_object();
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_auto(GStrv) listening = health_list_listening();
	const Checkup checkup = { call->config, health_add_finding,
				  json_add_array(report, "findings") };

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
