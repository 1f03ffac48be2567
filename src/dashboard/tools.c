/* The dashboard's data on tools, and on the upstreams and module files that bring them. */
#include "dashboard/routes.h"
#include "modules/modules.h"
#include "upstream/upstreams.h"

static void describe_tool(const Toolbox *toolbox, const char *name, json_object *json)
{
	const Tool *tool = toolbox_find(toolbox, name);

	json_set_string(json, "name", name);
	json_set_string(json, "module", toolbox_module_of(toolbox, name));
	json_set_string(json, "doc", tool->doc);
	json_set_bool(json, "writes", tool->effects & (EFFECT_WRITES | EFFECT_DESTROYS));
	json_set_bool(json, "network", tool->effects & EFFECT_NETWORK);
}

static void add_tools(const Endpoint *console, json_object *json)
{
	g_auto(GStrv) names = toolbox_select(console->toolbox, STRINGS("*"), FOR_MASTER);
	g_auto(GStrv) remarks = toolbox_remarks(console->toolbox);
	json_object *tools = json_add_array(json, "tools");

	strv_foreach(name, names)
		describe_tool(console->toolbox, *name, json_append_object(tools));
	json_set_strings(json, "remarks", (Strings)remarks);
}

static void add_endpoints(const Endpoint *console, json_object *list)
{
	for (guint i = 0; i < console->config->endpoints->len; i++) {
		const EndpointConfig *endpoint = console->config->endpoints->pdata[i];
		g_auto(GStrv) tools =
			toolbox_select_granted(console->toolbox, (Strings)endpoint->tools,
					       FOR_MASTER, (Strings)endpoint->sites);
		json_object *json = endpoint->terminal ? NULL : json_append_object(list);

		if (!json)
			continue;
		json_set_string(json, "name", endpoint->name);
		json_set_strings(json, "tools", (Strings)tools);
	}
}

static void add_upstreams(Upstreams *pool, json_object *list)
{
	g_autoptr(GPtrArray) all = upstreams_health(pool);

	for (guint i = 0; i < all->len; i++) {
		const UpstreamHealth *health = all->pdata[i];
		json_object *json = json_append_object(list);

		json_set_string(json, "name", health->name);
		json_set_string(json, "state", health->state);
		json_set_string(json, "transport", health->transport);
		json_set_string(json, "target", health->target);
		json_set_string(json, "version", health->version);
		json_set_string(json, "problem", health->problem);
		json_set_strings(json, "notes", (Strings)health->notes);
		json_set_int(json, "tools", health->counts[ITEM_TOOL]);
		json_set_int(json, "starts", health->starts);
	}
}

static void add_modules(const Visit *visit, json_object *list)
{
	g_autoptr(GPtrArray) files = gateway_modules(visit->gateway);

	for (guint i = 0; i < files->len; i++) {
		const ModuleFile *file = files->pdata[i];
		g_autofree char *path = path_abbreviate(file->path);
		g_auto(GStrv) faults = modules_list_faults(visit->config, file);
		json_object *json = json_append_object(list);

		json_set_string(json, "name", file->name);
		json_set_string(json, "path", path);
		json_set_string(json, "problem", file->problem);
		json_set_strings(json, "faults", (Strings)faults);
		json_set_bool(json, "serves", file->addon);
	}
}

json_object *route_tools(const Visit *visit, GError **error)
{
	g_autoptr(Endpoint) console =
		visitor_console(&visit->exchange->visitor, visit->gateway, CONSOLE_LOOK, error);
	json_object *json = console ? json_object_new_object() : NULL;

	if (!json)
		return NULL;
	/* As for any client's list. What comes of it follows as news. */
	upstreams_demand(visit->services->upstreams);
	add_tools(console, json);
	add_endpoints(console, json_add_array(json, "endpoints"));
	add_upstreams(visit->services->upstreams, json_add_array(json, "upstreams"));
	add_modules(visit, json_add_array(json, "modules"));
	return json;
}
