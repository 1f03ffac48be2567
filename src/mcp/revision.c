#include "mcp/revision.h"

#define VERSION_KEY MCP_PREFIX "protocolVersion"
#define CAPABILITIES_KEY MCP_PREFIX "clientCapabilities"

static const char *const versions[] = { MCP_STATELESS, "2025-11-25", "2025-06-18",
					"2025-03-26",  "2024-11-05", NULL };
static const Strings with_handshake = versions + 1;

const char *revision_negotiate(const char *wanted)
{
	return wanted && strv_has(with_handshake, wanted) ? wanted : with_handshake[0];
}

char *revision_list(void)
{
	g_autofree char *list = strv_join(versions, "\",\"");

	return g_strdup_printf("[\"%s\"]", list);
}

static RpcCode refuse_version(const RpcMessage *request, const char *version, GString *out)
{
	g_autofree char *list = revision_list();
	g_autofree char *shown = text_excerpt(version, 40);
	g_autoptr(GString) data = g_string_new(NULL);

	g_string_printf(data, "{\"supported\":%s,\"requested\":", list);
	json_quote(data, shown, -1);
	g_string_append_c(data, '}');
	return rpc_error(out, request->id, RPC_UNSUPPORTED_VERSION, data->str,
			 "unsupported protocol version '%s'; choose from %s", shown, list);
}

/* A value that a header cannot hold travels as =?base64?...?= */
static char *unwrap(const char *header)
{
	static const char opening[] = "=?base64?", closing[] = "?=";
	g_autofree char *value = g_strstrip(g_strdup(header));
	gsize length = strlen(value);

	if (!g_str_has_prefix(value, opening) ||
	    !g_str_has_suffix(value + strlen(opening), closing))
		return g_steal_pointer(&value);
	value[length - strlen(closing)] = '\0';
	length = 0;
	if (strlen(value + strlen(opening)) > 1)
		g_base64_decode_inplace(value + strlen(opening), &length);
	return g_strndup(value + strlen(opening), length);
}

static bool header_is(const char *header, const char *value)
{
	g_autofree char *said = header ? unwrap(header) : NULL;

	return g_strcmp0(said, value) == 0;
}

bool revision_header_says(const char *header, const char *wanted)
{
	g_autofree char *value = unwrap(wanted);
	char *end;
	double number = g_ascii_strtod(value, &end);

	/* 42.0 in the body is 42 in the header. */
	if (header && end > value && !*end && strchr(value, '.'))
		return g_ascii_strtod(header, &end) == number && end > header && text_is_blank(end);
	return header_is(header, value);
}

/* What the request is about, which proxies route it by. */
static char *name_of(const RpcMessage *request)
{
	if (strv_has(STRINGS("tasks/get", "tasks/update", "tasks/cancel"), request->method))
		return rpc_copy_param(request, "taskId");
	if (strv_has(STRINGS("tools/call", "prompts/get"), request->method))
		return rpc_copy_param(request, "name");
	return g_str_equal(request->method, "resources/read") ? rpc_copy_param(request, "uri")
							      : NULL;
}

/* The first header that fails to repeat the body, or NULL. */
static const char *find_mismatch(const RpcMessage *request, const McpHeaders *headers,
				 const char *version)
{
	g_autofree char *name = name_of(request);

	if (g_strcmp0(headers->version, version) != 0)
		return "MCP-Protocol-Version";
	if (!header_is(headers->method, request->method))
		return "Mcp-Method";
	if (name && !header_is(headers->name, name))
		return "Mcp-Name";
	return NULL;
}

static RpcCode check_stateless(const RpcMessage *request, const McpHeaders *headers,
			       const char *version, GString *out)
{
	const char *header;

	if (!version || raw_kind(revision_capabilities(request)) != '{')
		return rpc_error(out, request->id, RPC_INVALID_PARAMS, NULL,
				 "'params._meta' lacks '%s', which revision " MCP_STATELESS
				 " requires",
				 version ? CAPABILITIES_KEY : VERSION_KEY);
	header = headers ? find_mismatch(request, headers, version) : NULL;
	if (header)
		return rpc_error(out, request->id, RPC_HEADER_MISMATCH, NULL,
				 "the header '%s' is missing or differs from the body", header);
	return RPC_OK;
}

RpcCode revision_check(const RpcMessage *request, const McpHeaders *headers, bool *stateless,
		       GString *out)
{
	g_autofree char *in_body = raw_string(raw_get(request->meta, VERSION_KEY));
	const char *in_header = headers ? headers->version : NULL;
	const char *version = in_body ? in_body : in_header;

	*stateless = false;
	if (!in_body && g_str_equal(request->method, "initialize"))
		return RPC_OK;
	if (version && !strv_has(versions, version) &&
	    (!in_header || g_str_equal(in_header, version)))
		return refuse_version(request, version, out);
	*stateless = (in_body && !strv_has(with_handshake, in_body)) ||
		     g_strcmp0(in_header, MCP_STATELESS) == 0 ||
		     g_str_equal(request->method, "server/discover");
	return *stateless ? check_stateless(request, headers, in_body, out) : RPC_OK;
}

Raw revision_capabilities(const RpcMessage *request)
{
	return raw_get(request->meta, CAPABILITIES_KEY);
}

bool revision_declares_tasks(const RpcMessage *request)
{
	Raw extensions = raw_get(revision_capabilities(request), "extensions");

	return raw_kind(raw_get(extensions, MCP_TASKS)) == '{';
}
