#include "cage/write/prune.h"

#include "cage/inside.h"

void cage_prune(const Cage *cage, const char *path, const char *top)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *above = g_path_get_dirname(folder);
	auto_fd int parent = -1;

	if (!path_is_within(folder, top) || cage_judge(cage, above) != ACCESS_WRITE)
		return;
	parent = disk_open(AT_FDCWD, above, O_PATH | O_DIRECTORY);
	/* A crash may have come between two of them. */
	if ((parent >= 0 && unlinkat(parent, strrchr(folder, '/') + 1, AT_REMOVEDIR) == 0) ||
	    errno == ENOENT)
		cage_prune(cage, folder, top);
}

static bool visit_bare(int above, const char *name, bool removing)
{
	auto_fd int fd = disk_open(above, name, O_RDONLY | O_DIRECTORY);
	g_autoptr(DIR) folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder)
		return false;
	fd = -1;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (!strv_has(STRINGS(".", ".."), entry->d_name) &&
		    !visit_bare(dirfd(folder), entry->d_name, removing))
			return false;
	}
	return !removing || unlinkat(above, name, AT_REMOVEDIR) == 0;
}

bool prune_is_bare(int above, const char *name)
{
	return visit_bare(above, name, false);
}

void prune_bare(int above, const char *name)
{
	visit_bare(above, name, true);
}
