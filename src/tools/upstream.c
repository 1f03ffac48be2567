/* Connections that a session adds for itself. */
#include "mcp/content.h"
#include "team/team.h"
#include "tools/catalog.h"
#include "upstream/guests.h"
#include "upstream/remote.h"
#include "web/url.h"

#define SUMMARY_BYTES 100

/* These say where a request goes, whom it comes from or how it is read. */
static const char *const reserved_headers[] = {
	"host",	   "via", "origin", "forwarded", "x-forwarded-*", "x-real-ip",	       "connection",
	"upgrade", "te",  "expect", "accept*",	 "content-*",	  "transfer-encoding", "mcp-*",
	NULL
};

typedef struct {
	const Call *call;
	Upstreams *pool;
	json_object *args;
	const char *session, *name, *tool;
} Order;

static bool allows_command(const Caller *caller, GError **error)
{
	if (!caller->local)
		return error_set(
			error, ERR_DENIED,
			"only a caller on 'geselle stdio' may add a command; give a 'url', or "
			"ask the owner to configure it under 'upstreams'");
	return !caller->approve ||
	       error_set(error, ERR_DENIED,
			 "the owner approves each command of this endpoint; ask them to configure "
			 "it under 'upstreams'");
}

static bool describe_url(const Order *order, const char *typed, json_object *settings,
			 GError **error)
{
	const Config *config = order->call->config;
	g_autoptr(GUri) url =
		url_check_secrets(config, typed, error) ? url_parse(typed, error) : NULL;
	g_autofree char *text = url ? g_uri_to_string_partial(url, G_URI_HIDE_FRAGMENT) : NULL;

	json_set_string(settings, "url", text);
	return url;
}

static const char *given(json_object *args, const char *key)
{
	const char *text = json_get_string(args, key);

	return text_is_blank(text) ? NULL : text;
}

static bool check_token(const Order *order, const char *token, const char *url, GError **error)
{
	const char *header = given(order->args, "token_header");
	g_autofree char *lower = g_ascii_strdown(header ? header : "", -1);

	if (!url)
		return error_set(error, ERR_INVALID, "'token' goes with a 'url'; leave it out");
	if (!g_str_has_prefix(url, "https:") && !remote_is_loopback(url))
		return error_set(error, ERR_DENIED,
				 "the token would travel unencrypted; give an https address");
	if (strv_matches(reserved_headers, lower))
		return error_set(error, ERR_INVALID,
				 "'%s' cannot carry a token; name a header such as X-Api-Key",
				 header);
	return url_check_secrets(order->call->config, token, error) &&
	       url_check_secrets(order->call->config, lower, error);
}

/* It stays in this connection's settings, which are neither stored nor shown. */
static bool describe_token(const Order *order, json_object *settings, GError **error)
{
	const char *token = given(order->args, "token"),
		   *header = given(order->args, "token_header");

	if (!token)
		return true;
	if (!check_token(order, token, json_get_string(settings, "url"), error))
		return false;
	json_set_string(json_add_object(settings, "plain_headers"),
			header ? header : "Authorization", token);
	return true;
}

/* Read as the configuration is, so that the same checks and defaults apply. */
static bool read_settings(const Order *order, UpstreamConfig *settings, GError **error)
{
	g_autoptr(json_object) json = json_object_new_object();
	g_auto(GStrv) command = json_get_strings(order->args, "command");
	const char *url = json_get_string(order->args, "url");

	json_set_bool(json, "prefix", false);
	json_set_strings(json, "command", (Strings)command);
	return upstream_check_name(order->name, error) &&
	       (strv_is_empty((Strings)command) || allows_command(order->call->caller, error)) &&
	       (text_is_blank(url) || describe_url(order, url, json, error)) &&
	       describe_token(order, json, error) &&
	       record_read(&upstream_record, json, NULL, settings, error);
}

static void summarise_tool(const UpstreamItem *tool, GString *out)
{
	g_autofree char *summary = text_excerpt(tool->description, SUMMARY_BYTES);
	Raw properties = raw_get(raw_of(tool->schema), "properties");

	g_string_append_printf(out, "\n%s(", tool->name);
	raw_foreach(property, properties) {
		g_autofree char *name = raw_string(property.key);

		g_string_append_printf(out, "%s,", name);
	}
	raw_close(out, ')');
	g_string_append_printf(out, "%s%s", *summary ? ": " : "", summary);
}

static const UpstreamItem *find_tool(const UpstreamCatalog *catalog, const char *name,
				     GError **error)
{
	const UpstreamItem *tool = g_hash_table_lookup(catalog->index[ITEM_TOOL], name);
	g_autofree const char **names = NULL;

	if (tool)
		return tool;
	names = (const char **)g_hash_table_get_keys_as_array(catalog->index[ITEM_TOOL], NULL);
	error_set_unknown(error, "tool", name, names);
	return NULL;
}

static bool list_tools(const Order *order, GString *out, GError **error)
{
	g_autoptr(UpstreamCatalog) catalog =
		guests_catalog(order->pool, order->session, order->name, error);
	const GPtrArray *tools = catalog ? catalog->items[ITEM_TOOL] : NULL;
	const UpstreamItem *one;

	if (!catalog)
		return false;
	if (order->tool) {
		one = find_tool(catalog, order->tool, error);
		g_string_append(out, one ? one->json : "");
		return one;
	}
	g_string_append_printf(out, "%s: %u tool%s", order->name, tools->len,
			       text_plural(tools->len));
	for (guint i = 0; i < tools->len; i++)
		summarise_tool(tools->pdata[i], out);
	return true;
}

