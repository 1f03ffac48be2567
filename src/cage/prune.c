#include "cage/prune.h"

#include "cage/inside.h"

void cage_prune(const Cage *cage, const char *path, const char *top)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *above = g_path_get_dirname(folder);
	auto_fd int parent = -1;

	if (!path_is_within(folder, top) || cage_judge(cage, above) != ACCESS_WRITE)
		return;
	parent = disk_open(AT_FDCWD, above, O_PATH | O_DIRECTORY);
	if (parent >= 0 && unlinkat(parent, strrchr(folder, '/') + 1, AT_REMOVEDIR) == 0)
		cage_prune(cage, folder, top);
}
