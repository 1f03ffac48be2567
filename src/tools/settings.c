/* Reading and changing the configuration. */
#include "tools/settings.h"

#include "toolbox/toolbox.h"
#include "tools/catalog.h"

static bool check_tool_names(const Config *config, GError **error)
{
	g_autoptr(Toolbox) toolbox = toolbox_new(config, catalog_modules(), error);

	return toolbox;
}

Config *settings_load(const char *path, GError **error)
{
	g_autoptr(Config) config = config_load(path, error);

	return config && config_vet(config, check_tool_names, error) ? g_steal_pointer(&config)
								     : NULL;
}

Config *settings_change(const char *path, const Services *services, const ConfigChange *change,
			GError **error)
{
	g_autoptr(GString) report = g_string_new(NULL);
	g_autoptr(Config) config = NULL;

	/* The gateway would refuse the files from then on, and with them every later change. */
	for (const ConfigEdit *edit = change->edits; services && edit->key; edit++) {
		if (!change->tunable_only && g_str_equal(edit->key, "state_dir")) {
			error_set(error, ERR_DENIED,
				  "'state_dir' is in use; stop the gateway, move the folder, and "
				  "run 'geselle config set'");
			return NULL;
		}
	}
	config = config_change(path, change, check_tool_names, error);
	if (config && services && !services->reload(services->gateway, report, error)) {
		g_prefix_error(error, "the change is saved, but not in force: ");
		return NULL;
	}
	return g_steal_pointer(&config);
}

bool settings_show(const Config *config, const char *key, GString *out, GError **error)
{
	g_autoptr(GPtrArray) rows = settings_list(config, key, error);
	g_auto(GStrv) projects = key ? NULL : config_projects(config);
	g_autofree char *names = strv_join((Strings)projects, ", ");

	if (!rows)
		return false;
	g_string_append_printf(out, "revision %s", config->revision);
	if (config->project)
		g_string_append_printf(out, "\nproject %s", config->project);
	if (*names)
		g_string_append_printf(out, "\nprojects: %s", names);
	settings_print(rows, out);
	return true;
}

static void print_rows(const GPtrArray *rows, GString *out)
{
	for (guint i = 0; rows && i < rows->len; i++) {
		const Setting *row = rows->pdata[i];

		if (rows->len == 1 || !g_str_equal(row->origin, "default"))
			settings_print_row(row, out);
		if (row->field->restart)
			g_string_append(out,
					"\nnote: a running gateway takes this up at a restart");
	}
}

void settings_report(const Config *changed, const ConfigChange *change, const char *here,
		     GString *out)
{
	g_autoptr(Config) target = config_for_project(changed, change->project, NULL);
	g_autoptr(Config) own = change->project ? NULL : config_for_project(changed, here, NULL);

	g_string_append_printf(out, "revision %s", changed->revision);
	for (const ConfigEdit *edit = change->edits; edit->key; edit++) {
		g_autoptr(GPtrArray) rows = settings_list(target, edit->key, NULL);
		g_autoptr(GPtrArray) mine = own ? settings_list(own, edit->key, NULL) : NULL;
		const Setting *row = mine && mine->len == 1 ? *mine->pdata : NULL;

		print_rows(rows, out);
		if (row && g_str_equal(row->origin, "project"))
			g_string_append_printf(
				out,
				"\nnote: here %s holds, from project '%s'; name that "
				"project to change it",
				row->value, here);
	}
}

/* The settings name every user's folders and servers, and a change reaches every user's jobs. */
static bool check_owner(const Call *call, GError **error)
{
	return g_str_equal(call->caller->user, OWNER) ||
	       error_set(error, ERR_DENIED, "the settings are the owner's; ask them");
}

static bool run_get(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *project = json_get_string(args, "project"), *key = json_get_string(args, "key");
	g_autoptr(Config) config = NULL;
	g_autoptr(Config) saved = NULL;
	g_autoptr(GError) fault = NULL;

	if (!check_owner(call, error))
		return false;
	config = text_is_blank(project) ? config_ref(call->config)
					: config_for_project(call->config, project, error);
	if (!config || !settings_show(config, text_is_blank(key) ? NULL : key, out, error))
		return false;
	if (!config_is_current(config))
		saved = settings_load(config->path, &fault);
	if (saved)
		config_may_follow(saved, config, &fault);
	if (fault)
		g_string_append_printf(out, "\nwarning: a later edit is not in force: %s",
				       fault->message);
	return true;
}

static bool run_set(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *value = json_get_string(args, "value");
	const char *project = json_get_string(args, "project");
	const ConfigEdit edits[] = {
		{ json_get_string(args, "key"), g_str_equal(value, "null") ? NULL : value },
		{ 0 },
	};
	const ConfigChange change = { .edits = edits,
				      .project = text_is_blank(project) ? NULL : project,
				      .revision = json_get_string(args, "revision"),
				      .tunable_only = true };
	g_autoptr(Config) changed = NULL;

	if (!check_owner(call, error) ||
	    !(changed = settings_change(call->config->path, call->services, &change, error)))
		return false;
	settings_report(changed, &change, call->config->project, out);
	return true;
}

static const Param get_params[] = {
	{ .name = "key",
	  .doc = "Dotted, such as slaves.coder.model, or a section. Default: all.",
	  .aliases = "name path setting" },
	{ .name = "project", .doc = "A project's name. Default: the one that you work in." },
	{ 0 },
};

static const Param set_params[] = {
	{ .name = "key",
	  .required = true,
	  .doc = "Dotted; one that config_get marks as tunable.",
	  .aliases = "name path setting" },
	{ .name = "value",
	  .type = PARAM_VALUE,
	  .required = true,
	  .doc = "The value, as text. \"[1, 2]\" makes a choice; \"null\" removes it." },
	{ .name = "revision", .required = true, .doc = "From the first line of config_get." },
	{ .name = "project", .doc = "Changes this project's file, not the central one." },
	{ 0 },
};

static const Tool tools[] = {
	{ .name = "config_get",
	  .doc = "Show settings: each effective value, where it comes from, and its alternatives.",
	  .params = get_params,
	  .effects = EFFECT_STEERS | EFFECT_UNCAPPED,
	  .run = run_get },
	{ .name = "config_set",
	  .doc = "Change a tunable setting for later jobs: model, reasoning, sampling, token "
		 "limits, timeouts.",
	  .params = set_params,
	  .effects = EFFECT_STEERS | EFFECT_WRITES,
	  .run = run_set },
	{ 0 },
};

const Module config_module = { "config", tools };
