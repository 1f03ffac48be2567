#include "dispatch/dispatch.h"

#include "dispatch/calls.h"
#include "dispatch/forward.h"
#include "dispatch/notices.h"
#include "dispatch/tasks.h"

#define MAX_BATCH 100

/* A change of the configuration shows at once, so clients should not keep the lists. */
#define CACHING "\"ttlMs\":0,\"cacheScope\":\"private\","

/* Codex shows only the first 250 characters. */
static const char instructions[] =
	"A slow local model works for you at no cost. Use delegate_reading to learn a little from "
	"a "
	"long log, diff or output, and delegate_to_slave with `each` and a `check` for the same "
	"change in many files. Do small edits and subtle bugs yourself. "
	"A single job pays when it reads or writes far more than it takes you to ask and to "
	"verify: "
	"give it one concrete step, the files in `edit`, and a `check` that fails now. Chain steps "
	"with `after`, start them with `background`, and wait with job_result rather than poll. "
	"The "
	"receipt is measured; the answer is only a claim.";

typedef enum {
	ERA_HANDSHAKE = 1 << 0,
	ERA_STATELESS = 1 << 1,
	BOTH_ERAS = ERA_HANDSHAKE | ERA_STATELESS,
	RELAYED = 1 << 2,    /* exists only at an endpoint that takes an upstream whole */
	CATALOGUED = 1 << 3, /* its answer depends on what the upstreams offer */
} Traits;

/* What `initialize` and server/discover have in common. */
static void introduce(const Endpoint *endpoint, bool stateless, GString *out)
{
	g_string_append(out, "\"capabilities\":{\"tools\":{\"listChanged\":true},");
	if (endpoint->upstreams)
		g_string_append(out, "\"prompts\":{\"listChanged\":true},\"completions\":{},"
				     "\"resources\":{\"listChanged\":true,\"subscribe\":true},"
				     "\"logging\":{},");
	if (stateless)
		g_string_append(out, "\"extensions\":{\"" MCP_TASKS "\":{}}");
	raw_close(out, '}');
	if (strv_has((Strings)endpoint->tools, "delegate_to_slave"))
		json_quote(g_string_append(out, ",\"instructions\":"), instructions, -1);
	/* The lists are asked for next. */
	if (endpoint->relays)
		upstreams_demand(endpoint->services->upstreams);
}

static RpcCode initialize(Session *session, const Request *request, GString *out)
{
	g_autofree char *wanted = rpc_copy_param(&request->message, "protocolVersion");

	session_learn_client(session, request->message.params);
	request_begin_result(request, "complete", out);
	g_string_append_printf(out, "\"protocolVersion\":\"%s\",\"serverInfo\":" SERVER_INFO ",",
			       revision_negotiate(wanted));
	introduce(session->endpoint, false, out);
	rpc_end_result(out);
	/* Over Streamable HTTP the client opens a stream for that, if it wants one. */
	if (!session->headers && session->channel)
		notices_attach(session, session->channel);
	session->resubscribed = true;
	return RPC_OK;
}

static RpcCode discover(Session *session, const Request *request, GString *out)
{
	g_autofree char *versions = revision_list();

	request_begin_result(request, "complete", out);
	g_string_append_printf(out, CACHING "\"supportedVersions\":%s,", versions);
	introduce(session->endpoint, true, out);
	rpc_end_result(out);
	return RPC_OK;
}

static RpcCode ping(Session *session, const Request *request, GString *out)
{
	return request_acknowledge(request, out);
}

static RpcCode list(const Request *request, const char *key, const char *listing, GString *out)
{
	request_begin_result(request, "complete", out);
	if (request->stateless)
		g_string_append(out, CACHING);
	g_string_append(out, key);
	rpc_end_result(g_string_append(out, listing));
	return RPC_OK;
}

static RpcCode list_tools(Session *session, const Request *request, GString *out)
{
	return list(request, "\"tools\":", session->endpoint->listings[ITEM_TOOL], out);
}

static RpcCode list_prompts(Session *session, const Request *request, GString *out)
{
	return list(request, "\"prompts\":", session->endpoint->listings[ITEM_PROMPT], out);
}

static RpcCode list_resources(Session *session, const Request *request, GString *out)
{
	return list(request, "\"resources\":", session->endpoint->listings[ITEM_RESOURCE], out);
}

static RpcCode list_templates(Session *session, const Request *request, GString *out)
{
	return list(request, "\"resourceTemplates\":", session->endpoint->listings[ITEM_TEMPLATE],
		    out);
}

