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
