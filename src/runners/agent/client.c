#include "runners/agent/client.h"

#include "runners/agent/kinds.h"

#define PUMP_MILLISECONDS 100
#define GRACE_MILLISECONDS 1500
#define MAX_RESET_SECONDS (366 * 24 * 3600)

#define AUTH_REQUIRED (-32000)
#define QUOTA_EXCEEDED (-32003)
#define TOO_MANY_REQUESTS 429 /* Gemini CLI passes HTTP's code on */

/* We read and run nothing for it: its way to the files is its endpoint. */
static const char greeting[] =
	"{\"protocolVersion\":1,\"clientCapabilities\":{\"fs\":{\"readTextFile\":false,"
	"\"writeTextFile\":false},\"terminal\":false,\"session\":{\"notices\":{}}},"
	"\"clientInfo\":{\"name\":\"geselle\",\"version\":\"" GESELLE_VERSION "\"}}";

AcpClient *acp_client_new(const AcpSetup *setup)
{
	AcpClient *client = g_new0(AcpClient, 1);

	client->setup = *setup;
	client->said = g_string_new(NULL);
	client->replies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	client->calls = acp_new_calls();
	return client;
}

/* The endpoint goes first, so that nothing is called while the process winds up. */
void acp_client_free(AcpClient *client)
{
	g_clear_pointer(&client->endpoint, acp_endpoint_free);
	if (client->process) {
		acp_process_stop(client->process, client->broken ? 0 : GRACE_MILLISECONDS);
		acp_process_free(client->process);
	}
	g_string_free(client->said, TRUE);
	g_hash_table_unref(client->replies);
	g_hash_table_unref(client->calls);
	g_clear_error(&client->broken);
	g_free(client->title);
	g_free(client->thread);
	g_free(client->settings);
	g_free(client->options);
	g_free(client->model);
	g_free(client);
}

bool acp_client_fail(AcpClient *client, AcpFault fault, GError **error, const char *format, ...)
{
	g_autofree char *text = TEXT_FORMAT_REST(format);

	client->fault = fault;
	return error_set(error, ERR_FAILED, "agent '%s' %s", client->setup.launch.agent->name,
			 text);
}

/* ---- Sending ---- */

static void post(AcpClient *client, const char *id, const char *method, const char *params)
{
	g_autoptr(GString) text = g_string_new(NULL);

	rpc_request(text, id, method, params);
	line_pipe_send(acp_process_pipe(client->process), text->str);
}

int acp_client_send(AcpClient *client, const char *method, const char *params)
{
	g_autofree char *id = g_strdup_printf("%d", ++client->last_id);

	post(client, id, method, params);
	return client->last_id;
}

void acp_client_notify(AcpClient *client, const char *method, const char *params)
{
	post(client, NULL, method, params);
}

/* ---- Receiving ---- */

static void answer_request(AcpClient *client, const RpcMessage *request)
{
	g_autoptr(GString) out = g_string_new(NULL);

	if (g_str_equal(request->method, "session/request_permission")) {
		rpc_begin_result(out, request->id);
		acp_answer_permission(client, request->params, out);
		rpc_end_result(out);
	} else {
		rpc_error(out, request->id, RPC_UNKNOWN_METHOD, NULL,
			  "use the tools of the MCP server " ACP_SERVER_NAME);
	}
	line_pipe_send(acp_process_pipe(client->process), out->str);
}

static void take_message(AcpClient *client, const RpcMessage *message)
{
	gint64 id = raw_int(raw_of(message->id), 0);

	if (!message->method && id > 0 && id <= client->last_id)
		g_hash_table_insert(client->replies, GINT_TO_POINTER(id), raw_copy(message->whole));
	else if (message->method && message->id)
		answer_request(client, message);
	else if (g_strcmp0(message->method, "session/update") == 0 && client->thread &&
		 raw_says(raw_get(message->params, "sessionId"), client->thread))
		acp_take_update(client, raw_get(message->params, "update"));
}

static void refuse_line(AcpClient *client, const char *line)
{
	g_autofree char *start = mask_excerpt(client->setup.launch.config->masker, line, 120);

	acp_client_fail(
		client, ACP_FAULT_OTHER, &client->broken,
		"wrote something that is not the Agent Client Protocol: \"%s\"; see whether "
		"its 'command' lacks an argument such as \"acp\"",
		start);
}

static void take_lines(AcpClient *client, Lines *lines)
{
	int limit = client->setup.launch.config->limits.request_bytes;
	LineStatus status;
	const char *line;
	gsize length;

	while (!client->broken && (status = lines_take(lines, limit, &line, &length))) {
		g_auto(RpcMessage) message = { 0 };

		if (status == LINE_TOO_LONG)
			acp_client_fail(client, ACP_FAULT_OTHER, &client->broken,
					"sent a message of more than %d bytes; raise "
					"limits.request_bytes if that is right",
					limit);
		else if (!rpc_read(raw_parse(line, length), &message))
			take_message(client, &message);
		/* One that is killed may leave half a line. */
		else if (!lines->ended)
			refuse_line(client, line);
		client->heard = g_get_monotonic_time();
	}
}

static void take_death(AcpClient *client)
{
	g_autofree char *how = NULL;

	acp_process_stop(client->process, GRACE_MILLISECONDS);
	how = acp_process_describe_end(client->process);
	acp_client_fail(client, ACP_FAULT_DIED, &client->broken, "ended unexpectedly: %s", how);
}

