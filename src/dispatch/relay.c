#include "dispatch/relay.h"

#include "dispatch/held_calls.h"
#include "dispatch/notices.h"
#include "toolbox/screen.h"
#include "upstream/rows.h"

#define MAX_ROUNDS 20
#define QUESTION_KEY "question"

/* The members of a result that are about its way, not its content. */
#define ENVELOPE STRINGS("resultType", "_meta", "ttlMs", "cacheScope", "requestState")

/* One request on its way. It moves from the connection's thread to one of its own if it is slow. */
typedef struct {
	Endpoint *endpoint;
	HeldCalls *held_calls;
	Pending *pending;
	gint64 began;

	/* The client's side: */
	Request request; /* but for its spans */
	char *token;	 /* for progress */
	const char *level;
	Abilities abilities;
	Client client; /* owns its name and connection */

	/* The upstream's: */
	const char *upstream;
	const Tool *tool; /* NULL unless it is a tool's call */
	GString *params;  /* members, each followed by a comma */
	gsize fixed;	  /* the length of those that stay from round to round */
	char *arguments;  /* of a tool's call, as the gate has passed them */
	char *claim;
	UpstreamCall *call; /* NULL until it is sent */
	UpstreamNews news;  /* that has come, and is not dealt with */
	int rounds;
} Relay;

static void relay_free(Relay *relay)
{
	g_clear_pointer(&relay->call, upstream_call_free);
	g_free(relay->claim);
	g_free(relay->arguments);
	g_string_free(relay->params, TRUE);
	g_free((char *)relay->client.name);
	g_free((char *)relay->client.connection);
	g_free(relay->token);
	rpc_message_clear(&relay->request.message);
	endpoint_unref(relay->endpoint);
	g_free(relay);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relay, relay_free)

static const Masker *masker_of(const Relay *relay)
{
	return relay->endpoint->config->masker;
}

static Call call_of(Relay *relay)
{
	GCancellable *cancel = relay->pending ? pending_cancellable(relay->pending) : NULL;
	Call call = endpoint_make_call(relay->endpoint, &relay->client, cancel);

	call.tool = relay->tool;
	return call;
}

static bool is_small(const Relay *relay, Raw json)
{
	return json.length <= (gsize)relay->endpoint->config->limits.output_bytes;
}

static bool asks_for(const Relay *relay, const char *method)
{
	return g_str_equal(relay->request.message.method, method);
}

static void send_request(Relay *relay)
{
	g_autofree char *capabilities = abilities_print(relay->abilities);
	GString *params = relay->params;

	g_clear_pointer(&relay->call, upstream_call_free);
	params->str[params->len - 1] = '\0';
	relay->call = upstreams_send(relay->endpoint->services->upstreams, relay->upstream,
				     &(UpstreamRequest){
					     .method = relay->request.message.method,
					     .params = params->str,
					     .capabilities = capabilities,
					     .log_level = relay->level,
					     .progress = relay->token,
					     .local_only = relay->endpoint->config->local_only,
					     .client = relay->client.connection,
				     });
	params->str[params->len - 1] = ',';
}

/* ---- Endings ---- */

static void word_failure(Relay *relay, const GError *error, GString *text)
{
	const Call call = call_of(relay);

	if (relay->tool)
		gate_pass_failure(&call, relay->began, error, text);
	else
		mask_apply(masker_of(relay), g_string_assign(text, error->message));
}

/* To a model, a tool that cannot be reached is a tool that failed. */
static RpcCode end_with_failure(Relay *relay, const GError *error, GString *out)
{
	g_autoptr(GString) text = g_string_new(NULL);

	word_failure(relay, error, text);
	if (!relay->tool)
		return rpc_error(out, relay->request.message.id, RPC_INTERNAL_ERROR, NULL, "%s",
				 text->str);
	request_begin_result(&relay->request, "complete", out);
	request_append_content(text, true, out);
	rpc_end_result(out);
	return RPC_OK;
}

