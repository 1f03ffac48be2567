/* Reading the modules and the configuration again. */
#include "tools/catalog.h"
#include "upstream/upstreams.h"

static void refresh_upstreams(Upstreams *pool, GCancellable *cancel, GString *out)
{
	g_autoptr(GPtrArray) rows = NULL;

	upstreams_refresh(pool);
	upstreams_await(pool, cancel);
	rows = upstreams_health(pool);
	for (guint i = 0; i < rows->len; i++) {
		const UpstreamHealth *row = rows->pdata[i];
		guint count = row->counts[ITEM_TOOL];

		g_string_append_printf(out, "\nupstream %s: %s, %u tool%s", row->name, row->state,
				       count, text_plural(count));
		if (row->problem)
			g_string_append_printf(out, "; %s", row->problem);
	}
}

static bool run_reload(const Call *call, json_object *args, GString *out, GError **error)
{
	const Services *services = call->services;

	/* The report names the owner's files and servers. */
	if (!g_str_equal(call->caller->user, OWNER))
		return error_set(error, ERR_DENIED,
				 "modules and settings are the owner's; ask them to reload");
	if (!services->reload(services->gateway, out, error))
		return false;
	refresh_upstreams(services->upstreams, call->cancel, out);
	return true;
}

/* clang-format off */
static const Tool tools[] = {
	{ .name = "reload_modules", .run = run_reload,
	  .effects = EFFECT_WRITES | EFFECT_WAITS | EFFECT_STEERS,
	  .doc = "Reload modules, upstreams and configuration; reports what is broken." },
	{ 0 }
};
/* clang-format on */

const Module reload_module = { "reload", tools };
