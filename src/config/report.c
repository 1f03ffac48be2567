#include "config/report.h"

#include "config/settings.h"

bool config_report_settings(const Config *config, const char *key, GString *out, GError **error)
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

void config_report_change(const Config *changed, const ConfigChange *change, const char *here,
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
