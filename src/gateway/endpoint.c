#include "gateway/endpoint.h"

#include "toolbox/params.h"

static const char *json_flag(bool flag)
{
	return flag ? "true" : "false";
}

/* Clients take a tool without these hints for writing, destructive and open to the world. */
static void append_annotations(GString *out, Effect effects)
{
	bool writes = effects & (EFFECT_WRITES | EFFECT_DESTROYS);

	g_string_append_printf(out, "{\"readOnlyHint\":%s,", json_flag(!writes));
	if (writes)
		g_string_append_printf(out, "\"destructiveHint\":%s,",
				       json_flag(effects & EFFECT_DESTROYS));
	g_string_append_printf(out, "\"openWorldHint\":%s}", json_flag(effects & EFFECT_NETWORK));
}

static char *list_tools(const Endpoint *endpoint, Audience audience)
{
	GString *out = g_string_new("[");

	strv_foreach(name, endpoint->tools) {
		const Tool *tool = toolbox_find(endpoint->toolbox, *name);
		g_autofree char *schema = params_schema(tool, audience);

		g_string_append(out, out->len > 1 ? ",{\"name\":" : "{\"name\":");
		json_quote(out, tool->name, -1);
		g_string_append(out, ",\"description\":");
		json_quote(out, tool->doc, -1);
		g_string_append_printf(out, ",\"inputSchema\":%s,\"annotations\":", schema);
		append_annotations(out, tool->effects);
		g_string_append_c(out, '}');
	}
	return g_string_free(g_string_append_c(out, ']'), FALSE);
}

Endpoint *endpoint_new(const Config *config, const Toolbox *toolbox, const Services *services,
		       const char *name, const Peer *peer, GError **error)
{
	const EndpointConfig *settings = record_find(config->endpoints, name);
	Caller *caller = caller_new(config, name, peer, error);
	Endpoint *endpoint;
	Audience audience;

	if (!caller)
		return NULL;
	audience = caller->terminal ? FOR_TERMINAL : FOR_MASTER;
	endpoint = g_atomic_rc_box_new(Endpoint);
	*endpoint = (Endpoint){
		.config = config_ref(config),
		.toolbox = toolbox_ref(toolbox),
		.services = services,
		.caller = caller,
		.tools = toolbox_select(toolbox, (Strings)settings->tools, audience),
	};
	endpoint->listing = list_tools(endpoint, audience);
	return endpoint;
}

Endpoint *endpoint_ref(const Endpoint *endpoint)
{
	return g_atomic_rc_box_acquire((Endpoint *)endpoint);
}

static void endpoint_clear(void *data)
{
	Endpoint *endpoint = data;

	g_free(endpoint->listing);
	g_strfreev(endpoint->tools);
	caller_unref(endpoint->caller);
	toolbox_unref(endpoint->toolbox);
	config_unref(endpoint->config);
}

void endpoint_unref(Endpoint *endpoint)
{
	g_atomic_rc_box_release_full(endpoint, endpoint_clear);
}

Outcome endpoint_call(const Endpoint *endpoint, Client *client, GCancellable *cancel,
		      const char *tool, json_object *args, GString *out)
{
	const Call call = {
		.config = endpoint->config,
		.toolbox = endpoint->toolbox,
		.services = endpoint->services,
		.caller = endpoint->caller,
		.cage = endpoint->caller->cage,
		.tools = (Strings)endpoint->tools,
		.cancel = cancel,
		.output_limit = endpoint->config->limits.output_bytes,
		.client = client,
	};

	return gate_call(&call, tool, args, out);
}
