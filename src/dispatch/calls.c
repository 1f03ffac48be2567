#include "dispatch/calls.h"

#include "dispatch/forward.h"
#include "dispatch/tasks.h"
#include "upstream/rows.h"

/* A call of one of our own tools. If that waits, this moves to the call's thread. */
typedef struct {
	Endpoint *endpoint;
	Request request; /* but for its spans */
	char *tool;
	json_object *args;
	Client client; /* owns its name and connection */
	Pending *pending;
} OwnCall;

static void own_call_free(OwnCall *call)
{
	g_free((char *)call->client.name);
	g_free((char *)call->client.connection);
	json_object_put(call->client.facts);
	json_object_put(call->args);
	g_free(call->tool);
	rpc_message_clear(&call->request.message);
	endpoint_unref(call->endpoint);
	g_free(call);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnCall, own_call_free)

static OwnCall *own_call_new(const Session *session, const Request *request, const char *tool,
			     Raw args, GError **error)
{
	g_autoptr(OwnCall) call = g_new(OwnCall, 1);

	*call = (OwnCall){
		.endpoint = endpoint_ref(session->endpoint),
		.request = { { .id = g_strdup(request->message.id) }, request->stateless },
		.tool = g_strdup(tool),
		.client = { .name = session_name_client(session, request),
			    .connection = session_scope(session),
			    .args_bytes = args.length },
	};
	if (session->endpoint->caller->terminal &&
	    raw_get(request->message.meta, RPC_WANTS_FACTS).text)
		call->client.facts = json_object_new_object();
	if (args.text && !raw_is(args, "null") && !(call->args = json_parse_raw(args, error)))
		return NULL;
	return g_steal_pointer(&call);
}

static void append_facts(const OwnCall *call, GString *out)
{
	g_autofree char *valid = NULL;

	mask_strings(call->endpoint->config->masker, call->client.facts);
	valid = g_utf8_make_valid(json_text(call->client.facts), -1);
	g_string_append(g_string_append(out, ",\"structuredContent\":"), valid);
}

static RpcCode run(OwnCall *call, GCancellable *cancel, GString *out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const Request *request = &call->request;
	Client *client = &call->client;
	Outcome outcome =
		endpoint_call(call->endpoint, client, cancel, call->tool, call->args, text);

	if (outcome == GATE_UNKNOWN)
		return rpc_error(out, request->message.id, RPC_INVALID_PARAMS, NULL, "%s",
				 text->str);
	if (client->wants_task && tasks_is_working(client)) {
		request_begin_result(request, "task", out);
		tasks_describe(call->endpoint->config, client, text, out);
	} else {
		request_begin_result(request, "complete", out);
		request_append_content(text, outcome != GATE_DONE, out);
		if (client->facts)
			append_facts(call, out);
	}
	rpc_end_result(out);
	return RPC_OK;
}

static void report(void *data, const char *text)
{
	const OwnCall *call = data;
	g_autofree char *masked = mask_text(call->endpoint->config->masker, text);

	pending_report(call->pending, masked);
}

static void wait_and_answer(void *data, const char *request, Pending *pending, GString *out)
{
	g_autoptr(OwnCall) call = data;

	call->pending = pending;
	call->client.progress = report;
	call->client.data = call;
	run(call, pending_cancellable(pending), out);
}

/* Takes over `call`. */
static RpcCode start_waiting(Session *session, const Request *request, const Tool *tool,
			     OwnCall *call, GString *out)
{
	const RpcMessage *message = &request->message;
	g_autofree char *token =
		session->no_progress ? NULL : rpc_copy_id(raw_get(message->meta, "progressToken"));
	g_autoptr(GError) error = NULL;
	const SlowCall work = {
		.id = message->id,
		.token = token,
		.request = message->whole,
		.eager = session->endpoint->caller->terminal,
		.answer = wait_and_answer,
		.data = call,
	};

	call->client.wait_seconds = session_patience(session, request, token != NULL);
	call->client.wants_task = tasks_are_wanted(session->endpoint, request, tool);
	if (channel_start(session_channel(session), &work, &error))
		return RPC_OK;
	own_call_free(call);
	return rpc_error(out, message->id, RPC_INTERNAL_ERROR, NULL, "%s", error->message);
}

static const Tool *find_tool(const Endpoint *endpoint, const char *name)
{
	return name ? toolbox_resolve(endpoint->toolbox, (Strings)endpoint->tools, name) : NULL;
}

RpcCode calls_answer(Session *session, const Request *request, GString *out)
{
	const RpcMessage *message = &request->message;
	g_autofree char *name = rpc_copy_param(message, "name");
	const Tool *tool = find_tool(session->endpoint, name);
	Raw args = raw_get(message->params, "arguments");
	g_autoptr(GError) error = NULL;
	g_autoptr(OwnCall) call = NULL;

	if (!name)
		return rpc_error(out, message->id, RPC_INVALID_PARAMS, NULL,
				 "'params.name' must be the name of a tool");
	/* Arguments of another type go to the gate, which refuses them. */
	if (tool && rows_item(tool) &&
	    (raw_kind(args) == '{' || !args.text || raw_is(args, "null")))
		return forward_call(session, request, tool, out);
	call = own_call_new(session, request, name, args, &error);
	if (!call)
		return rpc_error(out, message->id, RPC_INVALID_PARAMS, NULL, "in the arguments: %s",
				 error->message);
	if (tool && (tool->effects & EFFECT_WAITS))
		return start_waiting(session, request, tool, g_steal_pointer(&call), out);
	return run(call, NULL, out);
}

/* Delegations are found again by their terms. */
static bool is_repeatable(const Tool *tool)
{
	return tool && !tool->data &&
	       (!(tool->effects & EFFECT_WRITES) || (tool->effects & EFFECT_STEERS));
}

void calls_answer_again(const Session *session, const Request *request, GString *out)
{
	g_autofree char *name = rpc_copy_param(&request->message, "name");
	g_autoptr(GString) text = g_string_new("the gateway was restarted during this call, which "
					       "was not repeated; see whether it "
					       "took effect before you call again");
	g_autoptr(OwnCall) call = NULL;

	if (is_repeatable(find_tool(session->endpoint, name)))
		call = own_call_new(session, request, name,
				    raw_get(request->message.params, "arguments"), NULL);
	if (!call) {
		request_begin_result(request, "complete", out);
		request_append_content(text, true, out);
		rpc_end_result(out);
		return;
	}
	/* Nobody knows how much of the client's patience is left. */
	if (json_object_object_get(call->args, "wait_seconds"))
		json_set_int(call->args, "wait_seconds", 0);
	run(call, NULL, out);
}
