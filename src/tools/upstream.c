/* Connections that a session adds for itself. */
#include "jobs/direct/act.h"
#include "team/team.h"
#include "tools/catalog.h"
#include "upstream/of_session.h"
#include "upstream/rows.h"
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
} Request;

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

static bool describe_url(const Request *request, const char *typed, json_object *settings,
			 GError **error)
{
	const Config *config = request->call->config;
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

static bool check_token(const Request *request, const char *token, const char *url, GError **error)
{
	const char *header = given(request->args, "token_header");
	g_autofree char *lower = g_ascii_strdown(header ? header : "", -1);

	if (!url)
		return error_set(error, ERR_INVALID, "'token' goes with a 'url'; leave it out");
	if (!g_str_has_prefix(url, "https:") && !url_is_loopback(url))
		return error_set(error, ERR_DENIED,
				 "the token would travel unencrypted; give an https address");
	if (strv_matches(reserved_headers, lower))
		return error_set(error, ERR_INVALID,
				 "'%s' cannot carry a token; name a header such as X-Api-Key",
				 header);
	return url_check_secrets(request->call->config, token, error) &&
	       url_check_secrets(request->call->config, lower, error);
}

/* It stays in this connection's settings, which are neither stored nor shown. */
static bool describe_token(const Request *request, json_object *settings, GError **error)
{
	const char *token = given(request->args, "token"),
		   *header = given(request->args, "token_header");

	if (!token)
		return true;
	if (!check_token(request, token, json_get_string(settings, "url"), error))
		return false;
	json_set_string(json_add_object(settings, "plain_headers"),
			header ? header : "Authorization", token);
	return true;
}

/* Read as the configuration is, so that the same checks and defaults apply. */
static bool read_settings(const Request *request, UpstreamConfig *settings, GError **error)
{
	g_autoptr(json_object) json = json_object_new_object();
	g_auto(GStrv) command = json_get_strings(request->args, "command");
	const char *url = json_get_string(request->args, "url");

	json_set_bool(json, "prefix", false);
	json_set_strings(json, "command", (Strings)command);
	return upstream_check_name(request->name, error) &&
	       (strv_is_empty((Strings)command) || allows_command(request->call->caller, error)) &&
	       (text_is_blank(url) || describe_url(request, url, json, error)) &&
	       describe_token(request, json, error) &&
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

static bool list_tools(const Request *request, GString *out, GError **error)
{
	g_autoptr(UpstreamCatalog) catalog =
		of_session_catalog(request->pool, request->session, request->name, error);
	const GPtrArray *tools = catalog ? catalog->items[ITEM_TOOL] : NULL;
	const UpstreamItem *one;

	if (!catalog)
		return false;
	if (request->tool) {
		one = find_tool(catalog, request->tool, error);
		g_string_append(out, one ? one->json : "");
		return one;
	}
	g_string_append_printf(out, "%s: %u tool%s", request->name, tools->len,
			       text_plural(tools->len));
	for (guint i = 0; i < tools->len; i++)
		summarise_tool(tools->pdata[i], out);
	return true;
}

static bool run_add(const Request *request, GString *out, GError **error)
{
	UpstreamConfig settings = { 0 };
	bool added = read_settings(request, &settings, error);

	settings.name = (char *)request->name;
	added = added &&
		of_session_add(request->pool, request->session, &settings,
			       request->call->config->local_only, request->call->cancel, error);
	settings.name = NULL;
	record_clear(&upstream_record, &settings);
	return added && list_tools(request, g_string_append(out, "added "), error);
}

static bool run_remove(const Request *request, GString *out, GError **error)
{
	g_string_append_printf(out, "removed %s", request->name);
	return of_session_remove(request->pool, request->session, request->name, error);
}

static void list_connections(const Request *request, GString *out)
{
	g_autoptr(GPtrArray) rows = of_session_health(request->pool, request->session);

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

static bool approve_call(const Request *request, const UpstreamItem *tool, const char *arguments,
			 GError **error)
{
	g_autofree char *question = g_strdup_printf("call %s of the session's connection '%s'?",
						    tool->name, request->name);

	return tool->read_only || act_approve(request->call, question, arguments, error);
}

static bool run_call(const Request *request, GString *out, GError **error)
{
	g_autoptr(UpstreamCatalog) catalog =
		of_session_catalog(request->pool, request->session, request->name, error);
	const char *arguments = json_get_string(request->args, "arguments") ?: "{}";
	const UpstreamItem *tool;

	if (!catalog)
		return false;
	if (!request->tool)
		return error_set(error, ERR_INVALID, "'call' needs a 'tool'; 'list' shows them");
	tool = find_tool(catalog, request->tool, error);
	/* The address is the caller's choice, so what may not stand in it may not be sent to it. */
	return tool && url_check_secrets(request->call->config, arguments, error) &&
	       approve_call(request, tool, arguments, error) &&
	       rows_call(request->call, request->session, tool, arguments, out, error);
}

static bool run_upstream(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *action = json_get_string(args, "action");
	Request request = { .call = call,
			    .pool = call->services->upstreams,
			    .args = args,
			    .session = call->client->session,
			    .name = given(args, "name"),
			    .tool = given(args, "tool") };

	if (!team_use_session(call, json_get_string(args, "session"), error))
		return false;
	if (!request.name && g_str_equal(action, "list")) {
		list_connections(&request, out);
		return true;
	}
	if (!request.name)
		return error_set(error, ERR_INVALID, "'%s' needs the connection's 'name'", action);
	if (g_str_equal(action, "add"))
		return run_add(&request, out, error);
	if (g_str_equal(action, "remove"))
		return run_remove(&request, out, error);
	return (g_str_equal(action, "list") ? list_tools : run_call)(&request, out, error);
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
