/*
 * uv writes to its cache even when it only installs from it. So a command gets a cache of its own,
 * whose files are links into the owner's, which it can only read. Unpacked packages are mounted
 * into it, since uv does not take a link for one.
 */
#include "sandbox/toolchains/uv.h"

#include <stdlib.h>

#include "sandbox/toolchains/recipes.h"

#define OWN_CACHE "/var/cache/uv"
#define MAX_PACKAGES 500

/* How many levels of each part are folders of the command's own. Other parts start empty. */
static const struct {
	const char *pattern;
	int levels;
} parts[] = {
	{ "archive-v*", 0 }, { "git-v*", 2 },	 { "flat-index-v*", 3 },
	{ "simple-v*", 3 },  { "wheels-v*", 5 }, { "sdists-v*", 7 },
};

typedef struct {
	char *path;
	bool is_named;
	gint64 time;
} Package;

typedef struct {
	const char *cache, *needs;
	GArray *packages;
} Mirror;

static void package_clear(void *package)
{
	g_free(((Package *)package)->path);
}

/* Those that the project names come first, and then the newest. */
static int compare_packages(const void *a, const void *b)
{
	const Package *one = a, *other = b;

	return one->is_named != other->is_named
		       ? other->is_named - one->is_named
		       : (one->time < other->time) - (one->time > other->time);
}

/* A link in the folder of a package's name leads to where it is unpacked. */
static void note_package(void *data, const char *folder, const char *link, gint64 time)
{
	Mirror *mirror = data;
	g_autofree char *path = realpath(link, NULL);
	Package package = { NULL, strstr(mirror->needs, strrchr(folder, '/') + 1), time };

	if (!path || !path_is_within(path, mirror->cache))
		return;
	package.path = g_steal_pointer(&path);
	g_array_append_val(mirror->packages, package);
}

static void mount_packages(Mounts *mounts, Mirror *mirror)
{
	g_array_sort(mirror->packages, compare_packages);
	for (guint i = 0; i < MIN(mirror->packages->len, MAX_PACKAGES); i++) {
		const char *path = g_array_index(mirror->packages, Package, i).path;
		g_autofree char *place = g_strconcat(OWN_CACHE, path + strlen(mirror->cache), NULL);

		if (g_str_has_prefix(place, OWN_CACHE "/archive-v"))
			mounts_add(mounts, MOUNT_SHOWN, place, path);
	}
}

char *uv_read_needs(const Cage *cage, const char *recipes, const char *start)
{
	g_autofree char *folder = g_strdup(start);
	g_autoptr(GString) needs = g_string_new(recipes);
	bool uses_uv = g_regex_match_simple("\\buvx?\\b", needs->str, G_REGEX_RAW, 0);

	while (folder[1] && cage_judge(cage, folder) != ACCESS_NONE) {
		strv_foreach(name, STRINGS("uv.lock", "pyproject.toml")) {
			g_autofree char *file = g_build_filename(folder, *name, NULL);
			g_autofree char *text = NULL;

			uses_uv |= **name == 'u' && g_file_test(file, G_FILE_TEST_EXISTS);
			text = uses_uv ? recipes_read_file(cage, folder, *name) : NULL;
			g_string_append(needs, text ?: "");
		}
		text_take(&folder, g_path_get_dirname(folder));
	}
	return uses_uv ? g_ascii_strdown(needs->str, -1) : NULL;
}

void uv_share_cache(Substitutes *substitutes, const char *cache, const char *needs)
{
	g_autoptr(GArray) packages = g_array_new(FALSE, FALSE, sizeof(Package));
	g_autoptr(GDir) folder = g_dir_open(cache, 0, NULL);
	g_autofree char *own = folder ? substitutes_name(substitutes) : NULL;
	Mirror mirror = { cache, needs, packages };

	g_array_set_clear_func(packages, package_clear);
	if (!own || mkdir(own, 0700) < 0)
		return;
	for (const char *name; (name = g_dir_read_name(folder));) {
		g_autofree char *from = g_build_filename(cache, name, NULL);
		g_autofree char *to = g_build_filename(own, name, NULL);

		for (guint i = 0; i < G_N_ELEMENTS(parts); i++) {
			if (!g_pattern_match_simple(parts[i].pattern, name))
				continue;
			mounts_add(substitutes->mounts, MOUNT_READ, from, NULL);
			substitutes_mirror(from, to, parts[i].levels, note_package, &mirror);
		}
	}
	mounts_add(substitutes->mounts, MOUNT_WRITE, OWN_CACHE, own);
	mount_packages(substitutes->mounts, &mirror);
	substitutes_set(substitutes, "UV_CACHE_DIR", OWN_CACHE);
	substitutes_set(substitutes, "UV_LINK_MODE", "copy");
}
