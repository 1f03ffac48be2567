#include "config/change.h"

#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/textfile.h"
#include "config/group.h"
#include "config/schema/builtins.h"
#include "config/schema/keys.h"
#include "config/settings.h"
#include "json/jsonc.h"
#include "json/loose.h"

#define NAME_PATTERN "^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}\\z"

/* All of `text` as strict JSON, or NULL. */
static char *read_json(const char *text)
{
	const char *end = loose_past(text);

	return end && text_is_blank(end) ? loose_copy(text) : NULL;
}

/* A fraction as people write it, such as ".7" or "0,7", as JSON; or NULL. */
static char *read_fraction(const char *typed)
{
	g_autofree char *text = g_strdelimit(g_strstrip(g_strdup(typed)), ",", '.');
	char number[G_ASCII_DTOSTR_BUF_SIZE];

	if (!g_regex_match_simple("^[+-]?(\\d+\\.?\\d*|\\.\\d+)\\z", text, G_REGEX_RAW, 0))
		return NULL;
	return g_strdup(
		g_ascii_formatd(number, sizeof number, "%.15g", g_ascii_strtod(text, NULL)));
}

/* Where a string is wanted, what looks like a number or a constant is still one. */
static char *read_typed(const Field *field, const char *typed, GError **error)
{
	bool is_list = field && field->type == FIELD_STRINGS;
	bool wants_text = is_list || (field && field->type == FIELD_STRING);
	bool is_fraction = field && field->type == FIELD_DOUBLE;
	g_autofree char *json = (is_fraction ? read_fraction(typed) : NULL) ?: read_json(typed);
	g_autoptr(GString) out = g_string_new(NULL);

	if (!json &&
	    (*typed == '{' ? !wants_text : *typed == '[' && g_str_has_suffix(typed, "]"))) {
		error_set(
			error, ERR_INVALID,
			"the value is no JSON; put strings in double quotes, as in [\"a\", \"b\"]");
		return NULL;
	}
	if (json && (!wants_text || strchr("\"[", *json) || g_str_equal(typed, "null")))
		g_string_append(out, json);
	else
		json_quote(out, typed, -1);
	return g_strdup_printf(is_list && *out->str == '"' ? "[%s]" : "%s", out->str);
}

/* Makes the relative paths in the JSON text `value` start at `folder`. */
static char *anchor(const char *value, const char *folder)
{
	g_autoptr(json_object) json = json_parse(value, -1, NULL);

	for (gsize i = 0; i < MAX(json_length(json), 1); i++) {
		json_object *item = json_length(json) ? json_object_array_get_idx(json, i) : json;
		const char *path = json_object_get_string(item);
		g_autofree char *whole = NULL;

		if (!json_object_is_type(item, json_type_string) || strchr("/~", *path))
			continue;
		whole = g_canonicalize_filename(path, folder);
		json_object_set_string(item, whole);
	}
	return g_strdup(json_text(json));
}

static bool is_same(json_object *a, json_object *b)
{
	if (json_object_is_type(a, json_type_double) || json_object_is_type(b, json_type_double))
		return json_object_get_double(a) == json_object_get_double(b) &&
		       !json_object_is_type(a, json_type_string);
	return json_object_equal(a, b);
}

/* The choice with `value` at its front. An element that it has already keeps its spelling. */
static char *choose(json_object *choice, const char *value)
{
	g_autoptr(json_object) chosen = json_parse(value, -1, NULL);
	g_autoptr(GString) rest = g_string_new(NULL);

	for (gsize i = 0; i < json_length(choice); i++) {
		json_object *item = json_object_array_get_idx(choice, i);

		if (is_same(item, chosen))
			value = json_text(item);
		else
			g_string_append_printf(rest, ",%s", json_text(item));
	}
	return g_strdup_printf("[%s%s]", value, rest->str);
}

static bool check_tunable(const SettingKey *key, const char *dotted, json_object *merged,
			  GError **error)
{
	guint depth = g_strv_length(key->path);

	if (!key->field || !key->field->tunable)
		return error_set(
			error, ERR_DENIED,
			"'%s' is not tunable; the owner can change it with 'geselle config "
			"set'",
			dotted);
	/* Only a map puts a name between a section and a key, and setting one would make an entry.
	 */
	if (depth > 2 && !key_look_up(key, depth - 1, merged))
		return error_set(error, ERR_NOT_FOUND,
				 "there is no '%s' in '%s'; config_get lists what there is",
				 key->path[depth - 2], key->path[depth - 3]);
	return true;
}

static bool check_value(const char *typed, GError **error)
{
	if (strlen(typed) > LAYER_MAX_BYTES || !g_utf8_validate(typed, -1, NULL))
		return error_set(error, ERR_INVALID, "a value is UTF-8 text of up to %d bytes",
				 LAYER_MAX_BYTES);
	return (!strstr(typed, SETTINGS_HIDDEN) && !strstr(typed, MASK_PREFIX)) ||
	       error_set(error, ERR_INVALID,
			 "the value has a part that a listing hid, which would be lost; give it "
			 "whole");
}

static bool rewrite(ConfigLayer *layer, Strings path, const char *value, GError **error)
{
	char *text = jsonc_set(layer->text, path, value, error);

	if (!text)
		return layer_blame(layer, NULL, error);
	text_take(&layer->text, text);
	return true;
}

/* The file's own spelling of a key serves to remove it, so that a misspelt one can go too. */
static bool remove_as_written(ConfigLayer *layer, const char *dotted)
{
	guint line;
	g_auto(GStrv) path = jsonc_trace(layer->text, dotted, &line);
	g_autofree char *found = strv_join((Strings)path, ".");

	return line && g_str_equal(found, dotted) && rewrite(layer, (Strings)path, NULL, NULL);
}

