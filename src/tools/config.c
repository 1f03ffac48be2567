/* The tools that read and change the configuration. */
#include "config/report.h"
#include "tools/catalog.h"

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
	if (!config || !config_report_settings(config, text_is_blank(key) ? NULL : key, out, error))
		return false;
	if (!config_is_current(config))
		saved = call->services->load_settings(config->path, &fault);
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
	    !(changed = call->services->change_settings(call->config->path, call->services, &change,
							error)))
		return false;
	config_report_change(changed, &change, call->config->project, out);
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
