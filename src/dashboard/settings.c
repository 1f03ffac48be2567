/* The settings for the dashboard, and changing them. */
#include "tools/settings.h"
#include "dashboard/routes.h"

static void describe_row(const Setting *row, json_object *json)
{
	const Field *field = row->field;

	json_set_string(json, "key", row->key);
	json_set_string(json, "value", row->value);
	json_set_strings(json, "alternatives", (Strings)row->alternatives);
	json_set_string(json, "origin", row->origin);
	json_set_bool(json, "central", row->central);
	json_set_string(json, "type", settings_type(field));
	json_set_strings(json, "choices", field->choices);
	json_set_string(json, "doc", field->doc);
	json_set_bool(json, "tunable", field->tunable);
	json_set_bool(json, "restart", field->restart);
}

/* Why an edit of the files is not in force; NULL when they are. */
static char *find_problem(const Config *config)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Config) saved = settings_load(config->path, &error);

	return saved ? NULL : g_strdup(error->message);
}

static json_object *describe(const Config *config, const GPtrArray *rows)
{
	g_autofree char *path = path_abbreviate(config->path), *problem = find_problem(config);
	g_auto(GStrv) projects = config_projects(config);
	json_object *json = json_object_new_object(), *list = json_add_array(json, "rows");

	json_set_string(json, "revision", config->revision);
	json_set_string(json, "path", path);
	json_set_string(json, "problem", problem);
	json_set_strings(json, "projects", (Strings)projects);
	for (guint i = 0; i < rows->len; i++)
		describe_row(rows->pdata[i], json_append_object(list));
	return json;
}

json_object *route_settings(const Visit *visit, GError **error)
{
	g_autoptr(Config) config =
		config_for_project(visit->config, visit_text(visit, "project"), error);
	g_autoptr(GPtrArray) rows = config ? settings_list(config, NULL, error) : NULL;

	return rows ? describe(config, rows) : NULL;
}

/*
 * Responds with the new revision. It takes config_set's path and not the tool, which as a part of
 * MCP reaches only the tunable keys, whoever calls it.
 */
json_object *route_change_setting(const Visit *visit, GError **error)
{
	const ConfigEdit edits[] = {
		{ json_get_string(visit->body, "key"), json_get_string(visit->body, "value") },
		{ 0 },
	};
	const ConfigChange change = { .edits = edits,
				      .project = json_get_string(visit->body, "project"),
				      .revision = json_get_string(visit->body, "revision"),
				      .tunable_only = !visit->exchange->visitor.token };
	g_autoptr(Config) changed = NULL;

	if (!edits->key || !change.revision) {
		error_set(error, ERR_INVALID, "'key' or 'revision' is missing; reload the page");
		return NULL;
	}
	changed = settings_change(visit->config->path, visit->services, &change, error);
	return changed ? json_object_new_string(changed->revision) : NULL;
}
