/* The settings for the dashboard: their rows, and the kinds of entries that they have. */
#include "dashboard/settings.h"

#include "config/schema/builtins.h"
#include "config/schema/keys.h"
#include "config/schema/schema.h"
#include "tools/settings.h"

typedef struct {
	const Config *config, *central;
	bool logged_in;
	json_object *built_in;
	GHashTable *rows; /* a key to its row, which the response owns */
	json_object *kinds;
} SettingsPage;

/* Text for a model, in which brackets and addresses are only words. */
static bool is_prose(const Field *field)
{
	return g_str_equal(field->name, "system_prompt");
}

static void describe_field(const Field *field, json_object *json)
{
	json_set_string(json, "name", field->name);
	json_set_string(json, "type", is_prose(field) ? "prose" : settings_type(field));
	json_set_strings(json, "choices", field->choices);
	json_set_string(json, "doc", field->doc);
	json_set_bool(json, "required", field->required);
	json_set_bool(json, "path", field->path);
	json_set_bool(json, "secret", field->secret_name);
	json_set_bool(json, "command", field->confidential);
}

static void describe_row(const Setting *row, json_object *json)
{
	describe_field(row->field, json);
	json_set_string(json, "key", row->key);
	json_set_string(json, "value", row->value);
	json_set_strings(json, "alternatives", (Strings)row->alternatives);
	json_set_string(json, "origin", row->origin);
	json_set_bool(json, "central", row->central);
	json_set_bool(json, "tunable", row->field->tunable);
	json_set_bool(json, "restart", row->field->restart);
}

/* Whether a layer beneath the one that is shown has the entry, so that only `null` removes it. */
static bool is_inherited(const SettingsPage *page, const char *kind, const char *name)
{
	g_autofree char *key = g_strconcat(kind, ".", name, NULL);
	g_auto(GStrv) path = g_strsplit(kind, ".", -1);
	g_autoptr(GPtrArray) central =
		page->config->project ? settings_list(page->central, key, NULL) : NULL;
	json_object *map = page->built_in;

	strv_foreach(part, path)
		map = json_object_object_get(map, *part);
	return central || json_object_object_get(map, name);
}

static void describe_kind(const SettingsPage *page, const char *key, const Field *field,
			  const GPtrArray *map)
{
	json_object *json = json_append_object(page->kinds);
	json_object *fields = json_add_array(json, "fields");
	json_object *entries = json_add_array(json, "entries");
	g_auto(GStrv) names = record_names(map);
	g_auto(SettingKey) parsed = { 0 };

	json_set_string(json, "key", key);
	json_set_string(json, "doc", field->doc);
	json_set_bool(json, "central", key_parse(key, &parsed, NULL) && parsed.central);
	json_set_bool(json, "testable", settings_can_test(key));
	for (const Field *inner = field->record->fields; inner->name; inner++)
		describe_field(inner, json_append_object(fields));
	strv_foreach(name, names) {
		json_object *entry = json_append_object(entries);

		json_set_string(entry, "name", *name);
		json_set_bool(entry, "inherited", is_inherited(page, key, *name));
	}
}

static void add_absent_paths(Strings paths, json_object *row)
{
	g_auto(GStrv) absent = NULL;

	strv_foreach(path, paths) {
		g_autofree char *shown = path_abbreviate(*path);

		if (!g_file_test(*path, G_FILE_TEST_EXISTS))
			strv_add(&absent, shown);
	}
	json_set_strings(row, "absent", (Strings)absent);
}

static void add_absent_secrets(const Config *config, Strings names, json_object *row)
{
	g_auto(GStrv) absent = NULL;

	strv_foreach(name, names) {
		if (settings_is_name(config, *name) && !config_secret(config, *name, NULL))
			strv_add(&absent, *name);
	}
	json_set_strings(row, "absent", (Strings)absent);
}

/* A listing hides parts of addresses, and with those gone a prompt could not be edited. */
static void show_whole(const char *text, json_object *row)
{
	g_autoptr(GString) quoted = g_string_new(NULL);

	json_quote(quoted, text, -1);
	json_set_string(row, "value", quoted->str);
}

/* Adds what only the configuration as it was read can tell. */
static bool complete(void *data, const char *key, const Field *field, const void *member)
{
	const SettingsPage *page = data;
	json_object *row = g_hash_table_lookup(page->rows, key);
	const char *text = field->type == FIELD_STRING ? *(char *const *)member : NULL;
	g_auto(GStrv) secrets = schema_secret_names(field, member);

	if (field->type == FIELD_MAP)
		describe_kind(page, key, field, *(GPtrArray *const *)member);
	if (!row)
		return true;
	if (field->path)
		add_absent_paths(field->type == FIELD_STRINGS ? *(const Strings *)member
							      : STRINGS(text),
				 row);
	else if (secrets)
		add_absent_secrets(page->config, (Strings)secrets, row);
	else if (text && is_prose(field) && page->logged_in)
		show_whole(text, row);
	return true;
}

char *settings_find_problem(const Config *config)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Config) saved = settings_load(config->path, &error);

	return saved && config_may_follow(saved, config, &error) ? NULL : g_strdup(error->message);
}

static void add_projects(const Config *central, json_object *list)
{
	g_auto(GStrv) names = config_projects(central);

	strv_foreach(name, names) {
		g_autoptr(Config) project = config_for_project(central, *name, NULL);
		json_object *json = json_append_object(list);

		json_set_string(json, "name", *name);
		json_set_strings(json, "folders", (Strings)project->root);
		add_absent_paths((Strings)project->root, json);
	}
}

static void add_secret_names(const Config *config, json_object *json)
{
	g_autofree void **names = g_hash_table_get_keys_as_array(config->secrets, NULL);

	json_set_strings(json, "secrets", (Strings)names);
}

static json_object *describe(const Visit *visit, const Config *config, const GPtrArray *rows)
{
	g_autofree char *path = path_abbreviate(config->path);
	g_autofree char *problem = settings_find_problem(visit->config);
	g_autoptr(json_object) built_in = json_parse(config_builtins, -1, NULL);
	g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
	json_object *json = json_object_new_object(), *list = json_add_array(json, "rows");
	SettingsPage page = { .config = config,
			      .central = visit->config,
			      .logged_in = visit->exchange->visitor.token,
			      .built_in = built_in,
			      .rows = by_key,
			      .kinds = json_add_array(json, "kinds") };

	json_set_string(json, "revision", config->revision);
	json_set_string(json, "path", path);
	json_set_string(json, "problem", problem);
	add_projects(visit->config, json_add_array(json, "projects"));
	add_secret_names(config, json);
	for (guint i = 0; i < rows->len; i++) {
		const Setting *row = rows->pdata[i];
		json_object *described = json_append_object(list);

		describe_row(row, described);
		g_hash_table_insert(by_key, row->key, described);
	}
	record_walk(&config_record, config, "", complete, &page);
	return json;
}

json_object *route_settings(const Visit *visit, GError **error)
{
	g_autoptr(Config) config =
		config_for_project(visit->config, visit_text(visit, "project"), error);
	g_autoptr(GPtrArray) rows = config ? settings_list(config, NULL, error) : NULL;

	return rows ? describe(visit, config, rows) : NULL;
}
