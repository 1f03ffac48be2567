#include "sandbox/toolchains/tools.h"

#include <glob.h>
#include <stdlib.h>

#include "sandbox/toolchains/settings.h"

#define MAX_LINK_HOPS 40

/* Bubblewrap copies such a file faster than it mounts one. */
#define MAX_COPIED_BYTES (256 << 10)

const char *tools_get_variable(const Tools *tools, const char *name)
{
	return name ? g_environ_getenv((GStrv)tools->env, name) : NULL;
}

static char *resolve(const Tools *tools, const char *folder, const char *way, int *hops)
{
	g_auto(GStrv) names = g_strsplit(way, "/", -1);
	g_autofree char *at = g_strdup(way[0] == '/' ? "/" : folder);

	for (GStrv name = names + (way[0] == '/'); at && *name; name++) {
		g_autofree char *next = g_canonicalize_filename(*name, at);
		char target[PATH_MAX];
		gssize length;

		if (path_is_within_any(next, cage_roots(tools->cage)))
			return NULL;
		length = readlink(next, target, sizeof target - 1);
		if (length < 0 ? errno != EINVAL : ++*hops > MAX_LINK_HOPS)
			return NULL;
		target[MAX(length, 0)] = '\0';
		text_take(&at,
			  length < 0 ? g_steal_pointer(&next) : resolve(tools, at, target, hops));
	}
	return g_steal_pointer(&at);
}

char *tools_resolve(const Tools *tools, const char *folder, const char *way)
{
	return resolve(tools, folder, way, &(int){ 0 });
}

char *tools_reach(Tools *tools, const char *path)
{
	g_autofree char *real = path[0] == '/' ? tools_resolve(tools, "/", path) : NULL;
	g_autofree char *named = g_canonicalize_filename(path, "/");

	if (!real || g_str_equal(real, "/") || g_str_equal(real, "/tmp"))
		return NULL;
	if (!g_str_equal(real, named))
		mounts_add(tools->mounts, MOUNT_LINK, named, real);
	return g_steal_pointer(&real);
}

/* Whether the owner has granted it, so that it is shown as it is. */
static bool is_granted(const Tools *tools, const char *path)
{
	return path_is_within_any(path, cage_read_roots(tools->cage)) ||
	       path_is_within_any(path, (Strings)tools->granted);
}

static GBytes *read_if_small(const char *path)
{
	struct stat status;
	char *content;
	gsize size;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && !(status.st_mode & 0111) &&
			       status.st_size <= MAX_COPIED_BYTES &&
			       g_file_get_contents(path, &content, &size, NULL)
		       ? g_bytes_new_take(content, size)
		       : NULL;
}

void tools_mount(Tools *tools, MountKind kind, const char *path)
{
	g_autofree char *real = tools_reach(tools, path);
	g_autoptr(GBytes) content = NULL;

	if (!real ||
	    (kind == MOUNT_READ ? path_is_within(tools->home, real) : is_granted(tools, real)))
		return;
	content = kind == MOUNT_READ ? read_if_small(real) : NULL;
	if (content)
		mounts_add_file(tools->mounts, kind, real, content);
	else
		mounts_add(tools->mounts, kind, real, NULL);
}

GStrv tools_find(const char *folder, const char *pattern)
{
	g_autoptr(GString) full = g_string_new(NULL);
	glob_t found = { 0 };
	GStrv paths;

	for (const char *at = folder; *at; at++)
		g_string_append_printf(full, strchr("\\*?[{}", *at) ? "\\%c" : "%c", *at);
	g_string_append_printf(full, "%s%s", *folder ? "/" : "", pattern);
	paths = glob(full->str, GLOB_BRACE, NULL, &found) == 0 ? g_strdupv(found.gl_pathv) : NULL;
	globfree(&found);
	return paths;
}

void tools_mount_all(Tools *tools, MountKind kind, const char *folder, const char *pattern)
{
	g_auto(GStrv) paths = tools_find(folder, pattern);

	strv_foreach(path, paths)
		tools_mount(tools, kind, *path);
}

char *tools_filter_file(Tools *tools, const char *file, const char *keys)
{
	g_autofree char *folder = g_path_get_dirname(file), *name = g_path_get_basename(file);
	g_autofree char *real = tools_reach(tools, folder);
	g_autofree char *source = real ? tools_resolve(tools, real, name) : NULL;
	g_autofree char *path = source ? g_build_filename(real, name, NULL) : NULL;
	g_autofree char *text = source ? settings_read(source) : NULL;
	char *kept;

	if (!text || is_granted(tools, path))
		return NULL;
	kept = keys ? settings_filter_entries(text, keys, tools->masker)
		    : settings_filter_maven(text, tools->masker);
	if (!g_str_equal(path, source))
		mounts_add(tools->mounts, MOUNT_LINK, path, source);
	mounts_add_text(tools->mounts, source, kept);
	return kept;
}

void tools_filter_settings(Tools *tools, const char *folder, const char *files, const char *keys)
{
	g_auto(GStrv) found = tools_find(folder, files);

	strv_foreach(file, found)
		g_free(tools_filter_file(tools, *file, keys));
}