typedef struct {
	const char *name;
	RpcCode (*answer)(Session *session, const Request *request, GString *out);
	Traits traits;
} Method;

static const Method methods[] = {
	{ "tools/call", calls_answer, BOTH_ERAS },
	{ "tools/list", list_tools, BOTH_ERAS | CATALOGUED },
	{ "initialize", initialize, ERA_HANDSHAKE },
	{ "ping", ping, ERA_HANDSHAKE },
	{ "server/discover", discover, ERA_STATELESS },
	{ "subscriptions/listen", notices_listen, ERA_STATELESS },
	{ "tasks/get", tasks_get, ERA_STATELESS },
	{ "tasks/update", tasks_update, ERA_STATELESS },
	{ "tasks/cancel", tasks_cancel, ERA_STATELESS },
	{ "prompts/list", list_prompts, BOTH_ERAS | RELAYED | CATALOGUED },
	{ "prompts/get", forward_get_prompt, BOTH_ERAS | RELAYED | CATALOGUED },
	{ "resources/list", list_resources, BOTH_ERAS | RELAYED | CATALOGUED },
	{ "resources/templates/list", list_templates, BOTH_ERAS | RELAYED | CATALOGUED },
	{ "resources/read", forward_read_resource, BOTH_ERAS | RELAYED | CATALOGUED },
	{ "resources/subscribe", notices_subscribe, ERA_HANDSHAKE | RELAYED | CATALOGUED },
	{ "resources/unsubscribe", notices_unsubscribe, ERA_HANDSHAKE | RELAYED },
	{ "completion/complete", forward_complete, BOTH_ERAS | RELAYED | CATALOGUED },
	{ "logging/setLevel", notices_set_level, ERA_HANDSHAKE | RELAYED },
};

static const Method *find_method(const Endpoint *endpoint, const Request *request)
{
	for (const Method *method = methods; method < methods + G_N_ELEMENTS(methods); method++) {
		if (g_str_equal(method->name, request->message.method) &&
		    (method->traits & (request->stateless ? ERA_STATELESS : ERA_HANDSHAKE)) &&
		    (endpoint->upstreams || !(method->traits & RELAYED)))
			return method;
	}
	return NULL;
}

/* ---- Requests that come before the upstreams have told what they offer ---- */

/* A near miss of a known tool is that tool, unless an upstream may yet bring the very name. */
static bool is_known(const Endpoint *endpoint, const char *tool)
{
	return toolbox_find(endpoint->toolbox, tool) ||
	       (toolbox_resolve(endpoint->toolbox, (Strings)endpoint->tools, tool) &&
		!toolbox_reaches_upstreams(endpoint->toolbox, STRINGS(tool)));
}

static bool is_early(const Session *session, const Request *request, const Method *method)
{
	const Endpoint *endpoint = session->endpoint;
	g_autofree char *tool = NULL;

	if (!endpoint->relays || session->awaited)
		return false;
	if (method->answer == calls_answer)
		tool = rpc_copy_param(&request->message, "name");
	if (tool ? is_known(endpoint, tool) : !(method->traits & CATALOGUED))
		return false;
	return !upstreams_demand(endpoint->services->upstreams) ||
	       !toolbox_is_current(endpoint->toolbox);
}

static void session_free(Session *session)
{
	endpoint_unref((Endpoint *)session->endpoint);
	g_free((char *)session->id);
	g_free((char *)session->agent);
	g_free(session->client);
	g_free(session);
}

static void answer_late(void *data, const char *request, Pending *pending, GString *out)
{
	Session *session = data;
	Gateway *gateway = channels_shared(session->channels)->gateway;
	Endpoint *renewed;

	gateway_await_upstreams(gateway, pending_cancellable(pending));
	renewed = gateway_renew(gateway, session->endpoint, NULL);
	if (renewed) {
		endpoint_unref((Endpoint *)session->endpoint);
		session->endpoint = renewed;
	}
	/* A call that its client has given up must not run after all. */
	if (g_cancellable_is_cancelled(pending_cancellable(pending))) {
		g_autofree char *id = rpc_copy_id(raw_get(raw_of(request), "id"));

		rpc_error(out, id, RPC_INTERNAL_ERROR, NULL,
			  "interrupted while the upstreams were starting; nothing was done");
	} else {
		dispatch(session, request, strlen(request), out);
	}
	session_free(session);
}

