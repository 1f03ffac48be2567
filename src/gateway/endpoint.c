#include "gateway/endpoint.h"

#include "toolbox/params.h"
#include "web/url.h"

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

static void append_tool(GString *out, const Tool *tool, Audience audience)
{
	g_autofree char *schema = params_schema(tool, audience);

	json_quote(g_string_append(out, "{\"name\":"), tool->name, -1);
	json_quote(g_string_append(out, ",\"description\":"), tool->doc, -1);
	g_string_append_printf(out, ",\"inputSchema\":%s,\"annotations\":", schema);
	append_annotations(out, tool->effects);
	g_string_append_c(out, '}');
}

static char *list_tools(const Endpoint *endpoint, Audience audience)
{
	GString *out = g_string_new("[");

	strv_foreach(name, endpoint->tools) {
		const Tool *tool = toolbox_find(endpoint->toolbox, *name);

		if (tool->listing)
			g_string_append(out, tool->listing);
		else
			append_tool(out, tool, audience);
		g_string_append_c(out, ',');
	}
	raw_close(out, ']');
	return g_string_free(out, FALSE);
}

static const UpstreamItem *if_offered(const Endpoint *endpoint, const UpstreamItem *item)
{
	return item && strv_has((Strings)endpoint->upstreams, item->upstream) &&
			       !(item->remote && endpoint->config->local_only)
		       ? item
		       : NULL;
}

static char *list_items(const Endpoint *endpoint, ItemKind kind)
{
	GString *out = g_string_new("[");

	for (guint i = 0; endpoint->catalog && i < endpoint->catalog->items[kind]->len; i++) {
		const UpstreamItem *item =
			if_offered(endpoint, endpoint->catalog->items[kind]->pdata[i]);

		if (item)
			g_string_append_c(g_string_append(out, item->json), ',');
	}
	raw_close(out, ']');
	return g_string_free(out, FALSE);
}

static Peer copy_peer(const Peer *given)
{
	Peer peer = *given;

	peer.user = g_strdup(given->user);
	peer.directory = g_strdup(given->directory);
	peer.env = (Strings)g_strdupv((GStrv)given->env);
	peer.roots = (Strings)g_strdupv((GStrv)given->roots);
	return peer;
}

Endpoint *endpoint_new(const Config *config, const Toolbox *toolbox, const Services *services,
		       const char *name, const Peer *peer, GError **error)
{
	Caller *caller = caller_new(config, name, peer, error);
	Endpoint *endpoint;
	Audience audience;
	const EndpointConfig *settings = record_find(config->endpoints, name);
	Strings patterns;

	if (!caller)
		return NULL;
	audience = caller->terminal ? FOR_TERMINAL : FOR_MASTER;
	patterns = (Strings)settings->tools;
	endpoint = g_atomic_rc_box_new(Endpoint);
	*endpoint = (Endpoint){
		.config = config_ref(config),
		.toolbox = toolbox_ref(toolbox),
		.services = services,
		.caller = caller,
		.tools = toolbox_select_granted(toolbox, patterns, audience,
						(Strings)settings->sites),
		.upstreams = toolbox_select_upstreams(toolbox, patterns),
		.peer = copy_peer(peer),
	};
	endpoint->relays = endpoint->upstreams || toolbox_reaches_upstreams(toolbox, patterns);
	endpoint->catalog = endpoint->upstreams ? upstreams_catalog(services->upstreams) : NULL;
	for (ItemKind kind = 0; kind < ITEM_KINDS; kind++)
		endpoint->listings[kind] = kind == ITEM_TOOL ? list_tools(endpoint, audience)
							     : list_items(endpoint, kind);
	upstreams_note_roots(services->upstreams, cage_roots(caller->cage));
	return endpoint;
}

Endpoint *endpoint_ref(const Endpoint *endpoint)
{
	return g_atomic_rc_box_acquire((Endpoint *)endpoint);
}