/* An error about the headers or the version is about our request, not the client's. */
static RpcCode translate_code(const Relay *relay, gint64 code)
{
	if (asks_for(relay, "resources/read") &&
	    (code == RPC_UNKNOWN_RESOURCE || code == RPC_INVALID_PARAMS))
		return relay->request.stateless ? RPC_INVALID_PARAMS : RPC_UNKNOWN_RESOURCE;
	if (code == RPC_HEADER_MISMATCH || code == RPC_UNSUPPORTED_VERSION || code != (int)code)
		return RPC_INTERNAL_ERROR;
	return code;
}

static RpcCode end_with_error(Relay *relay, Raw error, GString *out)
{
	RpcCode code = translate_code(relay, raw_int(raw_get(error, "code"), RPC_INTERNAL_ERROR));
	g_autofree char *message = raw_string(raw_get(error, "message"));
	g_autoptr(GString) text = g_string_new(NULL), details = g_string_new(NULL);
	g_autoptr(GError) failure = NULL;
	Raw data = raw_get(error, "data");

	/* We promise completions for all upstreams alike. */
	if (code == RPC_UNKNOWN_METHOD && asks_for(relay, "completion/complete")) {
		request_begin_result(&relay->request, "complete", out);
		rpc_end_result(g_string_append(out, "\"completion\":{\"values\":[]}"));
		return RPC_OK;
	}
	error_set(&failure, ERR_FAILED, "%s", message ? message : "the upstream gave no reason");
	word_failure(relay, failure, text);
	if (data.text && is_small(relay, data))
		screen_value(masker_of(relay), data, details);
	return rpc_error(out, relay->request.message.id, code, details->len ? details->str : NULL,
			 "%s", text->str);
}

static void append_envelope(const Relay *relay, Raw result, bool complete, GString *out)
{
	Raw meta = raw_get(result, "_meta"),
	    state = complete ? (Raw){ 0 } : raw_get(result, "requestState");
	bool stateless = relay->request.stateless;

	if (stateless)
		g_string_append(out, complete ? "\"resultType\":\"complete\","
					      : "\"resultType\":\"input_required\",");
	if (stateless || meta.text) {
		g_string_append(out, "\"_meta\":{");
		screen_members(masker_of(relay), meta, STRINGS(MCP_PREFIX "serverInfo"), out);
		g_string_append(out, stateless ? "\"" MCP_PREFIX "serverInfo\":" SERVER_INFO : "");
		raw_close(out, '}');
		g_string_append_c(out, ',');
	}
	if (stateless && complete && asks_for(relay, "resources/read"))
		g_string_append_printf(out,
				       "\"ttlMs\":%" G_GINT64_FORMAT ",\"cacheScope\":\"private\",",
				       MAX(raw_int(raw_get(result, "ttlMs"), 0), 0));
	/* It may well be a signed token, which looks like a secret and is of no use once masked. */
	if (state.text) {
		raw_append(g_string_append(out, "\"requestState\":"), state);
		g_string_append_c(out, ',');
	}
}

static bool wants_input(Raw result)
{
	return raw_says(raw_get(result, "resultType"), "input_required");
}

static RpcCode end_with_result(Relay *relay, Raw result, GString *out)
{
	const Call call = call_of(relay);
	bool complete = !wants_input(result);

	rpc_begin_result(out, relay->request.message.id);
	append_envelope(relay, result, complete, out);
	if (relay->tool && complete)
		gate_pass_result(&call, relay->began, result, ENVELOPE, out);
	else
		screen_members(masker_of(relay), result, ENVELOPE, out);
	rpc_end_result(out);
	return RPC_OK;
}

/* Hands a question to a stateless client, and holds the call for its answer. */
static RpcCode end_with_question(Relay *relay, HeldCall *held, GString *out)
{
	g_autofree char *state = NULL;

	request_begin_result(&relay->request, "input_required", out);
	json_quote(g_string_append(out, "\"inputRequests\":{\"" QUESTION_KEY "\":{\"method\":"),
		   held->method, -1);
	g_string_append_printf(out, ",\"params\":%s}},", held->params);
	state = held_calls_put(relay->held_calls, held);
	g_string_append_printf(out, "\"requestState\":\"%s\"", state);
	rpc_end_result(out);
	return RPC_OK;
}