static bool apply(GPtrArray *layers, ConfigLayer *layer, const ConfigEdit *edit,
		  const ConfigChange *change, GError **error)
{
	g_autoptr(json_object) merged = builtins_merge(layers, layer, error);
	g_autofree char *value = NULL;
	g_auto(SettingKey) key = { 0 };
	json_object *old;

	if (!merged)
		return false;
	if (!edit->value && !change->tunable_only && remove_as_written(layer, edit->key))
		return true;
	if (!key_parse(edit->key, &key, error) ||
	    (change->tunable_only && !check_tunable(&key, edit->key, merged, error)))
		return false;
	if (!edit->value)
		return rewrite(layer, (Strings)key.path, NULL, error);
	if (!check_value(edit->value, error) ||
	    !(value = read_typed(key.field, edit->value, error)))
		return false;
	if (change->folder && key.field && key.field->path)
		text_take(&value, anchor(value, change->folder));
	old = key_look_up(&key, G_MAXUINT, merged);
	if (json_length(old) > 0 && key.field && !record_takes_list(key.field) && *value != '[' &&
	    !g_str_equal(value, "null"))
		text_take(&value, choose(old, value));
	return rewrite(layer, (Strings)key.path, value, error);
}

static ConfigLayer *find_layer(GPtrArray *layers, const ConfigChange *change, GError **error)
{
	const char *name = change->project;
	bool makes_one = false;

	for (const ConfigEdit *edit = change->edits; edit->key; edit++)
		makes_one |= edit->value && strv_has(STRINGS("root", "roots"), edit->key);
	if (!makes_one || change->tunable_only || layers_find(layers, name, NULL)) {
		ConfigLayer *layer = layers_find(layers, name, error);

		if (!layer && !change->tunable_only)
			g_prefix_error(error, "a new project begins by setting its 'root'; ");
		return layer;
	}
	if (!g_regex_match_simple(NAME_PATTERN, name, G_REGEX_RAW, 0))
		error_set(error, ERR_INVALID,
			  "a project's name is up to 64 letters, digits, '_', '.' and '-'");
	else if (layers->len > LAYERS_MAX_PROJECTS)
		error_set(error, ERR_LIMIT, "there are %d projects already; remove some",
			  LAYERS_MAX_PROJECTS);
	else
		return layers_add(layers, name, "");
	return NULL;
}

static bool check_revision(const GPtrArray *layers, const char *revision, GError **error)
{
	g_autofree char *current = layers_revision(layers);

	return !revision || g_str_equal(revision, current) ||
	       error_set(
		       error, ERR_CONFLICT,
		       "revision '%.40s' is stale: the files have changed since; read the settings "
		       "again, and repeat the change if it still fits",
		       revision);
}

bool config_vet(const Config *config, ConfigVet vet, GError **error)
{
	const GPtrArray *all = config->group->plain;

	for (guint i = 0; i < all->len; i++) {
		if (!vet(all->pdata[i], error))
			return false;
	}
	return true;
}

/* An editor takes no lock, so the file is compared once more right before it is replaced. */
static bool save(const ConfigLayer *layer, const char *before, GError **error)
{
	g_autofree char *now = textfile_read(layer->path, LAYER_MAX_BYTES, error);

	if (!now || g_str_equal(layer->text, now))
		return now;
	if (!g_str_equal(now, before))
		return error_set(error, ERR_CONFLICT, "%s has just been saved; repeat the change",
				 layer->path);
	if (strlen(layer->text) > LAYER_MAX_BYTES)
		return error_set(error, ERR_LIMIT, "%s would be larger than %d bytes; shorten it",
				 layer->path, LAYER_MAX_BYTES);
	return textfile_write(layer->path, layer->text, error);
}

static Config *load_changed(GPtrArray *layers, ConfigVet vet, GError **error)
{
	g_autoptr(Config) config = group_load(layers, error);

	if (config && config_vet(config, vet, error))
		return g_steal_pointer(&config);
	g_prefix_error(error, "nothing is changed: ");
	return NULL;
}

static Config *remove_project(GPtrArray *layers, ConfigLayer *layer, ConfigVet vet, GError **error)
{
	g_autofree char *path = g_strdup(layer->path);
	g_autoptr(Config) config = NULL;

	g_ptr_array_remove(layers, layer);
	config = load_changed(layers, vet, error);
	if (config && unlink(path) < 0) {
		error_set_errno(error, "cannot remove '%s'", path);
		return NULL;
	}
	return g_steal_pointer(&config);
}

static Config *change_locked(const char *path, const ConfigChange *change, ConfigVet vet,
			     GError **error)
{
	g_autoptr(GPtrArray) layers = layers_read(path, error);
	g_autoptr(Config) config = NULL;
	g_autofree char *before = NULL;
	ConfigLayer *layer;

	if (!layers || !check_revision(layers, change->revision, error) ||
	    !(layer = find_layer(layers, change, error)))
		return NULL;
	if (change->removes_project && layer->name)
		return remove_project(layers, layer, vet, error);
	before = g_strdup(layer->text);
	for (const ConfigEdit *edit = change->edits; edit->key; edit++) {
		if (!apply(layers, layer, edit, change, error))
			return NULL;
	}
	config = load_changed(layers, vet, error);
	return config && save(layer, before, error) ? g_steal_pointer(&config) : NULL;
}

Config *config_change(const char *path, const ConfigChange *change, ConfigVet vet, GError **error)
{
	g_autofree char *file = config_locate(path);
	auto_fd int lock = textfile_lock(file, error);

	return lock < 0 ? NULL : change_locked(file, change, vet, error);
}