static void exchange(AcpClient *client)
{
	g_autoptr(GArray) polls = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
	LinePipe *pipe = acp_process_pipe(client->process);

	line_pipe_watch(pipe, polls);
	if (client->endpoint)
		acp_endpoint_watch(client->endpoint, polls);
	poll((struct pollfd *)polls->data, polls->len, PUMP_MILLISECONDS);
	line_pipe_move(pipe);
	take_lines(client, &pipe->lines);
	if (!client->broken && pipe->lines.ended)
		take_death(client);
	if (client->broken || !client->endpoint || !acp_endpoint_serve(client->endpoint))
		return;
	client->heard = g_get_monotonic_time();
	client->has_stirred = true;
	client->deeds++;
}

bool acp_client_pump(AcpClient *client, GError **error)
{
	if (!client->broken)
		exchange(client);
	if (client->broken)
		g_propagate_error(error, g_error_copy(client->broken));
	return !client->broken;
}

/* ---- Replies ---- */

/* No limit lasts for years, and the calendar has an end. */
static gint64 read_reset(Raw value)
{
	g_autofree char *text = raw_string(value);
	g_autoptr(GDateTime) date = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
	gint64 reset = date ? g_date_time_to_unix(date) : 0;

	return reset > 0 && reset < time(NULL) + MAX_RESET_SECONDS ? reset : 0;
}

static void take_refusal(AcpClient *client, Raw refusal, GError **error)
{
	const AcpLaunch *launch = &client->setup.launch;
	gint64 code = raw_int(raw_get(refusal, "code"), 0);
	Raw data = raw_get(refusal, "data");
	g_autofree char *message = raw_string(raw_get(refusal, "message"));
	g_autofree char *more = raw_string(data) ?: raw_string(raw_get(data, "details")) ?:
				raw_string(raw_get(data, "message"));
	g_autofree char *whole = g_strjoin(": ", message ?: "no reason given", more, NULL);
	g_autofree char *why = mask_excerpt(launch->config->masker, whole, 300);

	client->resets_at = read_reset(raw_get(data, "resetsAt"));
	if (code == AUTH_REQUIRED)
		acp_client_fail(client, ACP_FAULT_LOGIN, error, "is not logged in (%s); %s", why,
				acp_kind_of(launch->agent)->advice
					?: "log in as its manual says, and name the file that "
					   "this makes in its 'login'");
	else if (code == QUOTA_EXCEEDED || code == TOO_MANY_REQUESTS ||
		 raw_says(raw_get(data, "errorKind"), "rate_limit"))
		acp_client_fail(client, ACP_FAULT_QUOTA, error, "is at its rate limit: %s", why);
	else
		acp_client_fail(client, ACP_FAULT_OTHER, error, "reports an error: %s", why);
}

bool acp_client_has_reply(const AcpClient *client, int id)
{
	return g_hash_table_contains(client->replies, GINT_TO_POINTER(id));
}

char *acp_client_take_reply(AcpClient *client, int id, GError **error)
{
	g_autofree char *reply = NULL;
	Raw result;

	g_hash_table_steal_extended(client->replies, GINT_TO_POINTER(id), NULL, (void **)&reply);
	result = raw_get(raw_of(reply), "result");
	if (!result.text)
		take_refusal(client, raw_get(raw_of(reply), "error"), error);
	return raw_copy(result);
}

char *acp_client_call(AcpClient *client, const char *method, const char *params, GError **error)
{
	const AcpSetup *setup = &client->setup;
	gint64 deadline = g_get_monotonic_time() + setup->start_seconds * G_TIME_SPAN_SECOND;
	int id = acp_client_send(client, method, params);

	while (!acp_client_has_reply(client, id)) {
		if (setup->may_go_on && !setup->may_go_on(setup->data)) {
			error_set(error, ERR_CANCELLED, "the job was stopped");
			return NULL;
		}
		/* Within a turn, the turn's own limit holds for the agent as a whole. */
		if (g_get_monotonic_time() > deadline && !client->broken && !client->in_turn)
			acp_client_fail(
				client, ACP_FAULT_OTHER, &client->broken,
				"did not answer '%s' within %d s; run its 'command' by hand "
				"to see why, or raise its 'start_seconds'",
				method, setup->start_seconds);
		else if (g_get_monotonic_time() > deadline)
			break;
		if (!acp_client_pump(client, error))
			return NULL;
	}
	return acp_client_take_reply(client, id, error);
}

/* ---- Starting ---- */

static bool take_greeting(AcpClient *client, Raw result, GError **error)
{
	Raw can = raw_get(result, "agentCapabilities"), info = raw_get(result, "agentInfo");
	g_autofree char *name = raw_string(raw_get(info, "name"));
	g_autofree char *version = raw_string(raw_get(info, "version"));

	client->title = name ? g_strjoin(" ", name, version, NULL) : NULL;
	client->can_load = raw_is(raw_get(can, "loadSession"), "true");
	client->can_resume =
		raw_kind(raw_get(raw_get(can, "sessionCapabilities"), "resume")) == '{';
	client->can_steer =
		raw_is(raw_get(raw_get(raw_get(result, "_meta"), "steering"), "supported"), "true");
	return raw_is(raw_get(result, "protocolVersion"), "1") ||
	       acp_client_fail(client, ACP_FAULT_OTHER, error,
			       "does not speak version 1 of the Agent Client Protocol; install a "
			       "release that does");
}

bool acp_client_start(AcpClient *client, GError **error)
{
	AcpSetup *setup = &client->setup;
	g_autofree char *result = NULL;

	if (setup->tools &&
	    !(client->endpoint = acp_endpoint_new(
		      setup->tools, setup->launch.config->limits.request_bytes, error)))
		return false;
	setup->launch.key = client->endpoint ? acp_endpoint_key(client->endpoint) : NULL;
	client->process = acp_process_start(&setup->launch, error);
	result = client->process ? acp_client_call(client, "initialize", greeting, error) : NULL;
	return result && take_greeting(client, raw_of(result), error);
}
