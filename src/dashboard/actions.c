/* What a visitor may do, and doing it: always as a call of a tool, through the gate. */
#include "dashboard/routes.h"

#define DELEGATE "delegate_to_slave"

/* All that the dashboard's buttons and forms call. */
static const char *const actions[] = { DELEGATE,       "job_control",	 "message_send",
				       "message_done", "reload_modules", NULL };

static bool is_owner_logged_in(const Visit *visit)
{
	return !visit->user && visit->exchange->visitor.token;
}

/* The owner who has logged in may also start what `geselle run` could. */
static Endpoint *open_for_jobs(const Visit *visit, const char *name, GError **error)
{
	const Visitor *visitor = &visit->exchange->visitor;

	if (is_owner_logged_in(visit) && g_str_equal(name, "terminal"))
		return visitor_console(visitor, visit->gateway, CONSOLE_STEER, error);
	return visitor_endpoint(visitor, visit->gateway, name, error);
}

static void add_endpoints(const Visit *visit, json_object *list)
{
	g_auto(GStrv) names = record_names(visit->config->endpoints);

	strv_foreach(name, names) {
		g_autoptr(Endpoint) endpoint = open_for_jobs(visit, *name, NULL);
		g_auto(GStrv) roots = NULL;
		json_object *json;

		if (!endpoint || !strv_has((Strings)endpoint->tools, DELEGATE))
			continue;
		strv_foreach(root, endpoint->caller->roots) {
			g_autofree char *shown = path_abbreviate(*root);

			strv_add(&roots, shown);
		}
		json = json_append_object(list);
		json_set_string(json, "name", *name);
		json_set_strings(json, "slaves", (Strings)endpoint->caller->slaves);
		json_set_strings(json, "roots", (Strings)roots);
	}
}

json_object *route_visitor(const Visit *visit, GError **error)
{
	json_object *json = json_object_new_object();

	json_set_string(json, "user", visit->exchange->visitor.user);
	json_set_bool(json, "owner", !visit->user);
	json_set_bool(json, "logged_in", visit->exchange->visitor.token);
	json_set_string(json, "version", GESELLE_VERSION);
	add_endpoints(visit, json_add_array(json, "endpoints"));
	return json;
}

/* A console has no roots, so a new job comes in by an endpoint, as a master's does. */
static Endpoint *choose_endpoint(const Visit *visit, const char *tool, GError **error)
{
	const char *name = json_get_string(visit->body, "endpoint");

	if (!tool || !strv_has(actions, tool)) {
		error_set_unknown(error, "action", tool ? tool : "", actions);
		return NULL;
	}
	if (visit->user && g_str_equal(tool, "reload_modules")) {
		error_set(error, ERR_DENIED,
			  "only the gateway's owner may do this; log in as such");
		return NULL;
	}
	if (name && g_str_equal(tool, DELEGATE))
		return open_for_jobs(visit, name, error);
	return visitor_console(&visit->exchange->visitor, visit->gateway, CONSOLE_STEER, error);
}

/* Whether a delegation was answered with the receipt of an earlier one, which nobody had fetched.
 */
static bool is_old_receipt(const Client *client)
{
	return client->job.is_repeat && client->job.state &&
	       strv_has(STRINGS("done", "failed", "cancelled"), client->job.state);
}

json_object *route_call(const Visit *visit, GError **error)
{
	const char *tool = json_get_string(visit->body, "tool");
	g_autoptr(Endpoint) endpoint = choose_endpoint(visit, tool, error);
	json_object *args = json_get(visit->body, "arguments", json_type_object), *json;
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GError) failure = NULL;
	const Client fresh = { .name = "dashboard", .failure = &failure };
	Client client = fresh;

	if (!endpoint)
		return NULL;
	/* Nothing would end the wait when the browser leaves. */
	if (args)
		json_object_object_del(args, "wait_seconds");
	endpoint_call(endpoint, &client, NULL, tool, args, out);
	if (is_old_receipt(&client)) {
		client = fresh;
		endpoint_call(endpoint, &client, NULL, tool, args, g_string_truncate(out, 0));
	}
	/* The receipt of a job that was cancelled, or has failed, is no failure of the action. */
	if (failure && !(*client.job.id && error_is(failure, ERR_FAILED))) {
		failure->code = ERR_INVALID;
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	json = json_object_new_object();
	json_set_string(json, "text", out->str);
	json_set_string(json, "job", client.job.id);
	json_set_string(json, "state", client.job.state);
	json_set_bool(json, "failed", failure);
	json_set_bool(json, "repeat", client.job.is_repeat);
	return json;
}
