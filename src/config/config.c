#include "config/config.h"

#include "base/error.h"
#include "config/schema.h"
#include "config/secrets.h"

static bool check_name(const GPtrArray *map, const char *kind, const char *name, GError **error)
{
	g_auto(GStrv) names = record_names(map);

	return !name || record_find(map, name) ||
	       error_set_unknown(error, kind, name, (Strings)names);
}

static bool check_slave(const Config *config, const SlaveConfig *slave, GError **error)
{
	if (slave->backend && slave->backends)
		return error_set(error, ERR_INVALID,
				 "slave '%s' has both 'backend' and 'backends'; keep one",
				 slave->name);
	strv_foreach(name, slave->backends) {
		if (!check_name(config->backends, "backend", *name, error))
			return false;
	}
	return check_name(config->backends, "backend", slave->backend, error);
}

static bool check_backend(const BackendConfig *backend, GError **error)
{
	const char *scheme = g_uri_peek_scheme(backend->url);

	return (scheme && strv_has(STRINGS("http", "https"), scheme)) ||
	       error_set(error, ERR_INVALID,
			 "'backends.%s.url' is no http address; write it like "
			 "\"http://127.0.0.1:1234/v1\"",
			 backend->name);
}

static bool check_references(const Config *config, GError **error)
{
	for (guint i = 0; i < config->backends->len; i++) {
		if (!check_backend(config->backends->pdata[i], error))
			return false;
	}
	for (guint i = 0; i < config->slaves->len; i++) {
		if (!check_slave(config, config->slaves->pdata[i], error))
			return false;
	}
	return check_name(config->locate.presets, "preset", config->locate.preset, error);
}

static bool read_layers(Config *config, GError **error)
{
	g_autoptr(json_object) merged = json_parse(config_builtins, -1, NULL);
	g_autofree char *folder = g_path_get_dirname(config->path);
	g_autoptr(json_object) own =
		json_parse_typed(text_is_blank(config->source) ? "{}" : config->source, -1, error);

	if (!own)
		return false;
	if (!json_object_is_type(own, json_type_object))
		return error_set(error, ERR_INVALID, "expected an object, like {\"roots\": [...]}");
	json_merge(merged, own);
	return record_read(&config_record, merged, folder, config, error) &&
	       check_references(config, error);
}

/* The environment supplies a secret only when the configuration names it. */
static bool adopt_variables(Config *config, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (guint i = 0; i < config->backends->len; i++)
		g_ptr_array_add(names,
				((BackendConfig *)config->backends->pdata[i])->api_key_secret);
	for (guint i = 0; i < config->slaves->len; i++)
		g_ptr_array_add(names, ((SlaveConfig *)config->slaves->pdata[i])->api_key_secret);
	for (guint i = 0; i < config->endpoints->len; i++) {
		strv_foreach(name, ((EndpointConfig *)config->endpoints->pdata[i])->secrets)
			g_ptr_array_add(names, (char *)*name);
	}
	g_ptr_array_add(names, config->web.brave_key_secret);
	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i], *value = name ? g_getenv(name) : NULL;

		if (text_is_blank(value) || g_hash_table_contains(config->secrets, name))
			continue;
		if (!secrets_check(name, value, error))
			return false;
		g_hash_table_insert(config->secrets, g_strdup(name), g_strdup(value));
	}
	return true;
}

/*
 * A file named with --config may lie within a project, so only it and its secrets are closed.
 * The default places are closed whole, whichever configuration runs.
 */
static void close_own_paths(Config *config, const char *secrets)
{
	g_autofree char *home = g_build_filename(g_get_user_config_dir(), "geselle", NULL);
	g_autofree char *state = g_build_filename(g_get_user_state_dir(), "geselle", NULL);

	if (!config->state_dir)
		config->state_dir = g_strdup(state);
	strv_foreach(path, STRINGS(config->path, secrets, config->state_dir, home, state))
		strv_add(&config->closed, *path);
}

Config *config_parse(const char *path, const char *source, GError **error)
{
	g_autoptr(Config) config = g_atomic_rc_box_new0(Config);
	g_autofree char *secrets = NULL;

	config->path = config_locate(path);
	config->source = g_strdup(source);
	if (!read_layers(config, error)) {
		g_prefix_error(error, "%s: ", config->path);
		return NULL;
	}
	secrets = secrets_locate(config->path);
	config->secrets = secrets_load(secrets, error);
	if (!config->secrets || !adopt_variables(config, error))
		return NULL;
	config->masker = mask_new(config->secrets);
	close_own_paths(config, secrets);
	return g_steal_pointer(&config);
}

Config *config_load(const char *path, GError **error)
{
	g_autofree char *file = config_locate(path);
	g_autofree char *source = NULL;
	gsize length = 0;

	if (g_file_test(file, G_FILE_TEST_EXISTS) &&
	    !g_file_get_contents(file, &source, &length, error))
		return NULL;
	if (source && strlen(source) != length) {
		error_set(error, ERR_INVALID, "%s: the text is not UTF-8; save it as UTF-8", file);
		return NULL;
	}
	return config_parse(file, source ? source : "", error);
}

Config *config_for_folder(const Config *config, const char *folder)
{
	return config_ref(config);
}

char *config_locate(const char *path)
{
	g_autofree char *named =
		path ? path_expand(path)
		     : g_build_filename(g_get_user_config_dir(), "geselle", "config.json", NULL);

	return g_canonicalize_filename(named, NULL);
}

Config *config_ref(const Config *config)
{
	return g_atomic_rc_box_acquire((Config *)config);
}

static void config_clear(void *data)
{
	Config *config = data;

	record_clear(&config_record, config);
	g_free(config->path);
	g_free(config->source);
	g_strfreev(config->closed);
	g_clear_pointer(&config->secrets, g_hash_table_unref);
	g_clear_pointer(&config->masker, mask_unref);
}

void config_unref(Config *config)
{
	g_atomic_rc_box_release_full(config, config_clear);
}

const char *config_secret(const Config *config, const char *name, GError **error)
{
	const char *value = g_hash_table_lookup(config->secrets, name);

	if (!value)
		error_set(error, ERR_NOT_FOUND,
			  "secret '%s' is not set; run 'geselle secret set %s', or export it where "
			  "the gateway starts",
			  name, name);
	return value;
}
