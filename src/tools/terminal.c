/* What only the command line may call. */
#include "jobs/queue.h"
#include "tools/catalog.h"

static bool run_calibrate(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *type = json_get_string(args, "slave_type");

	return queue_calibrate(call, type ? type : "coder", out, error);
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
	{ 0 }
};
/* clang-format on */

const Module terminal_module = { "terminal", tools };
