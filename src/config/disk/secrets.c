#include "config/disk/secrets.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/mask.h"
#include "base/textfile.h"
#include "config/disk/layers.h"
#include "json/jsonc.h"

char *secrets_locate(const char *config_path)
{
	g_autofree char *folder = g_path_get_dirname(config_path);

	return g_build_filename(folder, "secrets.json", NULL);
}

/* The name is not quoted, for what stands in its place by mistake is often the value. */
bool secrets_check_name(const char *name, GError **error)
{
	return g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]{0,63}\\z", name, G_REGEX_RAW, 0) ||
	       error_set(error, ERR_INVALID,
			 "a secret's name must be like a variable's; use up to 64 letters, digits "
			 "and '_', such as API_TOKEN");
}

bool secrets_check(const char *name, const char *value, GError **error)
{
	if (!secrets_check_name(name, error))
		return false;
	if (!value || !mask_can_hide(value))
		return error_set(error, ERR_INVALID,
				 "secret '%s' could not be masked; make it a string of at least %d "
				 "characters",
				 name, MASK_MIN_BYTES);
	return true;
}

static bool read_secrets(const char *text, GHashTable *secrets, GError **error)
{
	g_autoptr(json_object) json = jsonc_parse(text, error);

	if (!json)
		return false;
	json_object_object_foreach(json, name, value) {
		if (!secrets_check(name, json_get_string(json, name), error))
			return false;
		if (strlen(json_object_get_string(value)) !=
		    (gsize)json_object_get_string_len(value))
			return error_set(error, ERR_INVALID, "secret '%s' holds a NUL; remove it",
					 name);
		g_hash_table_insert(secrets, g_strdup(name),
				    g_strdup(json_object_get_string(value)));
	}
	return true;
}

GHashTable *secrets_load(const char *path, bool *exists, GError **error)
{
	g_autoptr(GHashTable) secrets =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree char *text = NULL;
	struct stat status;

	if (stat(path, &status) == 0 && status.st_mode & (S_IRWXG | S_IRWXO)) {
		error_set(error, ERR_DENIED, "other users can read %s; run: chmod 600 %s", path,
			  path);
		return NULL;
	}
	text = layers_read_text(path, error);
	if (!text)
		return NULL;
	if (exists)
		*exists = *text;
	if (!read_secrets(text, secrets, error)) {
		g_prefix_error(error, "%s: ", path);
		return NULL;
	}
	return g_steal_pointer(&secrets);
}

static bool write_secrets(const char *path, GHashTable *secrets, GError **error)
{
	g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(secrets), (GCompareFunc)strcmp);
	g_autoptr(GString) text = g_string_new("{");
	g_autofree char *real = realpath(path, NULL); /* a link to the file stays one */

	for (GList *name = names; name; name = name->next) {
		json_quote(g_string_append(text, name->prev ? ",\n  " : "\n  "), name->data, -1);
		json_quote(g_string_append(text, ": "), g_hash_table_lookup(secrets, name->data),
			   -1);
	}
	g_string_append(text, "\n}\n");
	if (text->len > LAYER_MAX_BYTES)
		return error_set(error, ERR_LIMIT,
				 "%s would grow past 1 MiB; remove a secret first", path);
	return g_file_set_contents_full(
		real ? real : path, text->str, text->len,
		G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}

bool secrets_change(const char *path, const char *name, const char *value, bool replace,
		    GError **error)
{
	g_autoptr(GHashTable) secrets = NULL;
	auto_fd int lock = -1;

	if (value ? !secrets_check(name, value, error) : !secrets_check_name(name, error))
		return false;
	lock = textfile_lock(path, error);
	secrets = lock < 0 ? NULL : secrets_load(path, NULL, error);
	if (!secrets)
		return false;
	if (value && !replace && g_hash_table_contains(secrets, name))
		return error_set(error, ERR_CONFLICT,
				 "secret '%s' exists, and its value would be lost; run 'geselle "
				 "secret remove %s' first",
				 name, name);
	if (value)
		g_hash_table_insert(secrets, g_strdup(name), g_strdup(value));
	else if (!g_hash_table_remove(secrets, name))
		return error_set(error, ERR_NOT_FOUND,
				 "there is no such secret in %s; see 'geselle secret list'", path);
	return write_secrets(path, secrets, error);
}
