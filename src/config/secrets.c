#include "config/secrets.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/json.h"
#include "base/mask.h"

char *secrets_locate(const char *config_path)
{
	g_autofree char *folder = g_path_get_dirname(config_path);

	return g_build_filename(folder, "secrets.json", NULL);
}

bool secrets_check(const char *name, const char *value, GError **error)
{
	if (!g_regex_match_simple("^[A-Za-z_]\\w{0,63}\\z", name, G_REGEX_RAW, 0))
		return error_set(error, ERR_INVALID,
				 "'%s' cannot name a secret; use letters, digits and '_'", name);
	if (!value || strlen(value) < MASK_MIN_BYTES)
		return error_set(error, ERR_INVALID,
				 "secret '%s' could not be masked; make it a string of at least %d "
				 "characters",
				 name, MASK_MIN_BYTES);
	return true;
}

static bool read_secrets(const char *path, GHashTable *secrets, GError **error)
{
	g_autoptr(json_object) json = NULL;
	g_autofree char *text = NULL;
	gsize length;

	if (!g_file_get_contents(path, &text, &length, error))
		return false;
	json = json_parse_typed(text, length, error);
	if (!json)
		return false;
	if (!json_object_is_type(json, json_type_object))
		return error_set(error, ERR_INVALID, "expected an object of names and values");
	json_object_object_foreach(json, name, value) {
		if (!secrets_check(name, json_get_string(json, name), error))
			return false;
		g_hash_table_insert(secrets, g_strdup(name),
				    g_strdup(json_object_get_string(value)));
	}
	return true;
}

GHashTable *secrets_load(const char *path, GError **error)
{
	g_autoptr(GHashTable) secrets =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct stat status = { 0 };

	if (stat(path, &status) < 0 && errno == ENOENT)
		return g_steal_pointer(&secrets);
	if (status.st_mode & (S_IRWXG | S_IRWXO)) {
		error_set(error, ERR_DENIED, "other users can read %s; run: chmod 600 %s", path,
			  path);
		return NULL;
	}
	if (!read_secrets(path, secrets, error)) {
		g_prefix_error(error, "%s: ", path);
		return NULL;
	}
	return g_steal_pointer(&secrets);
}