/* ---- What comes in between ---- */

static char *screen_params(const Relay *relay, Raw params)
{
	GString *screened = g_string_new(NULL);

	screen_value(masker_of(relay), params.text ? params : raw_of("{}"), screened);
	return g_string_free(screened, FALSE);
}

static void pass_notice(Relay *relay, const UpstreamNews *news)
{
	bool is_progress = g_str_equal(news->method, "notifications/progress");
	g_autoptr(GString) params = g_string_new("{");

	if ((is_progress ? !relay->token : !notices_is_loud(news->json, relay->level)) ||
	    !is_small(relay, news->json))
		return;
	if (is_progress)
		g_string_append_printf(params, "\"progressToken\":%s,", relay->token);
	screen_members(masker_of(relay), news->json, STRINGS("progressToken", "_meta"), params);
	raw_close(params, '}');
	pending_notify(relay->pending, news->method, params->str);
}

/* Asks a client with a handshake. Returns its result or, setting `refused`, an error object. */
static char *ask_client(Relay *relay, const char *method, Raw params, bool *refused)
{
	g_autofree char *screened = screen_params(relay, params), *response = NULL;
	Raw answer;

	*refused = true;
	if (!abilities_allow(relay->abilities, method, params))
		return g_strdup(
			"{\"code\":-32601,\"message\":\"the client cannot be asked this\"}");
	response =
		pending_ask(relay->pending, method, screened, g_get_monotonic_time() + ANSWER_TIME);
	answer = raw_get(raw_of(response), "result");
	*refused = !answer.text;
	answer = *refused ? raw_get(raw_of(response), "error") : answer;
	if (raw_kind(answer) == '{')
		return raw_copy(answer);
	*refused = true;
	return g_strdup("{\"code\":-32603,\"message\":\"the client did not answer\"}");
}

static void pass_question(Relay *relay, const UpstreamNews *news)
{
	bool refused;
	g_autofree char *answer = ask_client(relay, news->method, news->json, &refused);

	upstream_call_answer(relay->call, news->id, answer, refused);
}

static HeldCall *hold_call(Relay *relay, const UpstreamNews *news)
{
	HeldCall *held = g_new(HeldCall, 1);

	*held = (HeldCall){ .claim = g_strdup(relay->claim),
			    .id = g_strdup(news->id),
			    .method = g_strdup(news->method),
			    .params = screen_params(relay, news->json) };
	held->call = g_steal_pointer(&relay->call);
	return held;
}

static bool gather_answer(Relay *relay, RawEntry question, GError **error)
{
	g_autofree char *method = raw_string(raw_get(question.value, "method"));
	bool refused;
	g_autofree char *answer =
		ask_client(relay, method, raw_get(question.value, "params"), &refused);
	g_autofree char *reason = refused ? raw_string(raw_get(raw_of(answer), "message")) : NULL;

	if (refused || !question.key.text)
		return error_set(
			error, ERR_FAILED, "upstream '%s' needs %.60s from the client: %.200s",
			relay->upstream, method ? method : "input", reason ? reason : "refused");
	raw_append(relay->params, question.key);
	g_string_append_printf(relay->params, ":%s,", answer);
	return true;
}

/* Plays a stateless upstream's round for a client with a handshake: asks, then sends anew. */
static bool play_round(Relay *relay, Raw result, GError **error)
{
	Raw questions = raw_get(result, "inputRequests");

	if (++relay->rounds > MAX_ROUNDS)
		return error_set(error, ERR_LIMIT,
				 "upstream '%s' still wants input after %d rounds", relay->upstream,
				 MAX_ROUNDS);
	g_string_truncate(relay->params, relay->fixed);
	rpc_append_member(relay->params, "requestState", raw_get(result, "requestState"));
	g_string_append(relay->params, "\"inputResponses\":{");
	raw_foreach(question, questions) {
		if (!gather_answer(relay, question, error))
			return false;
	}
	raw_close(relay->params, '}');
	g_string_append_c(relay->params, ',');
	send_request(relay);
	return true;
}