/* On a thread of its own, so that the connection's other requests go on. */
static RpcCode postpone(Session *session, const Request *request, GString *out)
{
	Channel *channel = session_channel(session);
	Session *copy = g_memdup2(session, sizeof *session);
	const SlowCall work = { .id = request->message.id,
				.request = request->message.whole,
				.answer = answer_late,
				.data = copy };
	g_autoptr(GError) error = NULL;

	copy->endpoint = endpoint_ref(session->endpoint);
	copy->id = g_strdup(session->id);
	copy->agent = g_strdup(session->agent);
	copy->client = g_strdup(session->client);
	copy->headers = NULL;
	copy->linger = 0;
	copy->awaited = true;
	if (channel_start(channel, &work, &error))
		return RPC_OK;
	session_free(copy);
	return rpc_error(out, work.id, RPC_INTERNAL_ERROR, NULL, "%s", error->message);
}

/* ---- Messages ---- */

static Dispatched answer(Session *session, Request *request, GString *out)
{
	const RpcMessage *message = &request->message;
	g_autofree char *shown = NULL;
	const Method *method;
	RpcCode code;

	if (revision_check(message, session->headers, &request->stateless, out) != RPC_OK)
		return DISPATCH_MALFORMED;
	method = find_method(session->endpoint, request);
	if (!method) {
		shown = text_excerpt(message->method, 80);
		rpc_error(out, message->id, RPC_UNKNOWN_METHOD, NULL,
			  "unknown method '%s'; see this server's capabilities", shown);
		/* To a client with a session, 404 would mean that the session is gone. */
		return request->stateless ? DISPATCH_UNKNOWN : DISPATCH_SERVED;
	}
	code = is_early(session, request, method) ? postpone(session, request, out)
						  : method->answer(session, request, out);
	if (request->stateless && (code == RPC_MISSING_CAPABILITY || code == RPC_HEADER_MISMATCH))
		return DISPATCH_MALFORMED;
	return DISPATCH_SERVED;
}

static void take_note(Session *session, const RpcMessage *message)
{
	g_autofree char *scope = session_scope(session);
	g_autofree char *id = rpc_copy_id(raw_get(message->params, "requestId"));

	if (!message->method) {
		channels_answer(session->channels, scope, message);
	} else if (id && g_str_equal(message->method, "notifications/cancelled")) {
		channels_cancel(session->channels, scope, id);
		notices_cancel(session, id);
		session->resubscribed |= session->listens;
	}
}

static Dispatched dispatch_one(Session *session, Raw json, GString *out)
{
	Request request = { 0 };
	const char *fault = rpc_read(json, &request.message);
	Dispatched dispatched = fault ? DISPATCH_MALFORMED : DISPATCH_SERVED;

	if (fault)
		rpc_error(out, request.message.id, RPC_INVALID_REQUEST, NULL, "%s", fault);
	else if (request.message.method && request.message.id)
		dispatched = answer(session, &request, out);
	else
		take_note(session, &request.message);
	rpc_message_clear(&request.message);
	return dispatched;
}

static Dispatched dispatch_batch(Session *session, Raw batch, GString *out)
{
	gsize start = out->len, count = 0;

	raw_foreach(entry, batch)
		count++;
	if (count == 0 || count > MAX_BATCH) {
		rpc_error(out, NULL, RPC_INVALID_REQUEST, NULL,
			  "a batch must hold 1 to %d messages", MAX_BATCH);
		return DISPATCH_MALFORMED;
	}
	/* Calls that wait answer one by one, which only an event stream can carry. */
	session->no_progress = false;
	session->linger = MIN(session->linger, SHARED_LINGER);
	raw_foreach(entry, batch) {
		gsize before = out->len;

		dispatch_one(session, entry.value, out);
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
	Raw json = rpc_parse(text, length, &error);

	if (!json.text) {
		rpc_error(out, NULL, RPC_PARSE_ERROR, NULL, "%s", error->message);
		return DISPATCH_MALFORMED;
	}
	return raw_kind(json) == '[' ? dispatch_batch(session, json, out)
				     : dispatch_one(session, json, out);
}

void dispatch_again(Session *session, const char *text, GString *out)
{
	Raw json = raw_parse(text, strlen(text));
	Request request = { 0 };

	if (rpc_read(json, &request.message) ||
	    g_strcmp0(request.message.method, "tools/call") != 0)
		dispatch_one(session, json, out);
	else if (revision_check(&request.message, NULL, &request.stateless, out) == RPC_OK)
		calls_answer_again(session, &request, out);
	rpc_message_clear(&request.message);
}

void dispatch_refuse_size(const Config *config, GString *out)
{
	rpc_error(out, NULL, RPC_INVALID_REQUEST, NULL,
		  "the message is larger than %d bytes; send less, or raise 'limits.request_bytes'",
		  config->limits.request_bytes);
}
