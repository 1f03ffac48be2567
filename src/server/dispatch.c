#include "server/dispatch.h"

#include "server/calls.h"
#include "server/tasks.h"

#define MAX_BATCH 100

/* A change of the configuration shows at once, so clients should not keep the lists. */
#define CACHING "\"ttlMs\":0,\"cacheScope\":\"private\","

typedef enum {
	ERA_HANDSHAKE = 1 << 0,
	ERA_STATELESS = 1 << 1,
} Era;

static RpcCode initialize(Session *session, const Request *request, GString *out)
{
	json_object *params = request->message.params;

	session_learn_client(session, json_get(params, "clientInfo", json_type_object));
	request_begin_result(request, "complete", out);
	g_string_append_printf(out,
			       "\"protocolVersion\":\"%s\",\"capabilities\":{\"tools\":{}},"
			       "\"serverInfo\":" SERVER_INFO,
			       revision_negotiate(json_get_string(params, "protocolVersion")));
	rpc_end_result(out);
	return RPC_OK;
}

static RpcCode discover(Session *session, const Request *request, GString *out)
{
	g_autofree char *versions = revision_list();

	request_begin_result(request, "complete", out);
	g_string_append_printf(out,
			       CACHING "\"supportedVersions\":%s,\"capabilities\":{\"tools\":{},"
				       "\"extensions\":{\"" MCP_TASKS "\":{}}}",
			       versions);
	rpc_end_result(out);
	return RPC_OK;
}

static RpcCode ping(Session *session, const Request *request, GString *out)
{
	request_begin_result(request, "complete", out);
	rpc_end_result(out);
	return RPC_OK;
}

static RpcCode list_tools(Session *session, const Request *request, GString *out)
{
	request_begin_result(request, "complete", out);
	g_string_append(out, request->stateless ? CACHING "\"tools\":" : "\"tools\":");
	g_string_append(out, session->endpoint->listing);
	rpc_end_result(out);
	return RPC_OK;
}

static const struct {
	const char *name;
	RpcCode (*answer)(Session *session, const Request *request, GString *out);
	Era eras;
} methods[] = {
	{ "tools/call", calls_answer, ERA_HANDSHAKE | ERA_STATELESS },
	{ "tools/list", list_tools, ERA_HANDSHAKE | ERA_STATELESS },
	{ "initialize", initialize, ERA_HANDSHAKE },
	{ "ping", ping, ERA_HANDSHAKE },
	{ "server/discover", discover, ERA_STATELESS },
	{ "tasks/get", tasks_get, ERA_STATELESS },
	{ "tasks/update", tasks_update, ERA_STATELESS },
	{ "tasks/cancel", tasks_cancel, ERA_STATELESS },
};

static Dispatched answer(Session *session, Request *request, GString *out)
{
	const RpcMessage *message = &request->message;
	g_autofree char *shown = NULL;

	if (revision_check(message, session->headers, &request->stateless, out) != RPC_OK)
		return DISPATCH_MALFORMED;
	for (guint i = 0; i < G_N_ELEMENTS(methods); i++) {
		if (g_str_equal(methods[i].name, message->method) &&
		    (methods[i].eras & (request->stateless ? ERA_STATELESS : ERA_HANDSHAKE)))
			return methods[i].answer(session, request, out) == RPC_MISSING_CAPABILITY
				       ? DISPATCH_MALFORMED
				       : DISPATCH_SERVED;
	}
	shown = text_excerpt(message->method, 80);
	rpc_error(out, message->id, RPC_UNKNOWN_METHOD, NULL,
		  "unknown method '%s'; this server offers tools", shown);
	/* To a client with a session, 404 would mean that the session is gone. */
	return request->stateless ? DISPATCH_UNKNOWN : DISPATCH_SERVED;
}

static void take_notice(const Session *session, const RpcMessage *notification)
{
	const char *id = rpc_get_id(notification->params, "requestId");

	if (id && g_str_equal(notification->method, "notifications/cancelled"))
		switchboard_cancel(session->board, session->id, id);
}

static Dispatched dispatch_one(Session *session, json_object *json, GString *out)
{
	Request request = { 0 };
	const char *fault = rpc_read(json, &request.message);

	if (fault) {
		rpc_error(out, request.message.id, RPC_INVALID_REQUEST, NULL, "%s", fault);
		return DISPATCH_MALFORMED;
	}
	if (request.message.method && request.message.id)
		return answer(session, &request, out);
	if (request.message.method)
		take_notice(session, &request.message);
	return DISPATCH_SERVED;
}

static Dispatched dispatch_batch(Session *session, json_object *batch, GString *out)
{
	gsize start = out->len, count = json_length(batch);

	if (count == 0 || count > MAX_BATCH) {
		rpc_error(out, NULL, RPC_INVALID_REQUEST, NULL,
			  "a batch must hold 1 to %d messages", MAX_BATCH);
		return DISPATCH_MALFORMED;
	}
	/* Calls that wait answer one by one, which only an event stream can carry. */
	session->no_progress = false;
	for (gsize i = 0; i < count; i++) {
		gsize before = out->len;

		dispatch_one(session, json_object_array_get_idx(batch, i), out);
		if (out->len > before)
			g_string_insert_c(out, before, before == start ? '[' : ',');
	}
	if (out->len > start)
		g_string_append_c(out, ']');
	return DISPATCH_SERVED;
}

Dispatched dispatch(Session *session, const char *text, gsize length, GString *out)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(json_object) json = rpc_parse(text, length, &error);

	if (!json) {
		rpc_error(out, NULL, RPC_PARSE_ERROR, NULL, "%s", error->message);
		return DISPATCH_MALFORMED;
	}
	if (json_object_is_type(json, json_type_array))
		return dispatch_batch(session, json, out);
	return dispatch_one(session, json, out);
}

void dispatch_refuse_size(const Config *config, GString *out)
{
	rpc_error(out, NULL, RPC_INVALID_REQUEST, NULL,
		  "the message is larger than %d bytes; send less, or raise 'limits.request_bytes'",
		  config->limits.request_bytes);
}