/* ---- The way of a request ---- */

/* Whether the news makes the response, with nothing to be sent or waited for before it. */
static bool is_ending(const Relay *relay, const UpstreamNews *news)
{
	bool stateless = relay->request.stateless;

	if (news->kind == NEWS_QUESTION)
		return stateless && abilities_allow(relay->abilities, news->method, news->json);
	if (news->kind == NEWS_RESULT)
		return stateless || !wants_input(news->json);
	return news->kind == NEWS_ERROR || news->kind == NEWS_FAILED;
}

static RpcCode end(Relay *relay, const UpstreamNews *news, GString *out)
{
	switch (news->kind) {
	case NEWS_RESULT:
		return end_with_result(relay, news->json, out);
	case NEWS_ERROR:
		return end_with_error(relay, news->json, out);
	case NEWS_QUESTION:
		return end_with_question(relay, hold_call(relay, news), out);
	default:
		return end_with_failure(relay, news->error, out);
	}
}

static bool deal_with(Relay *relay, const UpstreamNews *news, GError **error)
{
	if (g_cancellable_is_cancelled(pending_cancellable(relay->pending)))
		return error_set(
			error, ERR_CANCELLED,
			"the call was interrupted; upstream '%s' may have done a part of it",
			relay->upstream);
	if (news->kind == NEWS_NOTICE)
		pass_notice(relay, news);
	else if (news->kind == NEWS_QUESTION)
		pass_question(relay, news);
	return news->kind != NEWS_RESULT || play_round(relay, news->json, error);
}

static bool needs_approval(const Relay *relay)
{
	return relay->tool && rows_need_approval(relay->endpoint->caller, relay->tool);
}

static bool approve_and_send(Relay *relay, GError **error)
{
	const Call call = call_of(relay);

	if (!rows_approve(&call, relay->arguments, error))
		return false;
	send_request(relay);
	return true;
}

static void see_through(void *data, const char *request, Pending *pending, GString *out)
{
	g_autoptr(Relay) relay = data;
	g_autoptr(GError) error = NULL;
	UpstreamNews news = relay->news;
	bool going = relay->call || approve_and_send(relay, &error);

	while (going && !is_ending(relay, &news)) {
		going = deal_with(relay, &news, &error);
		if (going)
			news = upstream_call_next(relay->call, G_MAXINT64,
						  pending_cancellable(pending));
	}
	if (going)
		end(relay, &news, out);
	else
		end_with_failure(relay, error, out);
}

/* Watching for a cancellation takes a descriptor, which the first moment is not worth. */
static UpstreamNews linger(Relay *relay, gint64 time)
{
	UpstreamNews news =
		upstream_call_next(relay->call, relay->began + MIN(time, SHARED_LINGER), NULL);

	if (news.kind != NEWS_NONE || time <= SHARED_LINGER)
		return news;
	return upstream_call_next(relay->call, relay->began + time,
				  pending_cancellable(relay->pending));
}

static RpcCode set_off(Session *session, const Request *request, Relay *given, GString *out)
{
	g_autoptr(Relay) relay = given;
	g_autoptr(GError) error = NULL;
	const SlowCall work = { .id = request->message.id,
				.request = request->message.whole,
				.answer = see_through,
				.data = relay };

	relay->pending = channel_admit(session_channel(session), &work, &error);
	if (!relay->pending)
		return end_with_failure(relay, error, out);
	if (!relay->call && !needs_approval(relay))
		send_request(relay);
	if (relay->call)
		relay->news = linger(relay, session->linger);
	if (is_ending(relay, &relay->news)) {
		g_clear_pointer(&relay->pending, pending_dismiss);
		return end(relay, &relay->news, out);
	}
	if (pending_start(relay->pending, &error)) {
		relay = NULL;
		return RPC_OK;
	}
	relay->pending = NULL;
	return end_with_failure(relay, error, out);
}

