#include "runners/agent/endpoint.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "mcp/revision.h"
#include "runners/agent/pipe.h"
#include "toolbox/params.h"

#define KEY_LENGTH 32
#define MAX_PEERS 16

/*
 * Stdio is the one transport that every agent must offer, so the server is a line of bash that
 * connects and shows the key. A caged command with the network can open no Unix socket.
 */
#define BRIDGE                                                                                     \
	"exec 3<>/dev/tcp/127.0.0.1/%d && cat " ACP_KEY_FILE " >&3 || exit; cat <&3 & exec cat "   \
	">&3"

typedef struct {
	LinePipe pipe;
	bool has_key;
} Visitor;

struct AcpEndpoint {
	AcpTools tools;
	gsize limit;
	int listener, port;
	char *key;
	GPtrArray *visitors;
	bool has_called;
};

static void visitor_free(void *visitor)
{
	line_pipe_clear(&((Visitor *)visitor)->pipe);
	g_free(visitor);
}

AcpEndpoint *acp_endpoint_new(const AcpTools *tools, gsize limit, GError **error)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof address;
	auto_fd int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	AcpEndpoint *endpoint;

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 ||
	    listen(fd, MAX_PEERS) < 0 || getsockname(fd, (struct sockaddr *)&address, &size) < 0) {
		error_set_errno(error, "cannot open a port on loopback for the agent's tools");
		return NULL;
	}
	endpoint = g_new(AcpEndpoint, 1);
	*endpoint = (AcpEndpoint){ *tools,
				   limit,
				   g_steal_fd(&fd),
				   ntohs(address.sin_port),
				   text_random(KEY_LENGTH),
				   g_ptr_array_new_with_free_func(visitor_free) };
	return endpoint;
}

void acp_endpoint_free(AcpEndpoint *endpoint)
{
	fd_close(&endpoint->listener);
	g_ptr_array_unref(endpoint->visitors);
	g_free(endpoint->key);
	g_free(endpoint);
}

const char *acp_endpoint_key(const AcpEndpoint *endpoint)
{
	return endpoint->key;
}

void acp_endpoint_describe(const AcpEndpoint *endpoint, GString *out)
{
	g_string_append_printf(out,
			       "{\"name\":\"" ACP_SERVER_NAME "\",\"command\":\"/bin/bash\","
			       "\"args\":[\"--norc\",\"-c\",\"" BRIDGE "\"],\"env\":[]}",
			       endpoint->port);
}

void acp_endpoint_watch(const AcpEndpoint *endpoint, GArray *polls)
{
	g_array_append_vals(polls, &(struct pollfd){ endpoint->listener, POLLIN }, 1);
	for (guint i = 0; i < endpoint->visitors->len; i++)
		line_pipe_watch(&((Visitor *)endpoint->visitors->pdata[i])->pipe, polls);
}

bool acp_endpoint_has_title(const AcpEndpoint *endpoint, const char *title)
{
	/* Those of Codex, its older versions, opencode, Claude Code and Gemini CLI. */
	static const char *const forms[][2] = {
		{ ACP_SERVER_NAME ": ", "" },
		{ "mcp." ACP_SERVER_NAME ".", "" },
		{ ACP_SERVER_NAME "_", "" },
		{ "mcp__" ACP_SERVER_NAME "__", "" },
		{ "", " (" ACP_SERVER_NAME " MCP Server)" },
	};

	strv_foreach(name, endpoint->tools.names) {
		for (guint i = 0; i < G_N_ELEMENTS(forms); i++) {
			g_autofree char *own = g_strconcat(forms[i][0], *name, forms[i][1], NULL);

			if (g_strcmp0(own, title) == 0)
				return true;
		}
	}
	return false;
}

/* ---- The methods ---- */

static void greet(const RpcMessage *request, GString *out)
{
	g_autofree char *wanted = rpc_copy_param(request, "protocolVersion");

	g_string_append_printf(out,
			       "\"protocolVersion\":\"%s\",\"capabilities\":{\"tools\":{}},"
			       "\"serverInfo\":{\"name\":\"" ACP_SERVER_NAME
			       "\",\"version\":\"" GESELLE_VERSION "\"},",
			       revision_negotiate(wanted));
}

