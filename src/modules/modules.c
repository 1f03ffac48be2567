#include "modules/modules.h"

#include "config/disk/layers.h"
#include "modules/module.h"

#define MAX_FILES 1000

GStrv modules_list_files(const char *config_path, const char *folder)
{
	g_auto(GStrv) all = layers_list_folder(config_path, folder);
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

	strv_foreach(path, all) {
		const char *suffix = strrchr(*path, '.');

		if (suffix && g_ascii_strcasecmp(suffix, ".json") == 0)
			g_strv_builder_add(paths, *path);
	}
	return g_strv_builder_end(paths);
}

static void file_free(void *data)
{
	ModuleFile *file = data;

	g_clear_pointer(&file->addon, addon_unref);
	g_free(file->problem);
	g_free(file->path);
	g_free(file->name);
	g_free(file);
}

static ModuleFile *file_read(const char *path, guint position, const GPtrArray *before)
{
	ModuleFile *file = g_new0(ModuleFile, 1);
	g_autoptr(GError) error = NULL;
	const ModuleFile *was;

	file->path = g_strdup(path);
	file->name = g_path_get_basename(path);
	*strrchr(file->name, '.') = '\0';
	if (position < MAX_FILES)
		file->addon = module_read(path, file->name, &error);
	else
		error_set(&error, ERR_LIMIT, "%s: there are over %d module files; merge some", path,
			  MAX_FILES);
	if (file->addon)
		return file;
	file->problem = g_strdup(error->message);
	was = before ? record_find(before, file->name) : NULL;
	file->addon = was && was->addon ? addon_ref(was->addon) : NULL;
	return file;
}

GPtrArray *modules_read(const char *config_path, const GPtrArray *before)
{
	g_auto(GStrv) paths = modules_list_files(config_path, FAMILY_MODULES);
	GPtrArray *files = g_ptr_array_new_with_free_func(file_free);

	strv_foreach(path, paths)
		g_ptr_array_add(files, file_read(*path, files->len, before));
	return files;
}

GStrv modules_list_faults(const Config *config, const ModuleFile *file)
{
	GStrv faults = NULL;

	for (guint i = 0; file->addon && i < file->addon->tools->len; i++) {
		const Tool *row = &g_array_index(file->addon->tools, Tool, i);
		g_autoptr(GError) error = NULL;

		if (module_probe(config, row->data, &error))
			continue;
		g_prefix_error(&error, "%s cannot run: ", row->name);
		strv_add(&faults, error->message);
	}
	return faults;
}