static RpcCode resume(Session *session, const Request *request, Relay *given, const char *state,
		      GString *out)
{
	g_autoptr(Relay) relay = given;
	g_autoptr(HeldCall) held = held_calls_take(relay->held_calls, state, relay->claim);
	Raw answer = raw_get(raw_get(request->message.params, "inputResponses"), QUESTION_KEY);
	g_autofree char *text = raw_copy(answer);

	if (!held)
		return rpc_error(out, request->message.id, RPC_INVALID_PARAMS, NULL,
				 "this 'requestState' is used up, has expired or is another "
				 "request's; call again without it");
	if (raw_kind(answer) != '{')
		return end_with_question(relay, g_steal_pointer(&held), out);
	relay->call = g_steal_pointer(&held->call);
	upstream_call_answer(relay->call, held->id, text, false);
	return set_off(session, request, g_steal_pointer(&relay), out);
}

static Relay *relay_new(const Session *session, const Request *request, const Relayed *what)
{
	const RpcMessage *message = &request->message;
	Relay *relay = g_new(Relay, 1);

	*relay = (Relay){
		.endpoint = endpoint_ref(session->endpoint),
		.held_calls = channels_shared(session->channels)->held_calls,
		.began = g_get_monotonic_time(),
		.request = { { .id = g_strdup(message->id), .method = g_strdup(message->method) },
			     request->stateless },
		.client = { .name = session_name_client(session, request),
			    .connection = session_scope(session) },
		.upstream = what->upstream,
		.tool = what->tool,
		.params = what->params,
		.fixed = what->params->len,
	};
	relay->client.args_bytes = what->tool ? raw_get(message->params, "arguments").length : 0;
	if (needs_approval(relay))
		relay->client.wait_seconds = session_patience(session, request, false);
	if (!session->no_progress) {
		relay->token = rpc_copy_id(raw_get(message->meta, "progressToken"));
		relay->level = notices_log_level(session, request);
		relay->abilities = session->abilities;
	}
	if (request->stateless)
		relay->abilities = abilities_read(revision_capabilities(message));
	return relay;
}

/* Adds a call's arguments to the parameters, unless the gate refuses it with a text in `why`. */
static bool pass_gate(Relay *relay, Raw given, GString *why)
{
	g_autoptr(GString) arguments = g_string_new(NULL);
	const Call call = call_of(relay);
	Outcome outcome;

	raw_append(arguments, raw_kind(given) == '{' ? given : raw_of("{}"));
	relay->client.relayed = arguments;
	outcome = gate_call(&call, relay->tool->name, NULL, why);
	relay->client.relayed = NULL;
	relay->arguments = g_string_free(g_steal_pointer(&arguments), FALSE);
	rpc_append_member(relay->params, "arguments", raw_of(relay->arguments));
	relay->fixed = relay->params->len;
	return outcome == GATE_RELAYED;
}

RpcCode relay_request(Session *session, const Request *request, const Relayed *what, GString *out)
{
	const RpcMessage *message = &request->message;
	const Caller *caller = session->endpoint->caller;
	Relay *relay = relay_new(session, request, what);
	g_autoptr(GString) refusal = g_string_new(NULL);
	g_autofree char *state = NULL;

	if (what->tool && !pass_gate(relay, raw_get(message->params, "arguments"), refusal)) {
		relay_free(relay);
		return rpc_error(out, message->id, RPC_INVALID_PARAMS, NULL, "%s", refusal->str);
	}
	if (!request->stateless)
		return set_off(session, request, relay, out);
	relay->claim = g_strjoin("\n", caller->user, caller->endpoint, message->method,
				 what->subject, NULL);
	state = rpc_copy_param(message, "requestState");
	if (held_calls_made(state))
		return resume(session, request, relay, state, out);
	rpc_append_member(relay->params, "requestState", raw_get(message->params, "requestState"));
	rpc_append_member(relay->params, "inputResponses",
			  raw_get(message->params, "inputResponses"));
	return set_off(session, request, relay, out);
}