static void list_tools(const AcpTools *tools, GString *out)
{
	g_string_append(out, "\"tools\":[");
	strv_foreach(name, tools->names) {
		const Tool *tool = toolbox_find(tools->toolbox, *name);
		g_autofree char *schema = tool ? params_schema(tool, tools->audience) : NULL;

		if (!tool)
			continue;
		json_quote(g_string_append(out, "{\"name\":"), tool->name, -1);
		json_quote(g_string_append(out, ",\"description\":"),
			   (tools->audience == FOR_SLAVE ? tool->brief : NULL) ?: tool->doc ?: "", -1);
		raw_append(g_string_append(out, ",\"inputSchema\":"), raw_of(schema));
		g_string_append_printf(out, ",\"annotations\":{\"readOnlyHint\":%s}},",
				       tool->effects & EFFECT_WRITES ? "false" : "true");
	}
	raw_close(out, ']');
	g_string_append_c(out, ',');
}

static void call_tool(AcpEndpoint *endpoint, const RpcMessage *request, GString *out)
{
	g_autofree char *name = rpc_copy_param(request, "name");
	Raw given = raw_get(request->params, "arguments");
	g_autoptr(json_object) args = raw_kind(given) == '{' ? json_parse_raw(given, NULL) : NULL;
	g_autoptr(GString) text = g_string_new(NULL);
	bool is_done = endpoint->tools.call(endpoint->tools.data, name ?: "", args, text);

	endpoint->has_called = true;
	json_quote(g_string_append(out, "\"content\":[{\"type\":\"text\",\"text\":"), text->str,
		   (gssize)text->len);
	g_string_append_printf(out, "}],\"isError\":%s,", is_done ? "false" : "true");
}

/* Leaves `out` empty for what takes no answer. */
static void answer(AcpEndpoint *endpoint, Raw json, GString *out)
{
	g_auto(RpcMessage) request = { 0 };
	const char *fault = rpc_read(json, &request);

	if (fault) {
		rpc_error(out, request.id, RPC_INVALID_REQUEST, NULL, "%s", fault);
		return;
	}
	if (!request.id || !request.method)
		return;
	if (!strv_has(STRINGS("initialize", "ping", "tools/list", "tools/call"), request.method)) {
		rpc_error(out, request.id, RPC_UNKNOWN_METHOD, NULL, "this server has only tools");
		return;
	}
	rpc_begin_result(out, request.id);
	if (g_str_equal(request.method, "initialize"))
		greet(&request, out);
	else if (g_str_equal(request.method, "tools/list"))
		list_tools(&endpoint->tools, out);
	else if (g_str_equal(request.method, "tools/call"))
		call_tool(endpoint, &request, out);
	rpc_end_result(out);
}

/* ---- Connections ---- */

/* Those who have shown no key make room, so that they cannot keep the agent out. */
static void let_in(AcpEndpoint *endpoint)
{
	GPtrArray *visitors = endpoint->visitors;
	auto_fd int fd = accept4(endpoint->listener, NULL, NULL, SOCK_CLOEXEC);
	int copy;

	for (guint i = 0; fd >= 0 && visitors->len == MAX_PEERS && i < MAX_PEERS; i++) {
		if (!((Visitor *)visitors->pdata[i])->has_key)
			g_ptr_array_remove_index(visitors, i);
	}
	copy = fd >= 0 && visitors->len < MAX_PEERS ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
	if (copy < 0)
		return;
	g_ptr_array_add(visitors, g_new0(Visitor, 1));
	line_pipe_init(&((Visitor *)visitors->pdata[visitors->len - 1])->pipe, g_steal_fd(&fd),
		       copy);
}

/* Returns whether the connection stays. */
static bool attend(AcpEndpoint *endpoint, Visitor *visitor)
{
	Lines *lines = &visitor->pipe.lines;
	LineStatus status;
	const char *line;
	gsize length;

	line_pipe_move(&visitor->pipe);
	while ((status = lines_take(lines, visitor->has_key ? endpoint->limit : KEY_LENGTH, &line,
				    &length))) {
		g_autoptr(GString) out = g_string_new(NULL);

		if (!visitor->has_key &&
		    (status != LINE_TAKEN || !g_str_equal(line, endpoint->key)))
			return false;
		if (status == LINE_TOO_LONG)
			rpc_error(out, NULL, RPC_INVALID_REQUEST, NULL,
				  "the message is longer than %zu bytes", endpoint->limit);
		else if (visitor->has_key)
			answer(endpoint, raw_parse(line, length), out);
		visitor->has_key = true;
		if (out->len > 0)
			line_pipe_send(&visitor->pipe, out->str);
	}
	return !lines->ended;
}

bool acp_endpoint_serve(AcpEndpoint *endpoint)
{
	endpoint->has_called = false;
	let_in(endpoint);
	for (guint i = endpoint->visitors->len; i-- > 0;) {
		if (!attend(endpoint, endpoint->visitors->pdata[i]))
			g_ptr_array_remove_index(endpoint->visitors, i);
	}
	return endpoint->has_called;
}
