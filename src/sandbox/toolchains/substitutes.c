/* Files that are made for one command, and that it sees in place of the owner's. */
#include "sandbox/toolchains/substitutes.h"

#include <fcntl.h>

#include "base/fd.h"
#include "sandbox/mounts/inventory.h"
#include "store/tree.h"

char *substitutes_name(Substitutes *substitutes)
{
	/* Among the caches, where a sweep finds what a crash has left. */
	if (!substitutes->folder) {
		g_autofree char *name = text_random(12);

		substitutes->folder = g_build_filename(substitutes->config->state_dir, "sandbox",
						       "cache", name, NULL);
		substitutes->held = tree_hold(substitutes->folder);
	}
	return g_strdup_printf("%s/%u", substitutes->folder, ++substitutes->count);
}

/* Locks and markers are opened for writing. */
static bool is_left_out(const char *name)
{
	return strv_matches(STRINGS(".*", "*.lock", "locks"), name);
}

void substitutes_mirror(const char *from, const char *to, int levels, MirrorVisit visit, void *data)
{
	g_autoptr(GDir) folder =
		g_mkdir_with_parents(to, 0700) == 0 && levels ? g_dir_open(from, 0, NULL) : NULL;

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *source = g_build_filename(from, name, NULL);
		g_autofree char *copy = g_build_filename(to, name, NULL);
		struct stat status;

		if (is_left_out(name) || lstat(source, &status) < 0)
			continue;
		if (S_ISDIR(status.st_mode) && levels > 1 && !g_str_equal(name, "src"))
			substitutes_mirror(source, copy, levels - 1, visit, data);
		else if (symlink(source, copy) == 0 && S_ISLNK(status.st_mode) && visit)
			visit(data, from, source, nanoseconds(status.st_mtim));
	}
}

void substitutes_set(Substitutes *substitutes, const char *name, const char *value)
{
	substitutes->env = g_environ_setenv(substitutes->env, name, value, TRUE);
}

void substitutes_clear(Substitutes *substitutes)
{
	if (substitutes->folder) {
		fd_close(&substitutes->held);
		tree_remove(substitutes->folder);
	}
	g_clear_pointer(&substitutes->folder, g_free);
	g_clear_pointer(&substitutes->env, g_strfreev);
}