static bool run_add(const Order *order, GString *out, GError **error)
{
	UpstreamConfig settings = { 0 };
	bool added = read_settings(order, &settings, error);

	settings.name = (char *)order->name;
	added = added && guests_add(order->pool, order->session, &settings,
				    order->call->config->local_only, order->call->cancel, error);
	settings.name = NULL;
	record_clear(&upstream_record, &settings);
	return added && list_tools(order, g_string_append(out, "added "), error);
}

static bool run_remove(const Order *order, GString *out, GError **error)
{
	g_string_append_printf(out, "removed %s", order->name);
	return guests_remove(order->pool, order->session, order->name, error);
}

static void list_connections(const Order *order, GString *out)
{
	g_autoptr(GPtrArray) rows = guests_health(order->pool, order->session);

	for (guint i = 0; i < rows->len; i++) {
		const UpstreamHealth *row = rows->pdata[i];

		g_string_append_printf(out, "%s: %s, %u tool%s, %s%s%s\n", row->name, row->state,
				       row->counts[ITEM_TOOL], text_plural(row->counts[ITEM_TOOL]),
				       row->target, row->problem ? "; " : "",
				       row->problem ? row->problem : "");
	}
	if (!rows->len)
		g_string_append(out, "this session has no connections");
}

static bool call_tool(const Order *order, const UpstreamItem *tool, GString *out, GError **error)
{
	const char *arguments = json_get_string(order->args, "arguments");
	g_autoptr(GString) params = g_string_new("\"name\":");
	g_autoptr(UpstreamCall) call = NULL;
	Raw result;

	/* The address is the caller's choice, so what may not stand in it may not be sent to it. */
	if (arguments && !url_check_secrets(order->call->config, arguments, error))
		return false;
	json_quote(params, tool->own_name, -1);
	g_string_append_printf(params, ",\"arguments\":%s", arguments ? arguments : "{}");
	call = guests_send(order->pool, order->session, order->name,
			   &(UpstreamRequest){ .method = "tools/call",
					       .params = params->str,
					       .progress = true,
					       .local_only = order->call->config->local_only });
	result = upstream_call_finish(call, order->call->cancel, error);
	return result.text &&
	       (content_to_text(result, out) || error_set(error, ERR_FAILED, "%s", out->str));
}

static bool run_call(const Order *order, GString *out, GError **error)
{
	g_autoptr(UpstreamCatalog) catalog =
		guests_catalog(order->pool, order->session, order->name, error);
	const UpstreamItem *tool;

	if (!catalog)
		return false;
	if (!order->tool)
		return error_set(error, ERR_INVALID, "'call' needs a 'tool'; 'list' shows them");
	tool = find_tool(catalog, order->tool, error);
	return tool && call_tool(order, tool, out, error);
}

static bool run_upstream(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *action = json_get_string(args, "action");
	Order order = { .call = call,
			.pool = call->services->upstreams,
			.args = args,
			.session = call->client->session,
			.name = given(args, "name"),
			.tool = given(args, "tool") };

	if (!team_use_session(call, json_get_string(args, "session"), error))
		return false;
	if (!order.name && g_str_equal(action, "list")) {
		list_connections(&order, out);
		return true;
	}
	if (!order.name)
		return error_set(error, ERR_INVALID, "'%s' needs the connection's 'name'", action);
	if (g_str_equal(action, "add"))
		return run_add(&order, out, error);
	if (g_str_equal(action, "remove"))
		return run_remove(&order, out, error);
	return (g_str_equal(action, "list") ? list_tools : run_call)(&order, out, error);
}

static const Param params[] = {
	{ .name = "session", .type = PARAM_STRING, .required = true, .doc = "From session_open." },
	{ .name = "action",
	  .type = PARAM_STRING,
	  .required = true,
	  .choices = "add remove list call",
	  .doc = "list shows the connections; with name, its tools; with tool too, that schema." },
	{ .name = "name", .type = PARAM_STRING, .doc = "Your name for the connection." },
	{ .name = "url", .type = PARAM_STRING, .doc = "For add: a public MCP server." },
	{ .name = "token",
	  .type = PARAM_STRING,
	  .doc = "For add: this session's own bearer token." },
	{ .name = "token_header",
	  .type = PARAM_STRING,
	  .doc = "The token's header, if not Authorization." },
	{ .name = "command",
	  .type = PARAM_STRINGS,
	  .doc = "For add: a stdio server's program and arguments. Local stdio callers only." },
	{ .name = "tool", .type = PARAM_STRING, .doc = "For call." },
	{ .name = "arguments", .type = PARAM_OBJECT, .doc = "For call.", .aliases = "args" },
	{ 0 },
};

static const Tool tools[] = {
	{ .name = "upstream",
	  .doc = "Connect to another MCP server for this session alone, and call its tools. A "
		 "connection ends after an idle hour.",
	  .params = params,
	  .effects =
		  EFFECT_WRITES | EFFECT_DESTROYS | EFFECT_NETWORK | EFFECT_WAITS | EFFECT_STEERS,
	  .run = run_upstream },
	{ 0 },
};

const Module upstream_module = { "upstream", tools };
