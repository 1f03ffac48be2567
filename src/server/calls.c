#include "server/calls.h"

#include "server/tasks.h"

/* What the thread of a waiting call needs beside the request. */
typedef struct {
	Endpoint *endpoint;
	Client client;
	Pending *pending;
} Waiter;

static json_object *arguments_of(const Request *request)
{
	return json_object_object_get(request->message.params, "arguments");
}

static RpcCode run(const Endpoint *endpoint, const Request *request, Client *client,
		   GCancellable *cancel, GString *out)
{
	const char *name = json_get_string(request->message.params, "name");
	g_autoptr(GString) text = g_string_new(NULL);
	Outcome outcome =
		endpoint_call(endpoint, client, cancel, name, arguments_of(request), text);

	if (outcome == GATE_UNKNOWN)
		return rpc_error(out, request->message.id, RPC_INVALID_PARAMS, NULL, "%s",
				 text->str);
	if (client->wants_task && tasks_is_working(client)) {
		request_begin_result(request, "task", out);
		tasks_describe(endpoint->config, client, text, out);
	} else {
		request_begin_result(request, "complete", out);
		request_append_content(text, outcome != GATE_DONE, out);
	}
	rpc_end_result(out);
	return RPC_OK;
}

/* Parses a request that passed its checks before. NULL if it is not one after all. */
static json_object *revive(const char *text, Request *request, GString *out)
{
	g_autoptr(json_object) json = json_parse(text, -1, NULL);

	if (rpc_read(json, &request->message) ||
	    revision_check(&request->message, NULL, &request->stateless, out) != RPC_OK)
		return NULL;
	return g_steal_pointer(&json);
}

static void waiter_free(Waiter *waiter)
{
	endpoint_unref(waiter->endpoint);
	g_free(waiter);
}

static void report(void *data, const char *text)
{
	const Waiter *waiter = data;
	g_autofree char *masked = mask_text(waiter->endpoint->config->masker, text);

	pending_report(waiter->pending, masked);
}

/* JSON belongs to one thread, so the request came over as text. */
static void wait_and_answer(void *data, const char *text, Pending *pending, GString *out)
{
	Waiter *waiter = data;
	Request request;
	g_autoptr(json_object) json = revive(text, &request, out);

	waiter->pending = pending;
	waiter->client.progress = report;
	waiter->client.data = waiter;
	if (json)
		run(waiter->endpoint, &request, &waiter->client, pending_cancellable(pending), out);
	waiter_free(waiter);
}

static RpcCode start_waiting(Session *session, const Request *request, const Tool *tool,
			     GString *out)
{
	const RpcMessage *message = &request->message;
	g_autoptr(GError) error = NULL;
	Waiter *waiter = g_new0(Waiter, 1);
	const Work work = {
		.id = message->id,
		.token = session->no_progress ? NULL : rpc_get_id(message->meta, "progressToken"),
		.request = json_text(message->json),
		.eager = session->endpoint->caller->terminal,
		.answer = wait_and_answer,
		.data = waiter,
	};

	waiter->endpoint = endpoint_ref(session->endpoint);
	waiter->client.wait_seconds = session_patience(session, request, work.token != NULL);
	waiter->client.wants_task = tasks_are_wanted(session->endpoint, request, tool);
	if (!session->channel)
		session->channel = channel_open(session->board, session->id);
	if (channel_start(session->channel, &work, &error))
		return RPC_OK;
	waiter_free(waiter);
	return rpc_error(out, message->id, RPC_INTERNAL_ERROR, NULL, "%s", error->message);
}

RpcCode calls_answer(Session *session, const Request *request, GString *out)
{
	const char *name = json_get_string(request->message.params, "name");
	const Endpoint *endpoint = session->endpoint;
	const Tool *tool;

	if (!name)
		return rpc_error(out, request->message.id, RPC_INVALID_PARAMS, NULL,
				 "'params.name' must be the name of a tool");
	tool = toolbox_resolve(endpoint->toolbox, (Strings)endpoint->tools, name);
	if (tool && (tool->effects & EFFECT_WAITS))
		return start_waiting(session, request, tool, out);
	return run(endpoint, request, &(Client){ 0 }, NULL, out);
}

void calls_answer_again(const Session *session, const char *text, GString *out)
{
	Request request;
	g_autoptr(json_object) json = revive(text, &request, out);

	if (!json)
		return;
	if (json_object_object_get(arguments_of(&request), "wait_seconds"))
		json_set_int(arguments_of(&request), "wait_seconds", 0);
	run(session->endpoint, &request, &(Client){ 0 }, NULL, out);
}