static void endpoint_clear(void *data)
{
	Endpoint *endpoint = data;

	g_free((char *)endpoint->peer.user);
	g_free((char *)endpoint->peer.directory);
	g_strfreev((GStrv)endpoint->peer.env);
	g_strfreev((GStrv)endpoint->peer.roots);
	for (ItemKind kind = 0; kind < ITEM_KINDS; kind++)
		g_free(endpoint->listings[kind]);
	g_clear_pointer(&endpoint->catalog, upstream_catalog_unref);
	g_strfreev(endpoint->upstreams);
	g_strfreev(endpoint->tools);
	caller_unref(endpoint->caller);
	toolbox_unref(endpoint->toolbox);
	config_unref(endpoint->config);
}

void endpoint_unref(Endpoint *endpoint)
{
	g_atomic_rc_box_release_full(endpoint, endpoint_clear);
}

Call endpoint_make_call(const Endpoint *endpoint, Client *client, GCancellable *cancel)
{
	return (Call){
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
}

/* An upstream that never answered has no tools to name, and the reason is what helps. */
static void blame_upstream(const Endpoint *endpoint, const char *tool, GString *out)
{
	g_autoptr(GPtrArray) rows = upstreams_health(endpoint->services->upstreams);

	for (guint i = 0; i < rows->len; i++) {
		const UpstreamHealth *row = rows->pdata[i];
		g_autofree char *prefix = g_strconcat(row->name, "__", NULL);

		if (row->problem && !row->counts[ITEM_TOOL] && g_str_has_prefix(tool, prefix) &&
		    strv_has((Strings)endpoint->upstreams, row->name))
			g_string_printf(out, "the tools of '%s' are unknown: %s", row->name,
					row->problem);
	}
}

Outcome endpoint_call(const Endpoint *endpoint, Client *client, GCancellable *cancel,
		      const char *tool, json_object *args, GString *out)
{
	const Call call = endpoint_make_call(endpoint, client, cancel);
	Outcome outcome = gate_call(&call, tool, args, out);

	if (outcome == GATE_UNKNOWN && endpoint->upstreams)
		blame_upstream(endpoint, tool, out);
	return outcome;
}

const UpstreamItem *endpoint_find_prompt(const Endpoint *endpoint, const char *name)
{
	if (!endpoint->catalog)
		return NULL;
	return if_offered(endpoint,
			  g_hash_table_lookup(endpoint->catalog->index[ITEM_PROMPT], name));
}

/* Whether it is meant to offer all that it has, and has resources with this URI's scheme. */
static bool may_hold(const Endpoint *endpoint, const char *upstream, const char *uri)
{
	const UpstreamConfig *settings = record_find(endpoint->config->upstreams, upstream);
	gsize scheme = strcspn(uri, ":") + 1;

	if (!settings || settings->include || settings->exclude)
		return false;
	if (endpoint->config->local_only && settings->url && !url_is_loopback(settings->url))
		return false;
	for (ItemKind kind = ITEM_RESOURCE; kind <= ITEM_TEMPLATE; kind++) {
		for (guint i = 0; i < endpoint->catalog->items[kind]->len; i++) {
			const UpstreamItem *item = endpoint->catalog->items[kind]->pdata[i];

			if (g_str_equal(item->upstream, upstream) &&
			    !strncmp(item->uri, uri, scheme))
				return true;
		}
	}
	return !endpoint->upstreams[1];
}

const char *endpoint_route_resource(const Endpoint *endpoint, const char *uri)
{
	const UpstreamCatalog *catalog = endpoint->catalog;
	const UpstreamItem *item;

	if (!catalog)
		return NULL;
	/* A completion names the template itself. */
	item = g_hash_table_lookup(catalog->index[ITEM_TEMPLATE], uri);
	if (if_offered(endpoint, item = item ? item : upstream_catalog_route(catalog, uri)))
		return item->upstream;
	/* A tool may link to a resource that no list has. */
	strv_foreach(upstream, endpoint->upstreams) {
		if (may_hold(endpoint, *upstream, uri))
			return *upstream;
	}
	return NULL;
}
