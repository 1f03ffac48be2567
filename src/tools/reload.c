/* Reading the modules and the configuration again. */
#include "tools/catalog.h"
#include "upstream/upstreams.h"

static void refresh_upstreams(const Call *call, GString *out)
{
	Upstreams *pool = call->services->upstreams;
	g_autoptr(GPtrArray) rows = NULL;

	upstreams_refresh(pool);
	upstreams_await(pool, call->cancel);
	rows = upstreams_health(pool);
	for (guint i = 0; i < rows->len; i++) {
		const UpstreamHealth *row = rows->pdata[i];
		guint count = row->counts[ITEM_TOOL];
		gsize line = out->len + 1;

		g_string_append_printf(out, "\nupstream %s: %s, %u tool%s", row->name, row->state,
				       count, text_plural(count));
		if (row->problem)
			g_string_append_printf(out, "; %s", row->problem);
		if (call->client->facts)
			json_set_string(call->client->facts, row->name, out->str + line);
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
	refresh_upstreams(call, out);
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
