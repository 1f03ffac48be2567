#include "config/disk/layers.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/textfile.h"
#include "json/jsonc.h"
#include "json/record.h"

#define REVISION_DIGITS 12

static void layer_free(void *data)
{
	ConfigLayer *layer = data;

	g_free(layer->name);
	g_free(layer->path);
	g_free(layer->text);
	g_free(layer);
}

static ConfigLayer *append(GPtrArray *layers, const char *name, const char *path, const char *text)
{
	ConfigLayer *layer = g_new(ConfigLayer, 1);

	*layer = (ConfigLayer){ g_strdup(name), g_strdup(path), g_strdup(text) };
	g_ptr_array_add(layers, layer);
	return layer;
}

GPtrArray *layers_new(const char *path, const char *text)
{
	GPtrArray *layers = g_ptr_array_new_with_free_func(layer_free);

	append(layers, NULL, path, text);
	return layers;
}

char *layers_locate_folder(const char *path, const char *name)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return g_build_filename(folder, name, NULL);
}

GStrv layers_list_folder(const char *path, const char *name)
{
	g_autofree char *folder = layers_locate_folder(path, name);
	g_autofree struct dirent **entries = NULL;
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		g_autofree struct dirent *entry = entries[i];
		g_autofree char *inner = g_build_filename(folder, entry->d_name, NULL);

		/* Editors and file managers keep their own notes under such names. */
		if (!strchr(".#~", entry->d_name[0]))
			g_strv_builder_add(paths, inner);
	}
	return g_strv_builder_end(paths);
}

ConfigLayer *layers_add(GPtrArray *layers, const char *name, const char *text)
{
	g_autofree char *folder =
		layers_locate_folder(((ConfigLayer *)*layers->pdata)->path, "projects");
	g_autofree char *path = g_strconcat(folder, "/", name, ".json", NULL);

	return append(layers, name, path, text);
}

/* A project that went unnoticed would not be local_only, so what is nearly one is refused. */
static bool read_project(GPtrArray *layers, const char *path, GError **error)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *lower = g_ascii_strdown(name, -1);
	g_autofree char *text = NULL;

	if (!strv_matches(STRINGS("*.json", "*.jsonc", "*.json5", "*.json.txt"), lower))
		return true;
	if (!g_str_has_suffix(name, ".json") || !g_utf8_validate(name, -1, NULL))
		return error_set(error, ERR_INVALID,
				 "%s: a project's file is named NAME.json; rename it", path);
	if (layers->len > LAYERS_MAX_PROJECTS)
		return error_set(error, ERR_LIMIT,
				 "%s: there are more than %d projects; remove some", path,
				 LAYERS_MAX_PROJECTS);
	text = textfile_read(path, LAYER_MAX_BYTES, error);
	if (!text)
		return false;
	if (!*text)
		return error_set(
			error, ERR_INVALID,
			"%s: the file is empty or a broken link; remove it, or begin it with "
			"{\"root\": \"~/src/app\"}",
			path);
	*strrchr(name, '.') = '\0';
	append(layers, name, path, text);
	return true;
}

bool layers_report_loss(const char *path, GError **error)
{
	return error_set(
		error, ERR_INVALID,
		"%s: the file is empty or gone; restore it, or put {} into it to do without "
		"what it held",
		path);
}

char *layers_read_text(const char *path, GError **error)
{
	bool is_there = g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
			(g_file_test(path, G_FILE_TEST_IS_SYMLINK) && access(path, F_OK) < 0);
	g_autofree char *text = textfile_read(path, LAYER_MAX_BYTES, error);

	if (!text || !is_there || !text_is_blank(textfile_skip_mark(text)))
		return g_steal_pointer(&text);
	layers_report_loss(path, error);
	return NULL;
}

GPtrArray *layers_read(const char *path, GError **error)
{
	g_autofree char *text = layers_read_text(path, error);
	g_autofree char *folder = layers_locate_folder(path, "projects");
	g_autoptr(GPtrArray) layers = text ? layers_new(path, text) : NULL;
	g_auto(GStrv) files = layers_list_folder(path, "projects");

	if (!layers)
		return NULL;
	if (access(folder, R_OK) < 0 && errno == EACCES) {
		error_set_errno(error, "cannot read '%s'", folder);
		return NULL;
	}
	strv_foreach(file, files) {
		if (!read_project(layers, *file, error))
			return NULL;
	}
	return g_steal_pointer(&layers);
}

GStrv layers_names(const GPtrArray *layers)
{
	GStrv names = g_new0(char *, layers->len);

	for (guint i = 1; i < layers->len; i++)
		names[i - 1] = g_strdup(((ConfigLayer *)layers->pdata[i])->name);
	return names;
}

ConfigLayer *layers_find(const GPtrArray *layers, const char *name, GError **error)
{
	ConfigLayer *layer = (ConfigLayer *)record_find(layers, name);
	g_auto(GStrv) names = layer ? NULL : layers_names(layers);

	if (!layer)
		error_set_unknown(error, "project", name, (Strings)names);
	return layer;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp((*(ConfigLayer *const *)a)->path, (*(ConfigLayer *const *)b)->path);
}

char *layers_revision(const GPtrArray *layers)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree ConfigLayer **sorted =
		g_memdup2(layers->pdata, layers->len * sizeof(ConfigLayer *));

	qsort(sorted + 1, layers->len - 1, sizeof(ConfigLayer *), compare_paths);
	for (guint i = 0; i < layers->len; i++) {
		strv_foreach(part, STRINGS(sorted[i]->name ?: "", sorted[i]->text))
			g_checksum_update(sum, (const guchar *)*part, strlen(*part) + 1);
	}
	/* Digits alone would become a number on their way through a client. */
	return g_strdup_printf("r%.*s", REVISION_DIGITS, g_checksum_get_string(sum));
}

json_object *layer_parse(const ConfigLayer *layer, GError **error)
{
	json_object *json = jsonc_parse(layer->text, error);

	if (!json)
		g_prefix_error(error, "%s: ", layer->path);
	return json;
}

bool layer_blame(const ConfigLayer *layer, const char *key, GError **error)
{
	guint line;

	g_strfreev(jsonc_trace(layer->text, key ?: "", &line));
	if (line)
		g_prefix_error(error, "line %u: ", line);
	g_prefix_error(error, "%s: ", layer->path);
	return false;
}
