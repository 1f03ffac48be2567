#include "dispatch/tasks.h"

#define POLL_MILLISECONDS 2000
#define DAY_MILLISECONDS (G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND)

bool tasks_are_wanted(const Endpoint *endpoint, const Request *request, const Tool *tool)
{
	Raw background = raw_get(raw_get(request->message.params, "arguments"), "background");

	/* A client hides a task from its model, which in the background wants the id at once. */
	return request->stateless && revision_declares_tasks(&request->message) &&
	       strv_has((Strings)endpoint->tools, "job_result") &&
	       !g_str_has_prefix(tool->name, "job_") && !raw_is(background, "true") &&
	       !raw_says(background, "true");
}

/* A job that failed is a tool's error, and that completes a task. */
static const char *status_of(const Client *client)
{
	if (strv_has(STRINGS("done", "failed"), client->job.state))
		return "completed";
	return g_strcmp0(client->job.state, "cancelled") == 0 ? "cancelled" : "working";
}

bool tasks_is_working(const Client *client)
{
	return client->job.state && g_str_equal(status_of(client), "working");
}

static void append_time(GString *out, const char *key, gint64 seconds)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds);
	g_autofree char *text = g_date_time_format_iso8601(time);

	g_string_append_printf(out, "\"%s\":\"%s\",", key, text);
}

void tasks_describe(const Config *config, const Client *client, const GString *receipt,
		    GString *out)
{
	g_string_append_printf(out, "\"taskId\":\"%s\",\"status\":\"%s\",\"statusMessage\":",
			       client->job.id, status_of(client));
	json_quote(out, receipt->str, strcspn(receipt->str, "\n"));
	g_string_append_c(out, ',');
	append_time(out, "createdAt", client->job.created);
	append_time(out, "lastUpdatedAt", client->job.updated);
	g_string_append_printf(out, "\"ttlMs\":%" G_GINT64_FORMAT ",\"pollIntervalMs\":%d,",
			       config->limits.retention_days * DAY_MILLISECONDS, POLL_MILLISECONDS);
}

/* Calls job_control with an `action`, and job_result without. */
static Outcome call_on_job(const Session *session, const Request *request, const char *action,
			   Client *client, GString *text)
{
	g_autoptr(json_object) args = json_object_new_object();
	g_autofree char *id = rpc_copy_param(&request->message, "taskId");

	json_set_string(args, "job_id", id);
	json_set_string(args, "action", action);
	return endpoint_call(session->endpoint, client, NULL, action ? "job_control" : "job_result",
			     args, g_string_truncate(text, 0));
}

/* Fills in the job and the receipt of the task that a request names, or appends the error. */
static RpcCode look_up(const Session *session, const Request *request, Client *client,
		       GString *receipt, GString *out)
{
	const RpcMessage *message = &request->message;
	g_autofree char *id = rpc_copy_param(message, "taskId");

	if (!revision_declares_tasks(message))
		return rpc_error(out, message->id, RPC_MISSING_CAPABILITY,
				 "{\"requiredCapabilities\":{\"extensions\":{\"" MCP_TASKS
				 "\":{}}}}",
				 "the request must declare the extension '" MCP_TASKS "'");
	if (text_is_blank(id))
		return rpc_error(out, message->id, RPC_INVALID_PARAMS, NULL,
				 "'params.taskId' must be the id of a task");
	call_on_job(session, request, NULL, client, receipt);
	if (!client->job.state)
		return rpc_error(out, message->id, RPC_INVALID_PARAMS, NULL, "%s", receipt->str);
	return RPC_OK;
}

RpcCode tasks_get(Session *session, const Request *request, GString *out)
{
	g_autoptr(GString) receipt = g_string_new(NULL);
	Client client = { 0 };
	RpcCode code = look_up(session, request, &client, receipt, out);

	if (code != RPC_OK)
		return code;
	request_begin_result(request, "complete", out);
	tasks_describe(session->endpoint->config, &client, receipt, out);
	if (g_str_equal(status_of(&client), "completed")) {
		g_string_append(out, "\"result\":{\"resultType\":\"complete\",");
		request_append_content(receipt, g_strcmp0(client.job.state, "failed") == 0, out);
		g_string_append_c(out, '}');
	}
	rpc_end_result(out);
	return RPC_OK;
}

/* A job never asks its client for input, so every answer is one to ignore. */
RpcCode tasks_update(Session *session, const Request *request, GString *out)
{
	g_autoptr(GString) receipt = g_string_new(NULL);
	RpcCode code = look_up(session, request, &(Client){ 0 }, receipt, out);

	return code == RPC_OK ? request_acknowledge(request, out) : code;
}

RpcCode tasks_cancel(Session *session, const Request *request, GString *out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	Client client = { 0 };
	RpcCode code = look_up(session, request, &client, text, out);

	if (code != RPC_OK)
		return code;
	if (tasks_is_working(&client) &&
	    call_on_job(session, request, "cancel", &client, text) == GATE_UNKNOWN)
		return rpc_error(
			out, request->message.id, RPC_INVALID_PARAMS, NULL,
			"this endpoint cannot cancel tasks; add 'job_control' to its tools");
	return request_acknowledge(request, out);
}
