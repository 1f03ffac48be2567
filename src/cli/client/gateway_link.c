#include "cli/client/gateway_link.h"

#include "base/error.h"
#include "base/fd.h"
#include "cli/client/joiner.h"
#include "mcp/content.h"
#include "mcp/rpc.h"

/* A person at a terminal waits without limit, which a year is near enough to. */
#define WAIT_SECONDS (365 * 24 * 3600)
#define SEND_TRIES 3

struct GatewayLink {
	Joiner *joiner;
	int socket; /* -1 after the gateway was lost */
	Lines lines;
	guint calls;
};

static bool ensure_joined(GatewayLink *link, GError **error)
{
	if (link->socket < 0)
		link->socket = joiner_join(link->joiner, NULL, &link->lines, error);
	return link->socket >= 0;
}

GatewayLink *gateway_link_open(const char *config_path, GError **error)
{
	return gateway_link_open_at(config_path, NULL, error);
}

GatewayLink *gateway_link_open_at(const char *config_path, const char *endpoint, GError **error)
{
	g_autoptr(GatewayLink) link = g_new0(GatewayLink, 1);

	link->socket = -1;
	link->joiner =
		joiner_new(config_path, endpoint ? endpoint : "terminal", WAIT_SECONDS, error);
	return link->joiner && ensure_joined(link, error) ? g_steal_pointer(&link) : NULL;
}

void gateway_link_free(GatewayLink *link)
{
	fd_close(&link->socket);
	lines_clear(&link->lines);
	g_clear_pointer(&link->joiner, joiner_free);
	g_free(link);
}

static bool lose(GatewayLink *link, GError **error)
{
	fd_close(&link->socket);
	return error_set(
		error, ERR_UNAVAILABLE,
		"the gateway went away during the call; 'geselle jobs' shows what goes on");
}

/* The request's id serves as its progress token too. */
static bool send_call(GatewayLink *link, const char *id, const char *tool, json_object *args,
		      bool wants_facts, GError **error)
{
	g_autoptr(GString) params = g_string_new("{\"name\":"), line = g_string_new(NULL);

	json_quote(params, tool, -1);
	g_string_append_printf(params, ",\"arguments\":%s,\"_meta\":{\"progressToken\":%s%s}}",
			       args ? json_text(args) : "{}", id,
			       wants_facts ? ",\"" RPC_WANTS_FACTS "\":true" : "");
	rpc_request(line, id, "tools/call", params->str);
	/* A call that could not be sent has not run, so the next gateway may have it. */
	for (int tries = 0; tries < SEND_TRIES; tries++) {
		if (!ensure_joined(link, error))
			return false;
		if (lines_write(link->socket, line->str))
			return true;
		fd_close(&link->socket);
	}
	return lose(link, error);
}

/* The message lasts until the next one is received. */
static Raw receive(GatewayLink *link, GError **error)
{
	const char *line;
	gsize length;
	Raw json;

	while (lines_take(&link->lines, G_MAXSIZE, &line, &length) == LINE_NONE) {
		if (link->lines.ended) {
			lose(link, error);
			return (Raw){ 0 };
		}
		lines_read(&link->lines, link->socket);
	}
	json = raw_parse(line, length);
	if (!json.text)
		lose(link, error);
	return json;
}

static char *read_response(const RpcMessage *response, json_object **facts, GError **error)
{
	g_autofree char *refusal = raw_string(raw_get(response->error, "message"));
	g_autoptr(GString) text = g_string_new(refusal);
	Raw structured = raw_get(response->result, "structuredContent");

	if (facts && structured.text)
		*facts = json_parse_raw(structured, NULL);
	if (response->result.text && content_to_text(response->result, text))
		return g_string_free(g_steal_pointer(&text), FALSE);
	error_set(error, response->result.text ? ERR_FAILED : ERR_INVALID, "%s", text->str);
	return NULL;
}

static void report_progress(const RpcMessage *message, const char *id, const LinkWatch *watch)
{
	g_autofree char *text = rpc_copy_param(message, "message");

	if (text && watch->on_progress && raw_is(raw_get(message->params, "progressToken"), id))
		watch->on_progress(watch->data, text);
}

char *gateway_link_call(GatewayLink *link, const char *tool, json_object *args,
			const LinkWatch *watch, GError **error)
{
	static const LinkWatch unwatched;
	g_autofree char *id = g_strdup_printf("%u", ++link->calls);

	watch = watch ? watch : &unwatched;
	if (!send_call(link, id, tool, args, watch->facts, error))
		return NULL;
	for (;;) {
		Raw json = receive(link, error);
		g_auto(RpcMessage) message = { 0 };

		if (!json.text)
			return NULL;
		rpc_read(json, &message);
		/* The error for a request that could not be read has no id. */
		if (message.method)
			report_progress(&message, id, watch);
		else if (!message.id || g_str_equal(message.id, id))
			return read_response(&message, watch->facts, error);
	}
}
