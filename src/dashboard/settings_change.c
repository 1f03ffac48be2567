/* Changing a setting, removing a project and storing a secret. */
#include "config/disk/secrets.h"
#include "dashboard/settings.h"
#include "tools/settings.h"

/*
 * Responds with the new revision. It takes config_set's path and not the tool, which as a part of
 * MCP reaches only the tunable keys, whoever calls it.
 */
static json_object *commit(const Visit *visit, ConfigChange change, GError **error)
{
	g_autofree char *problem = settings_find_problem(visit->config);
	g_autoptr(Config) changed = NULL;

	change.project = json_get_string(visit->body, "project");
	change.revision = json_get_string(visit->body, "revision");
	change.tunable_only = !visit->exchange->visitor.token;
	/* The page has the revision in force, which would be stale until the file is mended. */
	if (problem)
		error_set(error, ERR_CONFLICT, "nothing can be saved until a file is corrected: %s",
			  problem);
	else if (!change.revision)
		error_set(error, ERR_INVALID, "'revision' is missing; reload the page");
	else
		changed = settings_change(visit->config->path, visit->services, &change, error);
	return changed ? json_object_new_string(changed->revision) : NULL;
}

static const char *need(const Visit *visit, const char *name, GError **error)
{
	const char *text = json_get_string(visit->body, name);

	if (!text)
		error_set(error, ERR_INVALID, "'%s' is missing; reload the page", name);
	return text;
}

json_object *route_change_setting(const Visit *visit, GError **error)
{
	const ConfigEdit edits[] = {
		{ need(visit, "key", error), json_get_string(visit->body, "value") },
		{ 0 },
	};

	return edits->key ? commit(visit, (ConfigChange){ .edits = edits }, error) : NULL;
}

json_object *route_remove_project(const Visit *visit, GError **error)
{
	const ConfigEdit none[] = { { 0 } };

	if (!visit_check_log_in(visit, error) || !need(visit, "project", error))
		return NULL;
	return commit(visit, (ConfigChange){ .edits = none, .removes_project = true }, error);
}

/* A secret that exists stays, unless the request says `replace`. */
json_object *route_store_secret(const Visit *visit, GError **error)
{
	g_autofree char *path = secrets_locate(visit->config->path);
	const char *name, *value;

	if (!visit_check_log_in(visit, error) || !(name = need(visit, "name", error)) ||
	    !(value = need(visit, "value", error)) ||
	    !secrets_change(path, name, value, json_get_bool(visit->body, "replace"), error) ||
	    !gateway_reload(visit->gateway, NULL, error))
		return NULL;
	return json_object_new_string(name);
}
